//! Rows of cells, in each of which an item has one. Count-min sketches and top-k are both such grids.
//!
//! An item's column in row `r` is its 32-bit MurmurHash2 with seed `r`, modulo the width. Those
//! hashes differ only in their seeds, so one pass over the item computes eight in vector lanes.

use std::array;
use std::hint::{black_box, select_unpredictable};

use bloomrange_base::{Error, Limit, NoMemory, Result, prefetch_address};
use multiversion::multiversion;

/// Each row costs every item a cell. The least probability that a double holds asks for 1,074.
const MAX_DEPTH: u64 = 4096;

const LANES: usize = 8;
/// The last lane has the fingerprint.
const BAND_ROWS: usize = LANES - 1;
const FINGERPRINT_SEED: u32 = 1919;
/// How many bands are hashed, and their cells fetched, before the first is visited.
const AHEAD: usize = 8;
/// A smaller grid stays in cache, where prefetching only costs time.
const PREFETCHED_FROM: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub width: u64,
    pub depth: u64,
}

/// One item's cells in some neighbouring rows.
pub(crate) struct Band<'a> {
    /// Whether the item has no further rows.
    pub is_last: bool,
    pub fingerprint: u32,
    /// Indices into the whole grid.
    pub cells: &'a [usize],
}

impl Grid {
    /// The size of all cells, or `u64::MAX` if it is more.
    pub(crate) fn bytes<Cell>(self) -> u64 {
        (self.width.saturating_mul(self.depth)).saturating_mul(size_of::<Cell>() as u64)
    }

    /// Asks for the cells, which are saved as one string, and for `more` bytes beside them.
    pub(crate) fn admit<Cell>(
        self,
        more: u64,
        limit: &impl Limit,
    ) -> std::result::Result<(), NoMemory> {
        limit.admit(0, self.bytes::<Cell>().saturating_add(more))?;
        limit.admit_string(self.bytes::<Cell>())
    }

    pub(crate) fn check_depth(self, limit: &impl Limit) -> Result {
        if self.depth > MAX_DEPTH && limit.binds() {
            return Err(Error::because(format_args!(
                "the depth may be at most {MAX_DEPTH}"
            )));
        }
        Ok(())
    }

    /// Checks that stored cells fill this grid.
    pub(crate) fn check_cells<Cell>(self, cells: &[u8]) -> Result {
        if cells.is_empty() || cells.len() as u64 != self.bytes::<Cell>() {
            return Err("the width and depth do not match the cells".into());
        }
        Ok(())
    }

    /// Visits each item's bands in order, with the number beside the item. `cells` is only
    /// prefetched from, so `visit` may write there.
    #[inline(always)]
    pub(crate) fn walk<Cell, N>(
        self,
        cells: *const [Cell],
        items: &mut [(&[u8], N)],
        visit: impl FnMut(Band, &mut N),
    ) {
        walk(self, cells, items, visit);
    }
}

pub(crate) fn fingerprint(item: &[u8]) -> u32 {
    murmur2::murmur2(item, FINGERPRINT_SEED)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn walk<Cell, N>(
    grid: Grid,
    cells: *const [Cell],
    items: &mut [(&[u8], N)],
    mut visit: impl FnMut(Band, &mut N),
) {
    let is_large = cells.len() * size_of::<Cell>() >= PREFETCHED_FROM;
    let (width, depth) = (grid.width as usize, grid.depth as usize);
    // Where it can see that the lanes differ, the compiler computes some of them singly.
    let lanes = black_box(Lanes::new(width));
    let mut ring = [Hashed::default(); AHEAD];
    let (mut hashed, mut hashed_items, mut row) = (0, 0, 0);
    let (mut visited, mut visited_items) = (0, 0);
    while visited_items < items.len() {
        if let Some((item, _)) = items.get(hashed_items) {
            let band = &mut ring[hashed % AHEAD];
            lanes.locate(item, row, row * width, band);
            band.rows_left = depth - row;
            if is_large {
                for cell in band.cells() {
                    prefetch_address(cells.addr() + cell * size_of::<Cell>());
                }
            }
            (hashed, row) = (hashed + 1, row + BAND_ROWS);
            if row >= depth {
                (hashed_items, row) = (hashed_items + 1, 0);
            }
            if hashed < AHEAD {
                continue;
            }
        }
        let band = &ring[visited % AHEAD];
        let is_last = band.rows_left <= BAND_ROWS;
        let band = Band {
            is_last,
            fingerprint: band.hashes[BAND_ROWS],
            cells: band.cells(),
        };
        visit(band, &mut items[visited_items].1);
        (visited, visited_items) = (visited + 1, visited_items + usize::from(is_last));
    }
}

#[derive(Clone, Copy, Default)]
struct Hashed {
    hashes: [u32; LANES],
    cells: [usize; LANES],
    /// This band's among them.
    rows_left: usize,
}

impl Hashed {
    #[inline(always)]
    fn cells(&self) -> &[usize] {
        &self.cells[..self.rows_left.min(BAND_ROWS)]
    }
}

/// What each lane computes with.
struct Lanes {
    seeds: [u32; LANES],
    /// All ones where the seed is a row's number.
    row_masks: [u32; LANES],
    /// The width, and `u32::MAX` over it. Both are 0 if no hash reaches the width.
    divisor: u32,
    reciprocal: u32,
    row_starts: [usize; LANES],
}

impl Lanes {
    #[inline(always)]
    fn new(width: usize) -> Self {
        let divisor = u32::try_from(width).unwrap_or(0);
        Self {
            seeds: [0, 1, 2, 3, 4, 5, 6, FINGERPRINT_SEED],
            row_masks: [!0, !0, !0, !0, !0, !0, !0, 0],
            divisor,
            reciprocal: u32::MAX.checked_div(divisor).unwrap_or(0),
            row_starts: array::from_fn(|lane| lane * width),
        }
    }

    #[inline(always)]
    fn locate(&self, item: &[u8], first_row: usize, first_cell: usize, band: &mut Hashed) {
        let seed =
            |lane: usize| self.seeds[lane].wrapping_add(self.row_masks[lane] & first_row as u32);
        band.hashes = murmur2_lanes(item, array::from_fn(seed));
        for lane in 0..LANES {
            // Vectors cannot divide. This is the true quotient, or one less.
            let hash = band.hashes[lane];
            let quotient = ((u64::from(hash) * u64::from(self.reciprocal)) >> 32) as u32;
            let remainder = hash.wrapping_sub(quotient.wrapping_mul(self.divisor));
            let column = remainder.min(remainder.wrapping_sub(self.divisor));
            band.cells[lane] = first_cell + self.row_starts[lane] + column as usize;
        }
    }
}

#[inline(always)]
fn murmur2_lanes(item: &[u8], seeds: [u32; LANES]) -> [u32; LANES] {
    const M: u32 = 0x5bd1_e995;
    let mut lanes = seeds.map(|seed| seed ^ item.len() as u32);
    let (words, rest) = item.as_chunks();
    let scrambled = |word: [u8; 4]| {
        let word = u32::from_le_bytes(word).wrapping_mul(M);
        (word ^ word >> 24).wrapping_mul(M)
    };
    // Items differ in length, so a branch on it would often be mispredicted. A short item takes
    // three rounds whatever its length, and a factor of 1 and a word of 0 make a round do nothing.
    if let 1..=3 = words.len() {
        for round in 0..3 {
            let word = scrambled(words[round.min(words.len() - 1)]);
            let is_due = round < words.len();
            let (factor, word) = (
                select_unpredictable(is_due, M, 1),
                select_unpredictable(is_due, word, 0),
            );
            lanes = lanes.map(|hash| hash.wrapping_mul(factor) ^ word);
        }
    } else {
        for word in words.iter().copied().map(scrambled) {
            lanes = lanes.map(|hash| hash.wrapping_mul(M) ^ word);
        }
    }
    let tail = match item.last_chunk() {
        Some(&last) => (u64::from(u32::from_le_bytes(last)) >> (32 - 8 * rest.len())) as u32,
        None => (rest.iter().rev()).fold(0, |tail, &byte| tail << 8 | u32::from(byte)),
    };
    let factor = select_unpredictable(rest.is_empty(), 1, M);
    lanes.map(|hash| {
        let hash = (hash ^ tail).wrapping_mul(factor);
        let hash = (hash ^ hash >> 13).wrapping_mul(M);
        hash ^ hash >> 15
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_those_of_one_hash_and_one_division_for_each_row() {
        let mut random = fastrand::Rng::with_seed(1);
        let items: Vec<Vec<u8>> = (0..200)
            .map(|length| (0..length % 40).map(|_| random.u8(..)).collect())
            .collect();
        let limit = 1 << 32;
        for width in [1, 2, 3, 2000, 1 << 31, limit - 1, limit, limit + 5] {
            for depth in [1, 6, 7, 8, 14, 15, 100] {
                let mut found: Vec<_> = items.iter().map(|it| (&it[..], (0, Vec::new()))).collect();
                Grid { width, depth }.walk::<u8, _>(&[], &mut found, |band, (print, cells)| {
                    *print = band.fingerprint;
                    cells.extend(band.cells.iter().copied());
                    assert_eq!(band.is_last, cells.len() as u64 == depth);
                });
                for (item, (print, found)) in found {
                    assert_eq!(print, fingerprint(item));
                    let column = |row| u64::from(murmur2::murmur2(item, row as u32)) % width;
                    let cells = (0..depth).map(|row| (row * width + column(row)) as usize);
                    assert_eq!(found, cells.collect::<Vec<_>>());
                }
            }
        }
    }
}
