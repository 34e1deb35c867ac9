//! Chooses the board's memory map, and runs the jobs on the host for the firmware to compare with.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let target = env::var("TARGET")?;
    let memory = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("memory").join(&target);
    println!("cargo::rerun-if-changed=memory");
    if !memory.is_dir() {
        return Err(format!("no board for {target}: give --target a name from memory/").into());
    }
    println!("cargo::rustc-link-search={}", memory.display());
    if target.starts_with("riscv") {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");

    // Without an FPU a step takes 15 to 30 times the instructions.
    let tours = if target.ends_with("hf") { jobs::beacons::TOURS } else { 2000 };
    let bits: Vec<u32> = jobs::Results::in_one_go(tours)?.bits().collect();
    let source = format!("const TOURS: u64 = {tours};\nconst HOST_BITS: &[u32] = &{bits:?};\n");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("host.rs"), source)?;
    Ok(())
}
