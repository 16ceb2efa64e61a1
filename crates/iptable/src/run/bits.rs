//! Bit fields of up to 128 bits in a byte buffer, least significant bit first.

/// The widest field that one 8-byte load holds at any bit offset.
pub const NARROW: u8 = 56;

/// The number of bits that `value` needs.
pub fn width_of(value: u128) -> u8 {
    (u128::BITS - value.leading_zeros()) as u8
}

/// `width` is below 64.
#[inline(always)]
pub fn mask(width: u8) -> u64 {
    !(u64::MAX << width)
}

/// The eight bytes from `at`, which a leaf always has. A fallback value here would put a
/// mispredicted branch in every step of a search.
#[inline(always)]
pub fn word(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word.copy_from_slice(&bytes[at..at + 8]);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn read_narrow(bytes: &[u8], bit: usize, width: u8) -> u64 {
    (word(bytes, bit / 8) >> (bit % 8)) & mask(width)
}

#[inline(always)]
pub fn read(bytes: &[u8], bit: usize, width: u8) -> u128 {
    let piece = |done: u8| {
        let bits = read_narrow(bytes, bit + usize::from(done), NARROW.min(width - done));
        u128::from(bits) << done
    };
    match width {
        ..=NARROW => piece(0),
        _ if width <= 2 * NARROW => piece(0) | piece(NARROW),
        _ => piece(0) | piece(NARROW) | piece(2 * NARROW),
    }
}

/// The fields of one row: at most 128 + 128 + 56 + 64 bits.
pub struct RowBits([u64; 9]);

impl RowBits {
    /// Each value must fit its width.
    #[inline(always)]
    pub fn new(values: [u128; 4], widths: [u8; 4]) -> Self {
        let (mut words, mut bit) = ([0; 9], 0);
        for (value, width) in values.into_iter().zip(widths) {
            let (word, shift) = (bit / 64, bit as u32 % 64);
            let low = value << shift;
            if let Some([a, b, c]) = words.get_mut(word..word + 3) {
                *a |= low as u64;
                *b = (low >> 64) as u64;
                *c = value.unbounded_shr(128 - shift) as u64;
            }
            bit += usize::from(width);
        }
        Self(words)
    }

    #[inline(always)]
    pub fn from_word(word: u64) -> Self {
        Self([word, 0, 0, 0, 0, 0, 0, 0, 0])
    }

    /// Fills `row`, which is the row's length rounded up to bytes.
    #[inline(always)]
    pub fn write(&self, row: &mut [u8]) {
        let (whole, rest) = row.as_chunks_mut::<8>();
        let mut words = self.0.iter().map(|word| word.to_le_bytes());
        whole
            .iter_mut()
            .zip(&mut words)
            .for_each(|(bytes, word)| *bytes = word);
        rest.iter_mut()
            .zip(words.next().unwrap_or_default())
            .for_each(|(byte, new)| *byte = new);
    }
}
