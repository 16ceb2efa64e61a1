//! A bulk call's yes/no answers.

use bitvec::order::Msb0;
use bitvec::view::BitView;

/// The reply to a bulk call: a `0` or `1` character for each item, or a bit in the order of
/// `GETBIT`, where the first is the top bit of the first byte.
pub struct Answers {
    bytes: Vec<u8>,
    is_text: bool,
}

impl Answers {
    pub fn new(count: usize, is_text: bool) -> Self {
        let bytes = Vec::with_capacity(if is_text { count } else { count.div_ceil(8) });
        Self { bytes, is_text }
    }

    /// Each call starts a new byte.
    #[inline]
    pub fn push(&mut self, flags: &[bool], answer: impl Fn(bool) -> bool) {
        if self.is_text {
            return (self.bytes).extend(flags.iter().map(|&flag| b'0' + u8::from(answer(flag))));
        }
        self.bytes.extend(flags.chunks(8).map(|flags| {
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
        &self.bytes
    }
}
