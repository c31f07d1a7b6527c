//! Precise sleeps, for runtimes whose own timers round up to a millisecond or more.
//!
//! In a closed loop, a server whose waits end late serves fewer requests however cheap they are. So
//! the HTTP/2 peers wait here. An alarm keeps the sleepers in order of deadline, and sets one
//! timerfd for the earliest. A task of the runtime waits for that descriptor, and calls `ring`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Mutex;
use std::task::{Poll, Waker};
use std::time::Duration;

/// Deadlines are rounded up to this, so that close ones share a wake-up.
const TICK_NS: u64 = 50_000;

pub struct Alarm {
    timer: File,
    /// By the tick that they wait for. The timer is set for the first.
    sleepers: Mutex<BTreeMap<u64, Vec<Waker>>>,
}

fn now_ns() -> u64 {
    crate::clock(libc::CLOCK_MONOTONIC).as_nanos() as u64
}

impl Alarm {
    /// An alarm lasts as long as the process.
    pub fn create() -> io::Result<&'static Self> {
        // SAFETY: the call takes no pointer.
        let timer = unsafe { libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC) };
        if timer < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Box::leak(Box::new(Self {
            // SAFETY: the descriptor is new, and nothing else owns it.
            timer: unsafe { File::from_raw_fd(timer) },
            sleepers: Mutex::default(),
        })))
    }

    /// It becomes readable when `ring` has somebody to wake.
    pub fn descriptor(&self) -> io::Result<File> {
        self.timer.try_clone()
    }

    pub async fn sleep(&self, length: Duration) {
        let tick = (now_ns() + length.as_nanos() as u64).div_ceil(TICK_NS);
        let mut is_new = true;
        std::future::poll_fn(|context| {
            if !std::mem::take(&mut is_new) && now_ns() >= tick * TICK_NS {
                return Poll::Ready(());
            }
            let mut sleepers = self.sleepers.lock().expect("no holder panics");
            if sleepers.keys().next().is_none_or(|&first| tick < first) {
                self.set(tick);
            }
            sleepers
                .entry(tick)
                .or_default()
                .push(context.waker().clone());
            Poll::Pending
        })
        .await
    }

    /// Wakes every sleeper that is due.
    pub fn ring(&self) {
        let mut sleepers = self.sleepers.lock().expect("no holder panics");
        let later = sleepers.split_off(&(now_ns() / TICK_NS + 1));
        let due = std::mem::replace(&mut *sleepers, later);
        if let Some(&first) = sleepers.keys().next() {
            self.set(first);
        }
        drop(sleepers);
        due.into_values().flatten().for_each(Waker::wake);
    }

    fn set(&self, tick: u64) {
        let timespec = |time: Duration| libc::timespec {
            tv_sec: time.as_secs() as _,
            tv_nsec: time.subsec_nanos() as _,
        };
        let setting = libc::itimerspec {
            it_interval: timespec(Duration::ZERO),
            it_value: timespec(Duration::from_nanos(tick * TICK_NS)),
        };
        let timer = self.timer.as_raw_fd();
        // SAFETY: `setting` is valid for reading, and the old setting is not asked for.
        let status = unsafe {
            libc::timerfd_settime(
                timer,
                libc::TFD_TIMER_ABSTIME,
                &setting,
                std::ptr::null_mut(),
            )
        };
        assert_eq!(status, 0, "timerfd_settime");
    }
}
