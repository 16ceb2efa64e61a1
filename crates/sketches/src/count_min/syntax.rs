//! The arguments of `CMS.*`, with RedisBloom's errors in its order.

use bloomrange_base::{Error, Result, Word};

use crate::grid::Grid;
use crate::numbers::{Batch, integer};

const INVALID_SIZE: &str = "CMS: invalid init arguments";

/// `width depth`
pub fn dimensions(width: &impl Word, depth: &impl Word) -> Result<Grid> {
    let width = width.within(1..=u64::MAX).ok_or("CMS: invalid width")?;
    let depth = depth.within(1..=u64::MAX).ok_or("CMS: invalid depth")?;
    grid(width, depth)
}

/// `error probability`
pub fn bounds(error: &impl Word, probability: &impl Word) -> Result<Grid> {
    let is_fraction = |number: &f64| *number > 0.0 && *number < 1.0;
    let error = error.float().filter(is_fraction);
    let error = error.ok_or("CMS: invalid overestimation value")?;
    let probability = probability.float().filter(is_fraction);
    let probability = probability.ok_or("CMS: invalid prob value")?;
    // RedisBloom's depth comes from 32-bit floats, in which a probability may round to 1.
    let depth = (libm::log10f(probability as f32) / libm::log10f(0.5)).ceil();
    grid((2.0 / error).ceil() as u64, (depth as u64).max(1))
}

fn grid(width: u64, depth: u64) -> Result<Grid> {
    i64::try_from(width.saturating_mul(depth)).or(Err(INVALID_SIZE))?;
    Ok(Grid { width, depth })
}

/// `item amount [item amount]...`
#[inline]
pub fn increments<'a>(
    pairs: &'a [[impl Word; 2]],
    increments: &mut Batch<(&'a [u8], u64)>,
) -> Result {
    increments.reserve(pairs.len());
    for [item, amount] in pairs {
        let amount = integer(amount.as_ref()).ok_or("CMS: Cannot parse number")?;
        let amount = u64::try_from(amount).or(Err("CMS: Number cannot be negative"))?;
        increments.push((item.as_ref(), amount));
    }
    Ok(())
}

/// `numkeys source... [WEIGHTS weight...]`
pub struct Merge<'a, W> {
    pub sources: &'a [W],
    weights: &'a [W],
}

impl<'a, W: Word> Merge<'a, W> {
    pub fn parse(words: &'a [W]) -> Result<Self> {
        let (count, words) = words.split_first().ok_or(Error::Arity)?;
        let count = count.integer().ok_or("CMS: invalid numkeys")?;
        let count = usize::try_from(count).ok().filter(|&count| count > 0);
        let count = count.ok_or("CMS: Number of keys must be positive")?;
        // The keyword is known by its place, so a source may have that name.
        match words.split_at_checked(count) {
            Some((sources, weights @ [])) => Ok(Self { sources, weights }),
            Some((sources, [keyword, weights @ ..]))
                if keyword.is("WEIGHTS") && weights.len() == count =>
            {
                Ok(Self { sources, weights })
            }
            _ if words.iter().any(|word| word.is("WEIGHTS")) => {
                Err("CMS: wrong number of keys/weights".into())
            }
            _ => Err("CMS: wrong number of keys".into()),
        }
    }

    pub fn weight(&self, source: usize) -> Result<i64> {
        let weight = self.weights.get(source).map_or(Some(1), Word::integer);
        Ok(weight.ok_or("CMS: invalid weight value")?)
    }
}
