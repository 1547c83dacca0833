//! Two slots of flash: the device runs the model in one while an update arrives in the other.
//!
//! ```text
//! slot:  sequence (u32)  !sequence (u32)  padding to 32 bytes  model file ...
//! ```
//!
//! The sequence number is written last, once the model has passed every check, and the valid
//! slot with the higher number is the active one. A torn write or erase cannot leave a number
//! that matches its complement, so a power cut at any moment leaves the old model in force.
//!
//! A checksum finds damage. It is no signature: anyone who can send bytes can send a model.
//! Verify a signature in the closure that [`Slots::finish`] takes.

use embedded_storage::nor_flash::NorFlash;

use crate::model::Model;
use crate::wire::Error;

/// Bytes at the start of a slot, before the model. Also the largest write unit that is supported.
const RECORD: usize = 32;

/// Flash that the processor can also read in place.
pub trait Mapped: NorFlash {
    /// The contents, from offset 0.
    fn mapped(&self) -> &[u8];
}

/// Why an update was not taken. The active model is untouched in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum UpdateError<E> {
    /// The flash driver failed.
    Flash(E),
    /// No update is under way: call [`Slots::begin`].
    NotBegun,
    /// The model is larger than a slot.
    TooLarge,
    /// The model is damaged, is for other inputs, or lacks probabilities that are required.
    Model(Error),
    /// The caller's own check refused the model.
    Refused,
}

/// An update under way.
#[derive(Debug)]
struct Incoming {
    slot: usize,
    sequence: u32,
    length: usize,
    /// The bytes since the last whole block.
    block: [u8; RECORD],
}

/// Two model slots, each half of a region of flash.
#[derive(Debug)]
pub struct Slots<F> {
    flash: F,
    fingerprint: u32,
    needs_probabilities: bool,
    incoming: Option<Incoming>,
}

impl<F: Mapped> Slots<F> {
    /// Uses all of `flash`, and takes only models with this [fingerprint](Model::fingerprint).
    pub fn new(flash: F, fingerprint: u32) -> Self {
        const { assert!(RECORD.is_multiple_of(F::WRITE_SIZE), "the flash's write size must divide 32") };
        Self { flash, fingerprint, needs_probabilities: false, incoming: None }
    }

    /// Takes only models that have probabilities. The fingerprint does not say whether one does, so
    /// firmware that calls [`Model::probabilities`] needs this.
    #[must_use]
    pub fn require_probabilities(self) -> Self {
        Self { needs_probabilities: true, ..self }
    }

    /// Gives the flash back.
    pub fn into_inner(self) -> F {
        self.flash
    }

    fn slot_size(&self) -> usize {
        self.flash.capacity() / 2 / F::ERASE_SIZE * F::ERASE_SIZE
    }

    fn slot(&self, slot: usize) -> &[u8] {
        let size = self.slot_size();
        self.flash.mapped().get(slot * size..(slot + 1) * size).unwrap_or(&[])
    }

    fn load<'a>(&self, bytes: &'a [u8]) -> Result<Model<'a>, Error> {
        let model = Model::from_prefix(bytes)?;
        if model.fingerprint() != self.fingerprint {
            Err(Error::Fingerprint)
        } else if self.needs_probabilities && !model.has_probabilities() {
            Err(Error::NoProbabilities)
        } else {
            Ok(model)
        }
    }

    /// The sequence number of a slot that holds a valid, committed model.
    fn sequence(&self, slot: usize) -> Option<u32> {
        let (record, model) = self.slot(slot).split_first_chunk::<RECORD>()?;
        let &[number, complement, ..] = record.as_chunks().0 else { return None };
        let number = u32::from_le_bytes(number);
        (number == !u32::from_le_bytes(complement) && self.load(model).is_ok()).then_some(number)
    }

    /// The active slot and its sequence number.
    fn newest(&self) -> Option<(usize, u32)> {
        let first = self.sequence(0);
        let second = self.sequence(1);
        if second > first { Some((1, second?)) } else { Some((0, first?)) }
    }

    /// The newest valid model, if an update has ever finished. Each call checks both slots.
    pub fn active(&self) -> Option<Model<'_>> {
        self.load(self.slot(self.newest()?.0).get(RECORD..)?).ok()
    }

    /// Erases the spare slot, and drops any update under way.
    pub fn begin(&mut self) -> Result<(), UpdateError<F::Error>> {
        self.incoming = None;
        let (slot, sequence) =
            self.newest().map_or((0, 1), |(slot, sequence)| (1 - slot, sequence.saturating_add(1)));
        let size = self.slot_size();
        self.flash
            .erase((slot * size) as u32, ((slot + 1) * size) as u32)
            .map_err(UpdateError::Flash)?;
        self.incoming = Some(Incoming { slot, sequence, length: 0, block: [0xff; RECORD] });
        Ok(())
    }

    fn program(
        &mut self,
        slot: usize,
        block: usize,
        bytes: &[u8; RECORD],
    ) -> Result<(), UpdateError<F::Error>> {
        let size = self.slot_size();
        if (block + 1) * RECORD > size {
            return Err(UpdateError::TooLarge);
        }
        self.flash.write((slot * size + block * RECORD) as u32, bytes).map_err(UpdateError::Flash)
    }

    /// Appends a piece of the model file, of any length. An error ends the update.
    pub fn write(&mut self, piece: &[u8]) -> Result<(), UpdateError<F::Error>> {
        let mut incoming = self.incoming.take().ok_or(UpdateError::NotBegun)?;
        for &byte in piece {
            incoming.block[incoming.length % RECORD] = byte;
            incoming.length += 1;
            if incoming.length.is_multiple_of(RECORD) {
                self.program(incoming.slot, incoming.length / RECORD, &incoming.block)?;
            }
        }
        self.incoming = Some(incoming);
        Ok(())
    }

    /// Checks the checksum, the structure and the fingerprint of what now lies in flash, asks
    /// `approve`, which gets the model and its bytes, and only then switches to it.
    pub fn finish(
        &mut self,
        approve: impl FnOnce(&Model<'_>, &[u8]) -> bool,
    ) -> Result<(), UpdateError<F::Error>> {
        let Incoming { slot, sequence, length, block } =
            self.incoming.take().ok_or(UpdateError::NotBegun)?;
        if !length.is_multiple_of(RECORD) {
            self.program(slot, length / RECORD + 1, &block)?;
        }
        let bytes = self.slot(slot).get(RECORD..RECORD + length).ok_or(UpdateError::TooLarge)?;
        let model = self.load(bytes).map_err(UpdateError::Model)?;
        if model.size() != length {
            return Err(UpdateError::Model(Error::TrailingBytes));
        }
        if !approve(&model, bytes) {
            return Err(UpdateError::Refused);
        }
        let mut record = [0xff; RECORD];
        record[..4].copy_from_slice(&sequence.to_le_bytes());
        record[4..8].copy_from_slice(&(!sequence).to_le_bytes());
        self.program(slot, 0, &record)
    }
}
