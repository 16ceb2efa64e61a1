//! The arguments of `TDIGEST.*`, with RedisBloom's errors in its order.

use bloomrange_base::{Error, Result, Word};

use crate::numbers::{self, Batch};

pub const MISSING: &str = "ERR T-Digest: key does not exist";

const DEFAULT_COMPRESSION: u64 = 100;

#[cold]
fn refusal(cause: &str) -> Error {
    Error::because(format_args!("T-Digest: {cause}"))
}

#[inline(always)]
fn float(word: &impl Word, cause: &str) -> Result<f64> {
    numbers::float(word.as_ref()).ok_or_else(|| refusal(cause))
}

#[inline]
fn require(holds: bool, cause: &str) -> Result {
    if holds { Ok(()) } else { Err(refusal(cause)) }
}

/// Reads every word before any is acted on.
#[inline]
pub fn each<W, N>(words: &[W], read: impl Fn(&W) -> Result<N>, numbers: &mut Batch<N>) -> Result {
    let mut outcome = Ok(());
    numbers.extend(
        words
            .iter()
            .map_while(|word| read(word).map_err(|error| outcome = Err(error)).ok()),
    );
    outcome
}

/// A value to add. -0 is taken as 0.
#[inline(always)]
pub fn value(word: &impl Word) -> Result<f64> {
    let value = float(word, "error parsing val parameter")?;
    require(
        value.is_finite(),
        "val parameter needs to be a finite number",
    )?;
    Ok(value + 0.0)
}

pub fn quantile(word: &impl Word) -> Result<f64> {
    let quantile = float(word, "error parsing quantile")?;
    require(
        (0.0..=1.0).contains(&quantile),
        "quantile should be in [0,1]",
    )?;
    Ok(quantile)
}

pub fn cdf_value(word: &impl Word) -> Result<f64> {
    float(word, "error parsing cdf")
}

pub fn ranked_value(word: &impl Word) -> Result<f64> {
    float(word, "error parsing value")
}

pub fn rank(word: &impl Word) -> Result<u64> {
    let rank = word
        .integer()
        .ok_or_else(|| refusal("error parsing rank"))?;
    require(rank >= 0, "rank needs to be non negative")?;
    Ok(rank as u64)
}

/// `low high`
pub fn cuts(low: &impl Word, high: &impl Word) -> Result<(f64, f64)> {
    let low = float(low, "error parsing low_cut_percentile")?;
    let high = float(high, "error parsing high_cut_percentile")?;
    require(
        [low, high].iter().all(|cut| (0.0..=1.0).contains(cut)),
        "low_cut_percentile and high_cut_percentile should be in [0,1]",
    )?;
    require(
        low < high,
        "low_cut_percentile should be lower than high_cut_percentile",
    )?;
    Ok((low, high))
}

/// `[COMPRESSION compression]`
pub fn creation(option: Option<&[impl Word; 2]>) -> Result<u64> {
    let Some([keyword, number]) = option else {
        return Ok(DEFAULT_COMPRESSION);
    };
    require(keyword.is("COMPRESSION"), "wrong keyword")?;
    compression(number)
}

fn compression(word: &impl Word) -> Result<u64> {
    let number = word.integer();
    let number = number.ok_or_else(|| refusal("error parsing compression parameter"))?;
    require(
        number > 0,
        "compression parameter needs to be a positive integer",
    )?;
    Ok(number as u64)
}

/// `numkeys source... [COMPRESSION compression] [OVERRIDE]`
pub struct Merge<'a, W> {
    pub sources: &'a [W],
    pub compression: Option<u64>,
    /// Whether what the target holds is left out.
    pub overrides: bool,
}

impl<'a, W: Word> Merge<'a, W> {
    pub fn parse(words: &'a [W]) -> Result<Self> {
        let (count, words) = words.split_first().ok_or(Error::Arity)?;
        let count = count
            .integer()
            .ok_or_else(|| refusal("error parsing numkeys"))?;
        require(count > 0, "numkeys needs to be a positive integer")?;
        let (sources, options) = words.split_at_checked(count as usize).ok_or(Error::Arity)?;
        let compression = (options.iter().position(|word| word.is("COMPRESSION")))
            .map(|keyword| compression(options.get(keyword + 1).ok_or(Error::Arity)?))
            .transpose()?;
        let overrides = options.iter().any(|word| word.is("OVERRIDE"));
        require(
            options.is_empty() || overrides || compression.is_some(),
            "wrong keyword",
        )?;
        Ok(Self {
            sources,
            compression,
            overrides,
        })
    }
}
