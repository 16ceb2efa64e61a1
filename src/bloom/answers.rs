//! Room for a batch's yes/no answers.

use bitvec::order::Msb0;
use bitvec::view::BitView;

/// Lends `work` so many flags, without an allocation for the usual batch.
#[inline]
pub fn with_flags<R>(count: usize, work: impl FnOnce(&mut [bool]) -> R) -> R {
    match [false; 256].get_mut(..count) {
        Some(flags) => work(flags),
        None => work(&mut vec![false; count]),
    }
}

/// Answers in the order of `GETBIT`: the first is the top bit of the first byte.
pub struct Bitmap(Vec<u8>);

impl Bitmap {
    pub fn with_capacity(answers: usize) -> Self {
        Self(Vec::with_capacity(answers.div_ceil(8)))
    }

    /// Each call starts a new byte.
    #[inline]
    pub fn push(&mut self, flags: &[bool], answer: impl Fn(bool) -> bool) {
        self.0.extend(flags.chunks(8).map(|flags| {
            let mut byte = 0_u8;
            let bits = byte.view_bits_mut::<Msb0>();
            flags
                .iter()
                .enumerate()
                .for_each(|(index, &flag)| bits.set(index, answer(flag)));
            byte
        }));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
