//! Arithmetic that gives the same bits on every platform: no call into the system's libm.

/// The chance that each event happens at least once in so many trials: `1 - (1 - chance)^trials`.
/// It never forms `1 - chance`, which would lose a tiny chance to rounding.
pub fn at_least_once<const N: usize>(chances: [f64; N], trials: u64) -> [f64; N] {
    let mut sofar = [0.0; N];
    for bit in (0..u64::BITS - trials.leading_zeros()).rev() {
        sofar = sofar.map(|once| once * (2.0 - once));
        if trials >> bit & 1 == 1 {
            sofar = std::array::from_fn(|i| sofar[i] + chances[i] * (1.0 - sofar[i]));
        }
    }
    sofar
}

pub fn power(base: f64, exponent: u32) -> f64 {
    (0..exponent).fold(1.0, |product, _| product * base)
}

/// A binary search of `low..high`, where every number after one that passes must pass too. Gives
/// `high` if none does.
pub fn first_passing(mut low: u64, mut high: u64, passes: impl Fn(u64) -> bool) -> u64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if passes(middle) {
            high = middle
        } else {
            low = middle + 1
        }
    }
    low
}

#[inline(always)]
pub fn high_product(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}
