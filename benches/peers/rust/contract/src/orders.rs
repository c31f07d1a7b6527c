//! The work behind the HTTP/2 service's routes.

use std::time::Duration;

/// Does the route's work, and returns the reply's status and body.
pub async fn handle<Sleep: Future>(
    path: &str,
    query: Option<&str>,
    sleep: impl Fn(Duration) -> Sleep,
) -> (u16, &'static [u8]) {
    let mut compute_us = 2;
    let asked_us = query.and_then(|query| query.strip_prefix("us=")?.parse().ok());
    match (path, asked_us) {
        ("/", _) => {}
        ("/read_order", _) => {
            sleep(Duration::from_millis(1)).await;
        }
        ("/create_order", _) => {
            sleep(Duration::from_millis(2)).await;
            sleep(Duration::from_millis(10)).await;
        }
        ("/cpu", Some(us)) => compute_us = us,
        _ => return (404, b""),
    }
    crate::spin(Duration::from_micros(compute_us));
    (200, b"Hello, world!\n")
}
