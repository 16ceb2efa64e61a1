//! Writes each target's first inputs into corpus/.

use std::fs;
use std::path::Path;

use bloomrange_fuzz::{addresses, arguments, chunks, rdb};

fn main() -> std::io::Result<()> {
    for (target, seeds) in [
        ("addresses", addresses::seeds()),
        ("arguments", arguments::seeds()),
        ("chunks", chunks::seeds()),
        ("rdb", rdb::seeds()),
    ] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("corpus/{target}"));
        fs::create_dir_all(&folder)?;
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
