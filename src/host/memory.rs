//! How much memory the machine has, and how much the server may still take.

use std::ffi::CStr;
use std::fs::read_to_string;
use std::path::Path;
use std::ptr::null_mut;

use redis_module::raw;

use super::Context;

pub struct MemoryCap {
    pub maxmemory: u64,
    /// What is left below `maxmemory`, or `None` where eviction makes room.
    pub free: Option<u64>,
}

impl Context {
    /// `None` without `maxmemory`. With it this takes microseconds, so ask only for large sizes.
    pub fn memory_cap(&self) -> Option<MemoryCap> {
        let flags = self.flags();
        if flags & raw::REDISMODULE_CTX_FLAGS_MAXMEMORY == 0 {
            return None;
        }
        // SAFETY: the context is live, and the section is freed after its last use.
        let [maxmemory, used, uncounted] = unsafe {
            let section = api!(RedisModule_GetServerInfo)(self.0, c"memory".as_ptr());
            let fields =
                [c"maxmemory", c"used_memory", c"mem_not_counted_for_evict"].map(|name: &CStr| {
                    api!(RedisModule_ServerInfoGetFieldUnsigned)(section, name.as_ptr(), null_mut())
                });
            api!(RedisModule_FreeServerInfo)(self.0, section);
            fields
        };
        let evicts = flags & raw::REDISMODULE_CTX_FLAGS_EVICT != 0;
        let free = (!evicts).then(|| maxmemory.saturating_sub(used.saturating_sub(uncounted)));
        Some(MemoryCap { maxmemory, free })
    }
}

/// Physical memory, or the container's limit if that is lower.
pub fn machine_memory() -> u64 {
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
