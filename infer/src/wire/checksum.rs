//! The CRC-32 of zlib and PNG, four bits at a time. Going bit by bit would triple the time that
//! loading takes, and the usual table for whole bytes would take 1 KiB of flash.

const POLYNOMIAL: u32 = 0xedb8_8320;

/// What each value of the low four bits adds as they are shifted out.
static TABLE: [u32; 16] = {
    let mut table = [0; 16];
    let mut index = 0;
    while index < 16 {
        let mut crc = index as u32;
        let mut bit = 0;
        while bit < 4 {
            crc = (crc >> 1) ^ ((crc & 1) * POLYNOMIAL);
            bit += 1;
        }
        table[index] = crc;
        index += 1;
    }
    table
};

/// The CRC-32 of zlib and PNG.
#[inline(never)]
pub fn checksum(mut bytes: &[u8]) -> u32 {
    let mut crc = !0;
    while let [byte, rest @ ..] = bytes {
        crc ^= *byte as u32;
        crc = (crc >> 4) ^ TABLE[crc as usize & 15];
        crc = (crc >> 4) ^ TABLE[crc as usize & 15];
        bytes = rest;
    }
    !crc
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_gives_the_standard_check_value() {
        assert_eq!(super::checksum(b"123456789"), 0xcbf4_3926);
    }
}
