#![no_std]

include!(env!("BENCH_SOURCE"));

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
