//! Updates on a flash whose power can be cut after any byte, in Rust and in C.

use std::collections::BTreeSet;
use std::ops::Range;

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use infer::update::{Slots, UpdateError};
use infer::{Error, Model};

use crate::support::{Scratch, mixed};

/// The slots lie between other things, such as the firmware.
const SLOTS: Range<u32> = 256..1280;
const CAPACITY: usize = 1536;
const WORD: usize = 8;

#[derive(Clone, Debug, PartialEq)]
struct Flash {
    bytes: Vec<u8>,
    /// Bytes that can still be changed before the power fails.
    power: usize,
    has_ecc: bool,
    /// With ECC, the words whose change was cut. They cannot be read until they are erased.
    torn: BTreeSet<usize>,
}

impl Flash {
    /// The byte that is being changed when the power fails gets only half of its change.
    fn change(&mut self, at: usize, new: u8) -> Result<(), NorFlashErrorKind> {
        assert!(SLOTS.contains(&(at as u32)), "a change outside the slots");
        let Some(left) = self.power.checked_sub(1) else {
            self.bytes[at] = self.bytes[at] & 0xaa | new & 0x55;
            self.torn.extend(self.has_ecc.then_some(at / WORD));
            return Err(NorFlashErrorKind::Other);
        };
        self.bytes[at] = new;
        self.torn.remove(&(at / WORD));
        self.power = left;
        Ok(())
    }

    fn is_readable(&self, mut range: Range<usize>) -> bool {
        range.all(|at| !self.torn.contains(&(at / WORD)))
    }

    fn map(&self, range: Range<u32>) -> &[u8] {
        let range = range.start as usize..range.end as usize;
        assert!(self.is_readable(range.clone()), "the processor would fault");
        &self.bytes[range]
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len()).unwrap();
        let range = offset as usize..offset as usize + bytes.len();
        if !self.is_readable(range.clone()) {
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[range]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = 256;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to).unwrap();
        (from..to).try_for_each(|at| self.change(at as usize, 0xff))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len()).unwrap();
        assert!(
            self.bytes[offset as usize..][..bytes.len()].iter().all(|&byte| byte == 0xff),
            "written twice"
        );
        (offset as usize..).zip(bytes).try_for_each(|(at, &byte)| self.change(at, byte))
    }
}

#[derive(Clone)]
struct Device {
    flash: Flash,
    fingerprint: u32,
}

impl Device {
    fn slots(&self) -> Slots<Flash> {
        Slots::new(self.flash.clone(), SLOTS, Flash::map, self.fingerprint).unwrap()
    }

    fn update(&mut self, file: &[u8], approve: bool) -> Result<(), UpdateError<NorFlashErrorKind>> {
        let mut slots = self.slots();
        let result = slots
            .begin()
            .and_then(|()| file.chunks(13).try_for_each(|piece| slots.write(piece)))
            .and_then(|()| slots.finish(|_, bytes| approve && bytes == file));
        self.flash = Flash { power: usize::MAX, ..slots.into_inner() };
        result
    }

    /// After a reset, the size of the model that runs.
    fn running(&self) -> Option<usize> {
        self.slots().active().map(|model| model.size())
    }
}

/// A new device, three models of different sizes for it, and one for other inputs.
fn setting() -> (Device, [Vec<u8>; 4]) {
    let scratch = Scratch::with(mixed(200, 2, false, 1));
    let files = ["--max-leaves 2", "--max-leaves 5", "--max-leaves 9", "--max-leaves 3 --ignore a"]
        .map(|flags| {
            scratch.build(&format!("--prune none --folds 0 {flags}"));
            scratch.bytes("m.bin")
        });
    let fingerprint = Model::from_bytes(&files[0]).unwrap().fingerprint();
    let flash = Flash {
        bytes: vec![0; CAPACITY],
        power: usize::MAX,
        has_ecc: false,
        torn: BTreeSet::new(),
    };
    (Device { flash, fingerprint }, files)
}

#[test]
fn a_power_cut_after_any_byte_leaves_the_old_model() {
    cut_the_power_after_each_byte(false);
}

#[test]
fn with_ecc_a_word_whose_change_was_cut_is_never_read_in_place() {
    cut_the_power_after_each_byte(true);
}

fn cut_the_power_after_each_byte(has_ecc: bool) {
    let (mut device, files) = setting();
    device.flash.has_ecc = has_ecc;
    for file in files[..3].iter().cycle().take(4) {
        let before = device.flash.clone();
        let old = device.running();
        for power in 0.. {
            device.flash = Flash { power, ..before.clone() };
            let finished = device.update(file, true).is_ok();
            // The switch is made by the last record's eighth byte; its padding changes nothing.
            let switched = device.running() == Some(file.len());
            assert!(switched || !finished && device.running() == old, "cut after {power} bytes");
            assert!(!switched || power > 512 + file.len());
            if finished {
                break;
            }
            device.update(file, true).unwrap();
            assert_eq!(device.running(), Some(file.len()));
        }
    }
}

#[test]
fn the_active_range_holds_the_running_model_until_the_update_after_the_next() {
    let (mut device, [old, new, ..]) = setting();
    assert_eq!(device.slots().active_range(), None);
    device.update(&old, true).unwrap();
    let range = device.slots().active_range().unwrap();
    device.update(&new, true).unwrap();
    assert_eq!(device.flash.map(range), old);
    assert_eq!(device.flash.map(device.slots().active_range().unwrap()), new);
}

#[test]
fn a_damaged_or_unsuitable_model_is_not_taken() {
    let (mut device, [old, new, _, other]) = setting();
    device.update(&old, true).unwrap();
    for bit in 0..8 * new.len() {
        let mut flipped = new.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(device.update(&flipped, true), Err(UpdateError::Model(_))));
        assert_eq!(device.running(), Some(old.len()));
    }
    assert_eq!(device.update(&other, true), Err(UpdateError::Model(Error::Fingerprint)));
    assert_eq!(device.update(&new[..50], true), Err(UpdateError::Model(Error::Truncated)));
    assert_eq!(device.update(&new.repeat(9), true), Err(UpdateError::TooLarge));
    assert_eq!(device.update(&new, false), Err(UpdateError::Refused));
    assert_eq!(device.running(), Some(old.len()));
}

#[test]
fn a_model_that_decays_in_flash_gives_way_to_the_one_before() {
    let (mut device, [old, new, ..]) = setting();
    device.update(&old, true).and(device.update(&new, true)).unwrap();
    let second = SLOTS.start as usize + 512;
    let mut flipped = device.clone();
    flipped.flash.bytes[second + 60] ^= 1;
    assert_eq!(flipped.running(), Some(old.len()));
    // A word that ECC cannot correct matters in the record and in the model, but not after them.
    for (at, running) in [(0, &old), (60, &old), (511, &new)] {
        device.flash.torn = [(second + at) / WORD].into();
        assert_eq!(device.running(), Some(running.len()));
    }
}

#[test]
fn the_range_must_be_whole_erase_units_inside_the_flash() {
    let (device, _) = setting();
    let error = |(start, end)| Slots::new(device.flash.clone(), start..end, Flash::map, 0).err();
    for range in [(0, 0), (0, 256), (512, 0), (32, 1024), (0, 1000), (1024, 1792)] {
        assert_eq!(error(range), Some(UpdateError::Range), "{range:?}");
    }
    assert_eq!([(0, 512), (256, 1536)].map(error), [None, None]);
}

/// Devices in the field hold slots like these: a record of 32 bytes and a model, in each half.
#[test]
fn slots_that_release_0_1_0_wrote_are_found() {
    let (mut device, [old, new, newest, _]) = setting();
    let slot = |sequence: u32, file: &[u8]| {
        let mut slot =
            [&sequence.to_le_bytes(), &(!sequence).to_le_bytes(), &[0xff; 24][..], file].concat();
        slot.resize(512, 0xff);
        slot
    };
    let halves = [slot(7, &new), slot(6, &old)].concat();
    device.flash.bytes[SLOTS.start as usize..SLOTS.end as usize].copy_from_slice(&halves);
    assert_eq!(device.running(), Some(new.len()));
    device.update(&newest, true).unwrap();
    let written = 32 + newest.len();
    assert_eq!(
        device.flash.bytes[SLOTS.start as usize + 512..][..written],
        slot(8, &newest)[..written]
    );
}

/// Gives tests/device/slots.c and Rust the same flash and the same update, and compares what they leave.
#[test]
#[cfg(unix)]
#[ignore = "needs gcc"]
fn c_leaves_the_same_bytes_in_flash_and_refuses_the_same_updates() {
    use crate::loader::{SANITIZED, compile_with_runtime, status};
    use crate::support::succeed;

    let scratch = Scratch::new();
    compile_with_runtime(&scratch, "gcc", SANITIZED, "slots.c");
    let image = |flash: &Flash| {
        let torn = (0..CAPACITY / WORD).map(|word| u8::from(flash.torn.contains(&word)));
        flash.bytes.iter().copied().chain(torn).collect::<Vec<_>>()
    };
    let compare = |device: &mut Device, file: &[u8], power: usize, approve: bool| {
        scratch.write("flash", image(&device.flash));
        scratch.write("model", file);
        let flags = [device.flash.has_ecc, approve].map(u8::from);
        let arguments = format!("{} {power} {} {}", device.fingerprint, flags[0], flags[1]);
        let said = succeed(&mut scratch.command(scratch.path("driver"), &arguments));
        device.flash.power = power;
        let outcome = match device.update(file, approve) {
            Ok(()) => "Ok".to_owned(),
            Err(UpdateError::Model(error)) => status(error),
            Err(error) => status(error),
        };
        assert_eq!(said, format!("{outcome} {}\n", device.running().unwrap_or(0)), "{arguments}");
        assert!(scratch.bytes("flash") == image(&device.flash), "{arguments}");
    };
    const ENOUGH: usize = 9999;
    let (mut device, files) = setting();
    for (file, has_ecc) in files[..3].iter().cycle().zip([false, true, true, false]) {
        device.flash.has_ecc = has_ecc;
        for power in (0..512).step_by(61).chain((512..600 + file.len()).step_by(5)) {
            let mut device = device.clone();
            compare(&mut device, file, power, true);
            compare(&mut device, file, ENOUGH, true);
        }
        compare(&mut device, file, ENOUGH, true);
    }
    let [_, new, _, other] = &files;
    for refused in [other, &new[..50], &[], &new.repeat(9), &[new, &[0][..]].concat(), &new[1..]] {
        compare(&mut device, refused, ENOUGH, true);
    }
    compare(&mut device, new, ENOUGH, false);
    compare(&mut device, new, ENOUGH, true);
    for word in (SLOTS.start as usize / WORD..SLOTS.end as usize / WORD).step_by(7) {
        let mut device = device.clone();
        device.flash.torn.insert(word);
        compare(&mut device, new, 0, true);
    }
}

#[test]
fn firmware_can_demand_probabilities_before_the_switch() {
    let (device, [with, ..]) = setting();
    let scratch = Scratch::with(mixed(200, 2, false, 1));
    scratch.build("--folds 0 --no-proba");
    let mut slots = device.slots().require_probabilities();
    let mut update = |file: &[u8]| {
        slots.begin().and_then(|()| slots.write(file)).and_then(|()| slots.finish(|_, _| true))
    };
    assert_eq!(update(&with), Ok(()));
    assert_eq!(update(&scratch.bytes("m.bin")), Err(UpdateError::Model(Error::NoProbabilities)));
    assert_eq!(slots.active().map(|model| model.size()), Some(with.len()));
}
