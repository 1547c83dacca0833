/* The BBC micro:bit's nRF51. Its last 8 KiB of flash are kept for the two model slots. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 248K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
