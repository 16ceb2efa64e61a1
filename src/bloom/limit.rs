//! `bf-max-bytes` and `maxmemory`, checked before a filter allocates.

use bloomrange_bloom::{Error, Limit, Result};

use crate::host::Context;
use crate::settings;

/// Up to here the server's own check before each command is enough, as it is for `SET`.
const SMALL: u64 = 64 << 10;

impl Limit for Context {
    fn admit(&self, held: u64, extra: u64) -> Result<()> {
        let (total, max_bytes) = (held.saturating_add(extra), settings::max_bytes());
        if (total <= max_bytes && extra <= SMALL) || self.is_replayed() {
            return Ok(());
        }
        let refuse = |reason| Err(Error::OverLimit(reason));
        if total > max_bytes {
            return refuse(format!(
                "the filter would take {total} bytes, and bf-max-bytes is {max_bytes}"
            ));
        }
        let Some(cap) = self.memory_cap() else {
            return Ok(());
        };
        match cap.free {
            _ if total > cap.maxmemory => refuse(format!(
                "the filter would take {total} bytes, and maxmemory is {}",
                cap.maxmemory
            )),
            Some(free) if extra > free => refuse(format!(
                "the filter needs {extra} more bytes, and {free} are left below maxmemory"
            )),
            _ => Ok(()),
        }
    }
}
