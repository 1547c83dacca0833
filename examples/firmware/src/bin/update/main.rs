//! Takes new models in pieces, and keeps the old one through a power cut or a bad update.
//! Files built into this program stand in for a radio, and a reset for a power cut.
#![no_std]
#![no_main]

mod flash;

use core::mem::MaybeUninit;
use core::ops::Range;

use cortex_m::peripheral::SCB;
use infer::Prediction;
use infer::update::Slots;
use semihosting::println;

use crate::flash::Flash;

/// Only its constants are used: they say what this firmware expects of any model.
mod motor {
    include!(concat!(env!("OUT_DIR"), "/motor.rs"));
}

type Stream = infer::Stream<i16, { motor::INPUTS }, { motor::WINDOW }, 14>;

static TREE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/motor_tree.bin"));
static FOREST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/motor_forest.bin"));
static OTHER_INPUTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/iris.bin"));

/// Counts the starts. QEMU's RAM begins as zeros, and a reset leaves it alone.
#[unsafe(link_section = ".uninit")]
static mut STARTS: MaybeUninit<u32> = MaybeUninit::uninit();

/// The last 8 KiB of flash, which memory.x keeps the program out of.
const SLOTS: Range<u32> = 248 << 10..256 << 10;

/// Where the processor sees these offsets of the flash. On this chip, an offset is an address.
fn map(_flash: &Flash, range: Range<u32>) -> &[u8] {
    // SAFETY: the range lies in `SLOTS`, which changes only through `&mut Flash`.
    unsafe { core::slice::from_raw_parts(range.start as *const u8, range.len()) }
}

fn receive<'a>(slots: &mut Slots<Flash>, what: &str, mut pieces: impl Iterator<Item = &'a [u8]>) {
    let result = slots.begin().and_then(|()| pieces.try_for_each(|piece| slots.write(piece)));
    // A signature of the model's bytes would be checked in this closure.
    let result = result.and_then(|()| slots.finish(|model, _bytes| Stream::accepts(model).is_ok()));
    println!("{what}: {result:?}");
}

fn run(slots: &mut Slots<Flash>) {
    let Some(model) = slots.active() else { return println!("no model yet") };
    let mut stream = Stream::new();
    let last = (0..32).filter_map(|time| stream.push(&model, [200 * (time % 5)]).ok()?).last();
    if let Some(Prediction::Class(class)) = last {
        let trees = model.trees();
        let speed = motor::Class::ALL[class].name();
        println!("running a {trees}-tree model: {speed}");
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let counter = (&raw mut STARTS).cast::<u32>();
    // SAFETY: nothing else uses the counter, and every bit pattern is a u32.
    let start = unsafe { counter.read_volatile() };
    // SAFETY: as above.
    unsafe { counter.write_volatile(start + 1) };

    let Ok(mut slots) = Slots::new(Flash, SLOTS, map, motor::FINGERPRINT) else {
        println!("the slots do not fit the flash");
        semihosting::process::exit(1)
    };
    run(&mut slots);
    match start {
        0 => receive(&mut slots, "a tree", TREE.chunks(20)),
        1 => {
            let cut = FOREST.chunks(20).enumerate().map(|(count, piece)| {
                if count == 7 {
                    println!("a forest: the power fails");
                    SCB::sys_reset();
                }
                piece
            });
            receive(&mut slots, "a forest", cut);
        }
        2 => {
            let flipped = [FOREST[90] ^ 4];
            let pieces = [&FOREST[..90], &flipped, &FOREST[91..]];
            receive(&mut slots, "a flipped bit", pieces.into_iter());
            receive(&mut slots, "other inputs", OTHER_INPUTS.chunks(20));
        }
        3 => receive(&mut slots, "a forest", FOREST.chunks(20)),
        _ => semihosting::process::exit(0),
    }
    SCB::sys_reset()
}
