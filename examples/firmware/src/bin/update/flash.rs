//! A driver for all of the nRF51's flash. A real project takes this from its chip's HAL, as it is.

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// The flash starts at address 0, so an offset is an address too.
const SIZE: usize = 256 << 10;

// The flash controller's registers, and the values of CONFIG.
const READY: *const u32 = 0x4001_e400 as _;
const CONFIG: *mut u32 = 0x4001_e504 as _;
const ERASE_PAGE: *mut u32 = 0x4001_e508 as _;
const READ: u32 = 0;
const WRITE: u32 = 1;
const ERASE: u32 = 2;

/// There must be only one.
pub struct Flash;

impl Flash {
    /// # Safety
    /// `to` must be a word of flash with `WRITE`, or `ERASE_PAGE` with a page. No code may lie there.
    unsafe fn store(&mut self, mode: u32, to: *mut u32, word: u32) {
        // SAFETY: these are the controller's registers, and `&mut self` shows that nothing borrows the flash.
        unsafe {
            CONFIG.write_volatile(mode);
            to.write_volatile(word);
            while READY.read_volatile() == 0 {}
            CONFIG.write_volatile(READ);
        }
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len())?;
        for (at, byte) in (offset..).zip(bytes) {
            // SAFETY: the byte was checked to lie in the flash.
            *byte = unsafe { (at as *const u8).read_volatile() };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        SIZE
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to)?;
        for page in (from..to).step_by(Self::ERASE_SIZE) {
            // SAFETY: the page was checked to lie in the flash, and the slots hold no code.
            unsafe { self.store(ERASE, ERASE_PAGE, page) };
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len())?;
        for (at, &word) in (offset..).step_by(4).zip(bytes.as_chunks().0) {
            // SAFETY: the word was checked to be aligned and to lie in the flash, and the slots hold no code.
            unsafe { self.store(WRITE, at as *mut u32, u32::from_le_bytes(word)) };
        }
        Ok(())
    }
}
