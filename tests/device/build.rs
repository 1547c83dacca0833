//! Gives the linker each board's memory.

const ARM: &str = "MEMORY {
    FLASH : ORIGIN = 0, LENGTH = 4M
    RAM : ORIGIN = 0x20000000, LENGTH = 16K
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let regions = ["TEXT", "RODATA", "DATA", "BSS", "HEAP", "STACK"]
        .map(|region| format!("REGION_ALIAS(\"REGION_{region}\", RAM);\n"));
    let riscv =
        format!("MEMORY {{ RAM : ORIGIN = 0x80000000, LENGTH = 16M }}\n{}", regions.concat());
    let out = std::env::var("OUT_DIR")?;
    std::fs::write(
        format!("{out}/memory.x"),
        if std::env::var("CARGO_CFG_TARGET_ARCH")? == "arm" { ARM } else { &riscv },
    )?;
    println!("cargo::rustc-link-search={out}");
    Ok(())
}
