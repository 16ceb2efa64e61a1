//! The most that one key may take, which by default depends on the machine's memory.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A setting's value. Until it is set, it is half the machine's or the container's memory.
pub struct MaxBytes {
    /// The setting's name, for error messages.
    pub(crate) name: &'static str,
    /// Zero until it is first read or set.
    bytes: AtomicU64,
}

impl MaxBytes {
    pub const fn named(name: &'static str) -> Self {
        let bytes = AtomicU64::new(0);
        Self { name, bytes }
    }

    pub fn get(&self) -> u64 {
        if self.bytes.load(Relaxed) == 0 {
            self.set(machine_memory() / 2);
        }
        self.bytes.load(Relaxed)
    }

    pub fn set(&self, bytes: u64) {
        self.bytes.store(bytes, Relaxed);
    }
}

/// Physical memory, or the container's limit if that is lower.
fn machine_memory() -> u64 {
    // SAFETY: sysconf takes any name.
    let [pages, page_size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let physical = u64::try_from(pages.saturating_mul(page_size)).unwrap_or(u64::MAX);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    groups
        .lines()
        .filter_map(group_limit)
        .fold(physical, u64::min)
}

/// The lowest limit on a control group or its ancestors, from a line of /proc/self/cgroup.
fn group_limit(line: &str) -> Option<u64> {
    let (controller, group) = line.split_once(':')?.1.split_once(':')?;
    let (root, file) = match controller {
        "" => ("/sys/fs/cgroup", "memory.max"),
        "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let limit = |group: &Path| read_to_string(format!("{root}{}/{file}", group.display())).ok();
    Path::new(group)
        .ancestors()
        .filter_map(|group| limit(group)?.trim().parse().ok())
        .min()
}
