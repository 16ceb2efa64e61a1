//! What reading files promises, through the built command and a real server. The tests of each
//! format need neither, and are in `crates/import`.

mod cases;
#[path = "../cli/inputs.rs"]
#[expect(dead_code, reason = "shared with the command's own tests")]
mod inputs;
#[path = "../cli/rig.rs"]
#[allow(dead_code, reason = "shared with the command's own tests")]
mod rig;
mod safety;
