//! Updates on a flash whose power can be cut after any byte.

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use infer::update::{Mapped, Slots, UpdateError};
use infer::{Error, Model};

use crate::support::{Scratch, mixed};

#[derive(Clone)]
struct Flash {
    bytes: Vec<u8>,
    /// Bytes that can still be changed before the power fails.
    power: usize,
}

impl Flash {
    /// The byte that is being changed when the power fails gets only half of its change.
    fn change(&mut self, at: usize, new: u8) -> Result<(), NorFlashErrorKind> {
        let Some(left) = self.power.checked_sub(1) else {
            self.bytes[at] = self.bytes[at] & 0xaa | new & 0x55;
            return Err(NorFlashErrorKind::Other);
        };
        self.bytes[at] = new;
        self.power = left;
        Ok(())
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 8;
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

impl Mapped for Flash {
    fn mapped(&self) -> &[u8] {
        &self.bytes
    }
}

struct Device {
    flash: Flash,
    fingerprint: u32,
}

impl Device {
    fn update(&mut self, file: &[u8], approve: bool) -> Result<(), UpdateError<NorFlashErrorKind>> {
        let mut slots = Slots::new(self.flash.clone(), self.fingerprint);
        let result = slots
            .begin()
            .and_then(|()| file.chunks(13).try_for_each(|piece| slots.write(piece)))
            .and_then(|()| slots.finish(|_, bytes| approve && bytes == file));
        self.flash = Flash { power: usize::MAX, ..slots.into_inner() };
        result
    }

    /// After a reset, the size of the model that runs.
    fn running(&self) -> Option<usize> {
        Slots::new(self.flash.clone(), self.fingerprint).active().map(|model| model.size())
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
    (Device { flash: Flash { bytes: vec![0; 1024], power: usize::MAX }, fingerprint }, files)
}

#[test]
fn a_power_cut_after_any_byte_leaves_the_old_model() {
    let (mut device, files) = setting();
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
    device.flash.bytes[512 + 60] ^= 1;
    assert_eq!(device.running(), Some(old.len()));
}

#[test]
fn firmware_can_demand_probabilities_before_the_switch() {
    let (device, [with, ..]) = setting();
    let scratch = Scratch::with(mixed(200, 2, false, 1));
    scratch.build("--folds 0 --no-proba");
    let mut slots = Slots::new(device.flash, device.fingerprint).require_probabilities();
    let mut update = |file: &[u8]| {
        slots.begin().and_then(|()| slots.write(file)).and_then(|()| slots.finish(|_, _| true))
    };
    assert_eq!(update(&with), Ok(()));
    assert_eq!(update(&scratch.bytes("m.bin")), Err(UpdateError::Model(Error::NoProbabilities)));
    assert_eq!(slots.active().map(|model| model.size()), Some(with.len()));
}
