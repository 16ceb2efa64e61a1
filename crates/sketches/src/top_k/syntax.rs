//! The arguments of `TOPK.*`, with RedisBloom's errors in its order.

use bloomrange_base::{Error, Limit, Result, Word};

use super::decay::Decay;
use super::sketch::Shape;
use crate::grid::Grid;
use crate::numbers::{Batch, integer};

/// RedisBloom's text, spaces and all.
pub const INVALID_AMOUNT: &str = "TopK: increment must be an integer greater or equal to 0                            and smaller or equal to 100,000";

pub const DEFAULT_DECAY: &str = "0.9";
/// What RedisBloom takes for any `k`.
const SMALL_GRID: Grid = Grid { width: 8, depth: 7 };
/// Clients' own tests expect `SMALL_GRID` up to here.
const SMALL_K: u32 = 5;

/// `k [width depth decay]`
pub fn shape(k: &impl Word, sizes: Option<&[impl Word; 3]>, limit: &impl Limit) -> Result<Shape> {
    let k = k.within(1..=u32::MAX).ok_or("TopK: invalid k")?;
    let Some([width, depth, base]) = sizes else {
        // We replicate all four numbers, so a replayed command without them is RedisBloom's.
        let is_small = k <= SMALL_K || !limit.binds();
        return Ok(Shape {
            k,
            grid: if is_small { SMALL_GRID } else { grid_for(k) },
            decay: decay(&DEFAULT_DECAY)?,
        });
    };
    let range = 1..=u32::MAX.into();
    let width = width.within(range.clone()).ok_or("TopK: invalid width")?;
    let depth = depth.within(range).ok_or("TopK: invalid depth")?;
    Ok(Shape {
        k,
        grid: Grid { width, depth },
        decay: decay(base)?,
    })
}

fn decay(word: &impl Word) -> Result<f64> {
    let decay = word.float().filter(|&decay| Decay::is_valid(decay));
    Ok(decay.ok_or("TopK: invalid decay value. must be '<= 1' & '> 0'")?)
}

/// Enough to list 95% of the true top `k` of a Zipf stream.
fn grid_for(k: u32) -> Grid {
    Grid {
        width: (8 * u64::from(k)).clamp(256, u32::MAX.into()),
        depth: 5,
    }
}

/// `item amount [item amount]...`, up to the first amount that is invalid.
#[inline]
pub fn increments<'a>(pairs: &'a [[impl Word; 2]], increments: &mut Batch<(&'a [u8], u32)>) {
    increments.extend(pairs.iter().map_while(|[item, amount]| {
        let amount = integer(amount.as_ref()).filter(|amount| (0..=100_000).contains(amount))?;
        Some((item.as_ref(), amount as u32))
    }));
}

/// `[WITHCOUNT]`, or any start of that word.
pub fn with_count(words: &[impl Word]) -> Result<bool> {
    let abbreviates = |word: &[u8]| "WITHCOUNT".get(..word.len()).is_some_and(|it| word.is(it));
    match words {
        [] => Ok(false),
        [word] if abbreviates(word.as_ref()) => Ok(true),
        [_] => Err("WITHCOUNT keyword expected".into()),
        _ => Err(Error::Arity),
    }
}
