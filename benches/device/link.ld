/* The origins suit QEMU's Cortex-M boards. For another, define `flash_start` and `ram_start`. */
MEMORY {
    FLASH : ORIGIN = DEFINED(flash_start) ? flash_start : 0, LENGTH = 256K
    RAM : ORIGIN = DEFINED(ram_start) ? ram_start : 0x20000000, LENGTH = 16K
}
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) *(.srodata*) . = ALIGN(4); } > FLASH
    .data : { data_start = .; *(.data*) *(.sdata*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss*) *(.sbss*) . = ALIGN(4); bss_end = .; } > RAM
    data_load = LOADADDR(.data);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) }
}
