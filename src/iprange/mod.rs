//! The `IPRANGE.*` commands and their data type.

use crate::error::Result;
use crate::host::Loader;

pub fn register(loader: &mut Loader) -> Result {
    loader.register_commands(c"iprange", &[])
}
