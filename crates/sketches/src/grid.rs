//! Rows of cells, in each of which an item has one. Count-min sketches and top-k are both such grids.
//!
//! An item's column in row `r` is its 32-bit MurmurHash2 with seed `r`, modulo the width. Those
//! hashes differ only in their seeds, so one pass over the item computes eight in vector lanes.

use std::array;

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
    /// Where the item stands among those of the walk.
    pub item: usize,
    /// Whether the item has no further rows.
    pub is_last: bool,
    pub fingerprint: u32,
    columns: &'a [u32],
    first_cell: usize,
    width: usize,
}

impl Band<'_> {
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        (self.columns.iter().enumerate())
            .map(|(row, &column)| self.first_cell + row * self.width + column as usize)
    }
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

    /// Visits each item's bands in order. `cells` is only prefetched from, so `visit` may write there.
    #[inline(always)]
    pub(crate) fn walk<'a, Cell>(
        self,
        cells: *const [Cell],
        items: impl Iterator<Item = &'a [u8]>,
        visit: impl FnMut(Band),
    ) {
        walk(self, cells, items, visit);
    }

    #[inline(always)]
    fn band(self, item: usize, row: usize, lanes: &[u32; LANES]) -> Band<'_> {
        let rows_left = self.depth as usize - row;
        Band {
            item,
            is_last: rows_left <= BAND_ROWS,
            fingerprint: lanes[BAND_ROWS],
            columns: &lanes[..rows_left.min(BAND_ROWS)],
            first_cell: row * self.width as usize,
            width: self.width as usize,
        }
    }
}

pub(crate) fn fingerprint(item: &[u8]) -> u32 {
    murmur2::murmur2(item, FINGERPRINT_SEED)
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn walk<'a, Cell>(
    grid: Grid,
    cells: *const [Cell],
    mut items: impl Iterator<Item = &'a [u8]>,
    mut visit: impl FnMut(Band),
) {
    let is_large = cells.len() * size_of::<Cell>() >= PREFETCHED_FROM;
    let modulus = Modulus::new(grid.width);
    let mut ring = [[0; LANES]; AHEAD];
    let (mut hashed, mut hashed_row, mut next) = (0, 0, items.next());
    let (mut visited, mut visited_row, mut visited_item) = (0, 0, 0);
    loop {
        while let Some(item) = next.filter(|_| hashed - visited < AHEAD) {
            let lanes = &mut ring[hashed % AHEAD];
            *lanes = modulus.columns(hashes(item, hashed_row as u32));
            let band = grid.band(0, hashed_row, lanes);
            if is_large {
                (band.cells())
                    .for_each(|cell| prefetch_address(cells.addr() + cell * size_of::<Cell>()));
            }
            hashed += 1;
            hashed_row += BAND_ROWS;
            if band.is_last {
                (hashed_row, next) = (0, items.next());
            }
        }
        if visited == hashed {
            return;
        }
        let band = grid.band(visited_item, visited_row, &ring[visited % AHEAD]);
        visited += 1;
        visited_row += BAND_ROWS;
        if band.is_last {
            (visited_row, visited_item) = (0, visited_item + 1);
        }
        visit(band);
    }
}

/// MurmurHash2 for the rows from `first_row` on, and then for the fingerprint.
#[inline(always)]
fn hashes(item: &[u8], first_row: u32) -> [u32; LANES] {
    const M: u32 = 0x5bd1_e995;
    let mut lanes: [u32; LANES] = array::from_fn(|lane| match lane {
        BAND_ROWS => FINGERPRINT_SEED,
        _ => first_row.wrapping_add(lane as u32),
    });
    lanes = lanes.map(|seed| seed ^ item.len() as u32);
    let (words, rest) = item.as_chunks();
    for &word in words {
        let word = u32::from_le_bytes(word).wrapping_mul(M);
        let word = (word ^ word >> 24).wrapping_mul(M);
        lanes = lanes.map(|hash| hash.wrapping_mul(M) ^ word);
    }
    // Items differ in length, so a branch on the bytes left over would often be mispredicted.
    let tail = match item.last_chunk() {
        Some(&last) => (u64::from(u32::from_le_bytes(last)) >> (32 - 8 * rest.len())) as u32,
        None => (rest.iter().rev()).fold(0, |tail, &byte| tail << 8 | u32::from(byte)),
    };
    let factor = std::hint::select_unpredictable(rest.is_empty(), 1, M);
    lanes.map(|hash| {
        let hash = (hash ^ tail).wrapping_mul(factor);
        let hash = (hash ^ hash >> 13).wrapping_mul(M);
        hash ^ hash >> 15
    })
}

/// Remainders by multiplication, as vectors cannot divide. Zeros leave a hash as it is.
#[derive(Clone, Copy)]
struct Modulus {
    divisors: [u32; LANES],
    reciprocals: [u32; LANES],
}

impl Modulus {
    #[inline(always)]
    fn new(width: u64) -> Self {
        let divisor = u32::try_from(width).unwrap_or(0);
        let in_rows = |number| array::from_fn(|lane| if lane < BAND_ROWS { number } else { 0 });
        Self {
            divisors: in_rows(divisor),
            reciprocals: in_rows(u32::MAX.checked_div(divisor).unwrap_or(0)),
        }
    }

    #[inline(always)]
    fn columns(&self, hashes: [u32; LANES]) -> [u32; LANES] {
        array::from_fn(|lane| {
            let (hash, divisor) = (hashes[lane], self.divisors[lane]);
            // The true quotient, or one less.
            let quotient = ((u64::from(hash) * u64::from(self.reciprocals[lane])) >> 32) as u32;
            let remainder = hash.wrapping_sub(quotient.wrapping_mul(divisor));
            remainder.min(remainder.wrapping_sub(divisor))
        })
    }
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
                let mut found = vec![Vec::new(); items.len()];
                let slices = items.iter().map(Vec::as_slice);
                Grid { width, depth }.walk::<u8>(&[], slices, |band| {
                    found[band.item].extend(band.cells());
                    assert_eq!(band.is_last, found[band.item].len() as u64 == depth);
                    assert_eq!(band.fingerprint, fingerprint(&items[band.item]));
                });
                for (item, found) in items.iter().zip(found) {
                    let column = |row| u64::from(murmur2::murmur2(item, row as u32)) % width;
                    let cells = (0..depth).map(|row| (row * width + column(row)) as usize);
                    assert_eq!(found, cells.collect::<Vec<_>>());
                }
            }
        }
    }
}
