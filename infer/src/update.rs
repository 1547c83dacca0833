//! Two slots of flash: the device runs the model in one while an update arrives in the other.
//!
//! ```text
//! slot:  sequence (u32)  !sequence (u32)  padding to 32 bytes  model file ...
//! ```
//!
//! The sequence number is written last, once the model has passed every check, and the valid
//! slot with the higher number is the active one. A torn write or erase cannot leave a number
//! that matches its complement, so a power cut leaves the old model in force, or the whole new one.
//!
//! On flash with ECC, a word whose write or erase was cut cannot be read. So every byte is first
//! read through [`ReadNorFlash::read`](embedded_storage::nor_flash::ReadNorFlash::read), which may
//! fail, before it is used in place. A slot whose record or model cannot be read counts as empty.
//!
//! A checksum finds damage. It is no signature: anyone who can send bytes can send a model.
//! Verify a signature in the closure that [`Slots::finish`] takes.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use crate::model::Model;
use crate::wire::Error;

/// Flash is read and written in blocks of this many bytes. A slot's first block is its record.
const BLOCK: u32 = 32;

/// Some flash drivers take only buffers that are aligned as words are.
#[derive(Debug)]
#[repr(align(8))]
struct Block([u8; BLOCK as usize]);

impl Block {
    const ERASED: Self = Self([0xff; BLOCK as usize]);
}

/// Gives the bytes at these offsets of the flash, in place, where the processor sees them.
///
/// It is asked only for bytes of the slots that have just been read without an error. They borrow
/// the flash, so they are gone before it is written or erased.
pub type Map<F> = fn(&F, Range<u32>) -> &[u8];

/// Why an update was not taken. The active model is untouched in every case, but after
/// [`Flash`](Self::Flash) from [`Slots::finish`], the new one may have taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum UpdateError<E> {
    /// The range for the slots is not two or more whole erase units inside the flash.
    Range,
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

/// A slot's offset in the flash, and its sequence number.
#[derive(Clone, Copy, Debug)]
struct Slot {
    offset: u32,
    sequence: u32,
}

/// An update under way.
#[derive(Debug)]
struct Incoming {
    slot: Slot,
    length: u32,
    /// The bytes since the last whole block.
    block: Block,
}

/// Two model slots, each half of a range of flash.
#[derive(Debug)]
pub struct Slots<F> {
    flash: F,
    map: Map<F>,
    start: u32,
    slot_size: u32,
    fingerprint: u32,
    needs_probabilities: bool,
    incoming: Option<Incoming>,
}

impl<F: NorFlash> Slots<F> {
    /// Makes two slots of the offsets in `range`, and never touches any other part of `flash`. Both
    /// ends must be multiples of the erase size. Only models with this
    /// [fingerprint](Model::fingerprint) are taken.
    pub fn new(
        flash: F,
        range: Range<u32>,
        map: Map<F>,
        fingerprint: u32,
    ) -> Result<Self, UpdateError<F::Error>> {
        const {
            let block = BLOCK as usize;
            assert!(block % F::WRITE_SIZE == 0, "the flash's write size must divide 32");
            assert!(block % F::READ_SIZE == 0, "the flash's read size must divide 32");
        }
        let Range { start, end } = range;
        let unit = F::ERASE_SIZE as u32;
        let slot_size = end.saturating_sub(start) / 2 / unit * unit;
        let is_aligned = start % unit == 0 && end % unit == 0 && (start | slot_size) % BLOCK == 0;
        if !is_aligned || slot_size <= BLOCK || u64::from(end) > flash.capacity() as u64 {
            return Err(UpdateError::Range);
        }
        Ok(Self {
            flash,
            map,
            start,
            slot_size,
            fingerprint,
            needs_probabilities: false,
            incoming: None,
        })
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

    /// Reads through the blocks that hold `range`. A failure comes with the offset of its block.
    fn read_through(&mut self, range: Range<u32>) -> Result<(), (u32, F::Error)> {
        let mut block = Block::ERASED;
        let mut offsets = range.step_by(BLOCK as usize);
        offsets.try_for_each(|at| self.flash.read(at, &mut block.0).map_err(|error| (at, error)))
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

    /// The slot at this offset, if it has a whole record.
    fn committed(&mut self, offset: u32) -> Option<Slot> {
        let mut record = Block::ERASED;
        self.flash.read(offset, &mut record.0).ok()?;
        let [a, b, c, d, e, f, g, h, ..] = record.0;
        let sequence = u32::from_le_bytes([a, b, c, d]);
        (sequence == !u32::from_le_bytes([e, f, g, h])).then_some(Slot { offset, sequence })
    }

    /// The active slot, and the offsets of its model.
    fn newest(&mut self) -> Option<(Slot, Range<u32>)> {
        let mut slots = [self.committed(self.start), self.committed(self.start + self.slot_size)];
        if slots[1].map(|slot| slot.sequence) > slots[0].map(|slot| slot.sequence) {
            slots.reverse();
        }
        slots.into_iter().flatten().find_map(|slot| {
            let mut file = slot.offset + BLOCK..slot.offset + self.slot_size;
            if let Err((unreadable, _)) = self.read_through(file.clone()) {
                file.end = unreadable;
            }
            let size = self.load((self.map)(&self.flash, file.clone())).ok()?.size();
            Some((slot, file.start..file.start + size as u32))
        })
    }

    /// The newest valid model, if an update has ever finished. Each call reads and checks its slot.
    pub fn active(&mut self) -> Option<Model<'_>> {
        let (_, file) = self.newest()?;
        self.load((self.map)(&self.flash, file)).ok()
    }

    /// The offsets of the [`active`](Self::active) model's file in the flash. Its bytes stay as they
    /// are until an update has finished and the next begins, so firmware may map them itself, and
    /// keep one [`Model`] while an update arrives.
    pub fn active_range(&mut self) -> Option<Range<u32>> {
        self.newest().map(|(_, file)| file)
    }

    /// Erases the spare slot, and drops any update under way.
    pub fn begin(&mut self) -> Result<(), UpdateError<F::Error>> {
        self.incoming = None;
        let mut slot = Slot { offset: self.start, sequence: 1 };
        if let Some((active, _)) = self.newest() {
            slot.sequence = active.sequence.saturating_add(1);
            if active.offset == self.start {
                slot.offset += self.slot_size;
            }
        }
        self.flash.erase(slot.offset, slot.offset + self.slot_size).map_err(UpdateError::Flash)?;
        self.incoming = Some(Incoming { slot, length: 0, block: Block::ERASED });
        Ok(())
    }

    /// Writes the block with this number in a slot.
    fn program(
        &mut self,
        slot: Slot,
        number: u32,
        block: &Block,
    ) -> Result<(), UpdateError<F::Error>> {
        if number >= self.slot_size / BLOCK {
            return Err(UpdateError::TooLarge);
        }
        self.flash.write(slot.offset + number * BLOCK, &block.0).map_err(UpdateError::Flash)
    }

    /// Appends a piece of the model file, of any length. An error ends the update.
    pub fn write(&mut self, piece: &[u8]) -> Result<(), UpdateError<F::Error>> {
        let mut incoming = self.incoming.take().ok_or(UpdateError::NotBegun)?;
        for &byte in piece {
            incoming.block.0[(incoming.length % BLOCK) as usize] = byte;
            incoming.length += 1;
            if incoming.length % BLOCK == 0 {
                self.program(incoming.slot, incoming.length / BLOCK, &incoming.block)?;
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
        let Incoming { slot, length, block } = self.incoming.take().ok_or(UpdateError::NotBegun)?;
        if length % BLOCK != 0 {
            self.program(slot, length / BLOCK + 1, &block)?;
        }
        let file = slot.offset + BLOCK..slot.offset + BLOCK + length;
        self.read_through(file.clone()).map_err(|(_, error)| UpdateError::Flash(error))?;
        let bytes = (self.map)(&self.flash, file);
        let model = self.load(bytes).map_err(UpdateError::Model)?;
        if model.size() != length as usize {
            return Err(UpdateError::Model(Error::TrailingBytes));
        }
        if !approve(&model, bytes) {
            return Err(UpdateError::Refused);
        }
        let mut record = Block::ERASED;
        record.0[..4].copy_from_slice(&slot.sequence.to_le_bytes());
        record.0[4..8].copy_from_slice(&(!slot.sequence).to_le_bytes());
        self.program(slot, 0, &record)
    }
}
