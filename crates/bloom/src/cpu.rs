//! Hints to the processor and the kernel. None of them changes any data.

#[inline(always)]
pub fn prefetch(bytes: &[u8], offset: usize) {
    prefetch_address(bytes.as_ptr().addr().wrapping_add(offset));
}

#[inline(always)]
pub fn prefetch_address(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address as *const i8, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
}

/// Huge pages spare a large array a page-table walk on nearly every probe.
#[cfg(target_os = "linux")]
pub fn use_huge_pages(bytes: &[u8], wanted: bool) {
    const HUGE_PAGE: usize = 2 << 20;
    let lead = bytes.as_ptr().align_offset(HUGE_PAGE);
    let length = bytes.len().saturating_sub(lead) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        let advice = if wanted {
            libc::MADV_HUGEPAGE
        } else {
            libc::MADV_NOHUGEPAGE
        };
        // SAFETY: the range lies inside `bytes`, and this advice leaves its contents alone.
        unsafe { libc::madvise(bytes[lead..].as_ptr().cast_mut().cast(), length, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn use_huge_pages(_bytes: &[u8], _wanted: bool) {}
