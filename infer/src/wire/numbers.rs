//! Reads the little-endian numbers in the tables. A number that is not there reads as 0.
//!
//! `CONSTANT` says that the width is known when the code is compiled, as it is in generated source.
//! The reading then becomes a few loads in line. Otherwise all callers share one small loop.
//!
//! Only indexing and arithmetic are used here. A build for size would leave `core`'s slice methods
//! as calls, which cost more than the reading itself.

/// Whether this is a large processor, where a branch that is guessed wrong costs more than a few instructions.
pub(crate) const IS_HOST: bool = usize::BITS >= 64;

#[inline(always)]
pub(crate) const fn byte(bytes: &[u8], at: usize) -> u32 {
    if at < bytes.len() { bytes[at] as u32 } else { 0 }
}

#[inline(never)]
const fn read_any(bytes: &[u8], at: usize, width: usize) -> u32 {
    let mut value = 0;
    let mut end = at.wrapping_add(width);
    while end > at && end <= bytes.len() {
        end -= 1;
        value = value << 8 | bytes[end] as u32;
    }
    value
}

#[inline(always)]
pub(crate) const fn read<const CONSTANT: bool>(bytes: &[u8], at: usize, width: usize) -> u32 {
    if !CONSTANT {
        if IS_HOST {
            if let Some((_, &[a, b, c, d, ..])) = bytes.split_at_checked(at) {
                return u32::from_le_bytes([a, b, c, d])
                    & !u64::MAX.wrapping_shl(8 * width as u32) as u32;
            }
        }
        return read_any(bytes, at, width);
    }
    if bytes.len() < width || at > bytes.len() - width {
        return 0;
    }
    let mut value = 0;
    if width > 3 {
        value = byte(bytes, at + 3);
    }
    if width > 2 {
        value = value << 8 | byte(bytes, at + 2);
    }
    if width > 1 {
        value = value << 8 | byte(bytes, at + 1);
    }
    if width > 0 {
        value = value << 8 | byte(bytes, at);
    }
    value
}

/// Like [`read`], for an inner loop, where the commonest width needs no call.
#[inline(always)]
pub(crate) const fn read_often<const CONSTANT: bool>(bytes: &[u8], at: usize, width: usize) -> u32 {
    if !CONSTANT && width == 1 && at < bytes.len() {
        bytes[at] as u32
    } else {
        read::<CONSTANT>(bytes, at, width)
    }
}

/// The signed number in the low `width` bytes.
#[inline(always)]
pub(crate) const fn signed(number: u32, width: usize) -> i32 {
    let unused_bits = 32u32.wrapping_sub(8 * width as u32);
    (number.wrapping_shl(unused_bits) as i32).wrapping_shr(unused_bits)
}

/// Whether a key is one of the `markers` of a missing value.
#[inline(always)]
pub(crate) fn is_marker(markers: &[u8], key: i32) -> bool {
    #[inline(never)]
    fn is_listed(mut markers: &[u8], key: i32) -> bool {
        while let &[a, b, c, d, ref rest @ ..] = markers {
            if i32::from_le_bytes([a, b, c, d]) == key {
                return true;
            }
            markers = rest;
        }
        false
    }
    !markers.is_empty() && is_listed(markers, key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_reading_gives_the_same_number() {
        let bytes = [0x81, 2, 0xf3, 4, 0xa5, 6, 0xff];
        for (at, width) in (0..10).flat_map(|at| (0..=4).map(move |width| (at, width))) {
            let on_a_device = read_any(&bytes, at, width);
            assert_eq!(read::<false>(&bytes, at, width), on_a_device);
            assert_eq!(read::<true>(&bytes, at, width), on_a_device);
        }
    }
}
