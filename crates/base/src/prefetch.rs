//! Asking the processor for a cache line ahead of its use, so that several misses overlap.

/// Fetches the line that holds byte `offset` of the block. The offset may lie outside it.
#[inline(always)]
pub fn prefetch<T>(block: &[T], offset: usize) {
    prefetch_address(block.as_ptr().addr().wrapping_add(offset));
}

#[inline(always)]
pub fn prefetch_address(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address as *const i8, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly));
    }
}
