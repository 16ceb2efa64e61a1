//! Huge pages for large blocks, which spare a lookup a page-table walk on nearly every probe.
//!
//! Each piece of advice splits one of the process's mappings for good, Linux allows 65,530 of them,
//! and the server aborts when they run out. So only so many blocks of each size get advice.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

pub const HUGE_PAGE: usize = 2 << 20;
/// So 32 blocks of 2 to 4 MiB are advised at a time, 256 of 16 to 32 MiB, and so on.
const BLOCKS_PER_MIB: usize = 16;
const MAX_SPLITS: usize = 16_384;

struct Advice {
    /// Where each advised block starts.
    blocks: BTreeSet<usize>,
    /// How many of those there are for each power of two.
    counts: [usize; usize::BITS as usize],
    /// Every address at which advice has ever begun or ended.
    splits: BTreeSet<usize>,
}

/// The sets allocate while it is held, but only small blocks, which never come back here.
static ADVICE: Mutex<Advice> = Mutex::new(Advice {
    blocks: BTreeSet::new(),
    counts: [0; _],
    splits: BTreeSet::new(),
});

static SERVER_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn enable() {
    SERVER_PROCESS.store(std::process::id(), Relaxed);
}

/// `None` in a child that saves: it may have been forked while another thread held the lock.
fn advice() -> Option<MutexGuard<'static, Advice>> {
    let is_server = SERVER_PROCESS.load(Relaxed) == std::process::id();
    is_server.then(|| ADVICE.lock().ok()).flatten()
}

/// Returns the block, which may be null.
#[inline]
pub fn advise(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !block.is_null() {
        advise_large(block.addr(), size);
    }
    block
}

/// Call it before freeing: the allocator reuses the pages for data that did not ask for huge ones.
#[inline]
pub fn withdraw(block: *mut u8, size: usize) {
    if size >= HUGE_PAGE {
        withdraw_large(block.addr(), size);
    }
}

#[cold]
fn advise_large(start: usize, size: usize) {
    let (pages, power) = (whole_pages(start, size), size.ilog2() as usize);
    let Some(mut advice) = advice().filter(|_| !pages.is_empty()) else {
        return;
    };
    let ends = [pages.start, pages.end];
    let may_split =
        advice.splits.len() < MAX_SPLITS || ends.iter().all(|end| advice.splits.contains(end));
    if may_split && advice.counts[power] < BLOCKS_PER_MIB << (power - 20) {
        advice.splits.extend(ends);
        advice.blocks.insert(start);
        advice.counts[power] += 1;
        tell_kernel(pages, libc::MADV_HUGEPAGE);
    }
}

#[cold]
fn withdraw_large(start: usize, size: usize) {
    if let Some(mut advice) = advice()
        && advice.blocks.remove(&start)
    {
        advice.counts[size.ilog2() as usize] -= 1;
        tell_kernel(whole_pages(start, size), libc::MADV_NOHUGEPAGE);
    }
}

fn whole_pages(start: usize, size: usize) -> Range<usize> {
    start.next_multiple_of(HUGE_PAGE)..(start + size) / HUGE_PAGE * HUGE_PAGE
}

fn tell_kernel(pages: Range<usize>, advice: libc::c_int) {
    // SAFETY: neither piece of advice changes any contents.
    unsafe { libc::madvise(pages.start as *mut _, pages.len(), advice) };
}
