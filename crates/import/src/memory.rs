//! Stops reading, with a message, before the system would kill the process for its memory.
//!
//! The figures come from Linux's `/proc` and `/sys`. Elsewhere nothing is checked.

use std::fs::read_to_string;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use indicatif::DecimalBytes;

/// Covers what is allocated between two checks.
const MARGIN: u64 = 16 << 20;

/// The most that this process can have, as of the first check.
struct Allowance {
    resident: u64,
    address_space: u64,
}

static ALLOWANCE: LazyLock<Allowance> = LazyLock::new(|| {
    let machine = read("/proc/meminfo");
    let free = kibibytes(&machine, "MemAvailable:")
        .map(|free| free + kibibytes(&machine, "SwapFree:").unwrap_or(0));
    let in_cgroups = free_in_cgroups(&read("/proc/self/cgroup"), Path::new("/sys/fs/cgroup"));
    let free = free.into_iter().chain(in_cgroups).min();
    let held = kibibytes(&read("/proc/self/status"), "RssAnon:").unwrap_or(0);
    Allowance {
        resident: free.unwrap_or(u64::MAX).saturating_add(held),
        address_space: figure(&read("/proc/self/limits"), "Max address space").unwrap_or(u64::MAX),
    }
});

/// Fails unless what is held now can still be sorted, which takes up to half as much again, and
/// can still double its vectors, which takes address space alone.
pub fn check() -> io::Result<()> {
    let status = read("/proc/self/status");
    let [held, mapped] = ["RssAnon:", "VmSize:"].map(|key| kibibytes(&status, key).unwrap_or(0));
    let needs = [
        (held + held / 2, ALLOWANCE.resident),
        (mapped + held, ALLOWANCE.address_space),
    ];
    match needs.iter().find(|(need, most)| need + MARGIN > *most) {
        None => Ok(()),
        Some(&(_, most)) => Err(io::Error::new(
            io::ErrorKind::OutOfMemory,
            format!(
                "not enough memory: the input takes {} so far, and finishing would pass the {} \
                 that this process can have. Nothing was changed. Split the input, or give the \
                 command more memory",
                DecimalBytes(held),
                DecimalBytes(most)
            ),
        )),
    }
}

/// Adds to a vector that input can make as long as it likes.
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> io::Result<()> {
    if items.len() == items.capacity() && size_of_val(&items[..]) >= 1 << 20 {
        check()?;
    }
    items.push(item);
    Ok(())
}

/// The least room under the limits of the process's cgroups and their parents. Cached files count
/// as room, since the system drops them first.
fn free_in_cgroups(membership: &str, root: &Path) -> Option<u64> {
    let rooms = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (limit, used) = match controllers {
            "" => ("memory.max", "anon "),
            "memory" => ("memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let room = |group: &Path| {
            let folder = root.join(controllers).join(group);
            let used = figure(&read(folder.join("memory.stat")), used).unwrap_or(0);
            Some(figure(&read(folder.join(limit)), "")?.saturating_sub(used))
        };
        Path::new(group).ancestors().filter_map(room).min()
    });
    rooms.min()
}

fn read(path: impl AsRef<Path>) -> String {
    read_to_string(path).unwrap_or_default()
}

/// The number after `key` at the start of a line. A word such as `unlimited` gives none.
fn figure(text: &str, key: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn kibibytes(text: &str, key: &str) -> Option<u64> {
    figure(text, key).map(|count| count << 10)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::free_in_cgroups;

    #[test]
    fn the_tightest_cgroup_of_either_version_decides() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("jobs/memory.max", "1000\n"),
            ("jobs/memory.stat", "anon 300\nfile 650\nanon_thp 0\n"),
            ("jobs/import/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.stat", "total_rss_huge 9\ntotal_rss 100\n"),
        ] {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let free = |membership| free_in_cgroups(membership, root.path());
        assert_eq!(free("0::/jobs/import\n"), Some(700));
        // A container sees its own group at the root, whatever its name outside.
        assert_eq!(free("4:memory:/docker/1f\n3:cpu:/\n0::/\n"), Some(400));
        assert_eq!(free("0::/\n"), None);
    }
}
