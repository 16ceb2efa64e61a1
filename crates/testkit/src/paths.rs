//! Where the built files and the peer module are.

use std::env;
use std::path::{Path, PathBuf};

/// A file of the release build, such as `bloomrange`.
pub fn built(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let path = workspace.join(target).join("release").join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{} is missing: run `make`", path.display()))
}

pub fn module_path() -> PathBuf {
    let name = format!("libbloomrange{}", env::consts::DLL_SUFFIX);
    env::var_os("BLOOMRANGE_SO").map_or_else(|| built(&name), PathBuf::from)
}

/// The peer module, if `REDISBLOOM_SO` names it. It loads only on Redis 8.
pub fn redisbloom_path() -> Option<PathBuf> {
    env::var_os("REDISBLOOM_SO")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}
