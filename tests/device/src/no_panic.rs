//! Makes a program fail to link if anything in it can panic.

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn something_can_panic() -> !;
    }
    something_can_panic()
}

/// Includes generated models as modules.
#[allow(unused_macros)]
macro_rules! models {
    ($($name:ident),*) => {
        $(mod $name { include!(concat!(env!("GENERATED"), stringify!($name), ".rs")); })*
    };
}
