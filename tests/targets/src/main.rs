//! Runs the checks of `tests/bits.rs` with only `core` and `alloc`, so that no cross linker and no
//! system library is needed. It exits with 0 if they pass, and else prints the panic.
#![no_std]
#![no_main]

#[path = "../../bits.rs"]
mod bits;

use core::alloc::{GlobalAlloc, Layout};
use core::fmt::{self, Write};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    bits::chains_are_pinned();
    bits::trackers_are_pinned();
    bits::runs::are_pinned();
    system::exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    struct Errors;
    impl Write for Errors {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.bytes().for_each(|byte| system::print(byte));
            Ok(())
        }
    }
    let _ = writeln!(Errors, "{info}");
    system::exit(1)
}

/// Hands out memory and never takes it back.
struct Bump(AtomicUsize);

#[global_allocator]
static BUMP: Bump = Bump(AtomicUsize::new(0));
const ROOM: usize = 1 << 26;
static mut HEAP: [u8; ROOM] = [0; ROOM];

// SAFETY: each call takes a range of `HEAP` that no other has, long enough to align the block in it.
unsafe impl GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() + layout.align();
        let used = self.0.fetch_add(size, Relaxed);
        let start = (&raw mut HEAP).cast::<u8>().wrapping_add(used);
        match used + size <= ROOM {
            true => start.map_addr(|address| address.next_multiple_of(layout.align())),
            false => core::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

/// Linux's system calls.
#[cfg(target_arch = "aarch64")]
mod system {
    use core::arch::asm;

    pub fn print(byte: u8) {
        // SAFETY: `write` reads the one byte, and changes only x0.
        unsafe { asm!("svc 0", in("x8") 64, inout("x0") 2 => _, in("x1") &byte, in("x2") 1) }
    }

    pub fn exit(code: i32) -> ! {
        // SAFETY: `exit` touches no memory and does not return.
        unsafe { asm!("svc 0", in("x8") 93, in("x0") code, options(noreturn)) }
    }
}

/// What `run.js` provides.
#[cfg(target_arch = "wasm32")]
mod system {
    #[link(wasm_import_module = "system")]
    unsafe extern "C" {
        pub safe fn print(byte: u8);
        pub safe fn exit(code: i32) -> !;
    }
}
