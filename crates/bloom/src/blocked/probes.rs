//! Which lines an item has, and which bits in them.
//!
//! A line is eight little-endian 64-bit words. For each of its lines an item draws a 64-bit
//! pattern from its hash. The pattern chooses the line, some of the line's words, and one bit in
//! each chosen word. The eight words are the lanes of a vector, so a line is tested or set with no
//! branch, and with the same result under every instruction set.

use std::array;

use bloomrange_base::LINE_BYTES;

use crate::hash::{Hash, Hashing};
use crate::layout::Layout;
use crate::math::high_product;

pub const WORDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocked {
    pub lines: u32,
    pub lines_per_item: u8,
    /// 1 to 8.
    pub bits_per_line: u8,
    /// Whether 64 bits of hash would collide too often for the link's rate.
    pub second_hash: bool,
}

/// How many ways there are to choose so many of a line's words.
pub const CHOICE_COUNTS: [u8; WORDS + 1] = [1, 8, 28, 56, 70, 56, 28, 8, 1];

/// Those ways, in ascending order of their bit masks, with 1 for a chosen word.
pub static CHOICES: [[[u8; WORDS]; 70]; WORDS + 1] = {
    let mut choices = [[[0; WORDS]; 70]; WORDS + 1];
    let mut filled = [0; WORDS + 1];
    let mut mask = 0_usize;
    while mask < 1 << WORDS {
        let (chosen, mut word) = (mask.count_ones() as usize, 0);
        while word < WORDS {
            choices[chosen][filled[chosen]][word] = (mask >> word & 1) as u8;
            word += 1;
        }
        filled[chosen] += 1;
        mask += 1;
    }
    choices
};

impl Blocked {
    pub const MAX_LINES_PER_ITEM: u8 = 16;

    pub fn is_valid(self) -> bool {
        self.lines > 0
            && (1..=Self::MAX_LINES_PER_ITEM).contains(&self.lines_per_item)
            && (1..=WORDS).contains(&self.bits_per_line.into())
    }

    /// The hash itself, then multiply-and-fold mixes of it and the step. Plain double hashing would
    /// tie an item's lines to each other, and small filters would miss their rate.
    #[inline(always)]
    fn pattern(self, hash: Hash, step: u32) -> u64 {
        if step == 0 {
            return hash.first;
        }
        let stride = 0x9e37_79b9_7f4a_7c15 ^ if self.second_hash { hash.second } else { 0 };
        let state = hash.first.wrapping_add(stride.wrapping_mul(step.into()));
        let other = state ^ 0xe703_7ed1_a0b4_28db;
        high_product(state, other) ^ state.wrapping_mul(other)
    }

    #[inline(always)]
    fn line(self, pattern: u64) -> usize {
        high_product(
            pattern.wrapping_mul(0xd134_2543_de82_ef95),
            self.lines.into(),
        ) as usize
    }

    /// The top 16 bits of the pattern choose the words; six bits each below them, the bits.
    #[inline(always)]
    fn mask(self, pattern: u64) -> [u64; WORDS] {
        let bits = usize::from(self.bits_per_line);
        let choice = ((pattern >> 48) * u64::from(CHOICE_COUNTS[bits])) >> 16;
        let chosen = &CHOICES[bits][choice as usize];
        array::from_fn(|word| u64::from(chosen[word]) << (pattern >> (6 * word) & 63))
    }
}

#[inline(always)]
fn words(line: &[u8; LINE_BYTES]) -> [u64; WORDS] {
    bytemuck::cast::<_, [u64; WORDS]>(*line).map(u64::from_le)
}

#[inline(always)]
fn covers(words: [u64; WORDS], mask: [u64; WORDS]) -> bool {
    (0..WORDS).fold(0, |missing, word| missing | mask[word] & !words[word]) == 0
}

#[derive(Clone, Copy)]
pub struct Probe {
    line: usize,
    pattern: u64,
}

impl Layout for Blocked {
    type Probe = Probe;

    #[inline(always)]
    fn bytes(self) -> u64 {
        u64::from(self.lines) * LINE_BYTES as u64
    }

    fn bits(self) -> u64 {
        self.bytes() * 8
    }

    #[inline(always)]
    fn hashing(self) -> Hashing {
        if self.second_hash {
            Hashing::Twice
        } else {
            Hashing::Once
        }
    }

    #[inline(always)]
    fn steps(self) -> u32 {
        self.lines_per_item.into()
    }

    fn bits_per_step(self) -> u32 {
        self.bits_per_line.into()
    }

    #[inline(always)]
    fn probe(self, hash: Hash, step: u32) -> Probe {
        let pattern = self.pattern(hash, step);
        Probe {
            line: self.line(pattern),
            pattern,
        }
    }

    #[inline(always)]
    fn offset(probe: Probe) -> usize {
        probe.line * LINE_BYTES
    }

    #[inline(always)]
    fn test(self, bytes: &[u8], probe: Probe) -> bool {
        covers(
            words(&bytes.as_chunks().0[probe.line]),
            self.mask(probe.pattern),
        )
    }

    #[inline(always)]
    fn set(self, bytes: &mut [u8], probe: Probe) -> bool {
        let line = &mut bytes.as_chunks_mut().0[probe.line];
        let (words, mask) = (words(line), self.mask(probe.pattern));
        let covered = covers(words, mask);
        // A needless store would copy the page while a background save runs.
        if !covered {
            let united: [u64; WORDS] = array::from_fn(|word| (words[word] | mask[word]).to_le());
            *line = bytemuck::cast(united);
        }
        covered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_has_its_bits_in_different_words() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits_per_line in 1..=8 {
            let layout = Blocked {
                lines: 1,
                lines_per_item: 1,
                bits_per_line,
                second_hash: false,
            };
            for _ in 0..10_000 {
                let ones = layout.mask(random.u64(..)).map(u64::count_ones);
                assert_eq!(
                    (ones.iter().sum(), ones.iter().max()),
                    (u32::from(bits_per_line), Some(&1))
                );
            }
        }
    }
}
