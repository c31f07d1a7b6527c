//! mimalloc, as a tuned Rust service would use. When the harness counts allocator calls, the
//! system allocator takes its place, because that is the one a preloaded library can see.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;

// SAFETY: the name is a C string, and nothing changes the environment. std::env would allocate.
static COUNTED: LazyLock<bool> =
    LazyLock::new(|| unsafe { !libc::getenv(c"BENCH_ALLOCATIONS".as_ptr()).is_null() });

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

macro_rules! forward {
    ($method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {
        #[inline]
        unsafe fn $method(&self, $($argument: $type),*) $(-> $result)? {
            if *COUNTED {
                unsafe { System.$method($($argument),*) }
            } else {
                unsafe { MiMalloc.$method($($argument),*) }
            }
        }
    };
}

// SAFETY: the choice never changes, so each block returns to the allocator that made it.
unsafe impl GlobalAlloc for Allocator {
    forward!(alloc(layout: Layout) -> *mut u8);
    forward!(alloc_zeroed(layout: Layout) -> *mut u8);
    forward!(realloc(block: *mut u8, layout: Layout, size: usize) -> *mut u8);
    forward!(dealloc(block: *mut u8, layout: Layout));
}
