//! Reading a command's numbers. The usual spellings take a short cut, and the rest go to [`Word`].

use bloomrange_base::Word;

/// Something for each item of a command. A usual batch needs no allocation. It is too large to
/// return cheaply, so it is filled in place.
pub type Batch<T> = smallvec::SmallVec<[T; 128]>;

#[inline(always)]
pub fn integer(text: &[u8]) -> Option<i64> {
    match *text {
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        _ => text.integer(),
    }
}

#[inline(always)]
pub fn float(text: &[u8]) -> Option<f64> {
    short_decimal(text).or_else(|| any_float(text))
}

fn any_float(text: &[u8]) -> Option<f64> {
    let number = fast_float2::parse(text).ok();
    (number.filter(|number: &f64| number.is_normal())).or_else(|| text.float())
}

/// Up to 8 digits or points, of which at most one is a point. It works on all the bytes at once,
/// as a loop would mispredict where the point and the end are.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<f64> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let length = text.len();
    let bytes = match (text.first_chunk(), text.last_chunk()) {
        _ if length > 8 => return None,
        (Some(&start), Some(&end)) => {
            u64::from(u32::from_le_bytes(start))
                | u64::from(u32::from_le_bytes(end)) << (8 * (length - 4))
        }
        _ if length == 0 || text == b"." => return None,
        _ => {
            let placed = |at: usize| u64::from(text[at]) << (8 * at);
            placed(0) | placed(length / 2) | placed(length - 1)
        }
    };
    // Each byte becomes its digit, and the last moves to the top, with zeros before the first.
    let digits = (bytes ^ (EACH_BYTE * 0x30)) << (8 * (8 - length));
    let others = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let point = others >> 7;
    if others & others.wrapping_sub(1) != 0 || digits & (point * 0xff) != point * (0x30 ^ 0x2e) {
        return None;
    }
    // The digits before the point move up into its place.
    let before = point.saturating_sub(1);
    let digits = (digits & before) << 8 | digits & !(before | (point * 0xff));
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let whole = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    // Both numbers are exact, so their quotient is rounded correctly.
    Some(f64::from(whole) / POWERS_OF_TEN[others.leading_zeros() as usize / 8 % 8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_read_what_the_server_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet =
            b"01234567890123456789012345678901234567890000.....-+eEx inf/:\0\xb0\xae\xff";
        for _ in 0..500_000 {
            let length = random.usize(..12) + random.usize(..12) * usize::from(random.u8(..) < 20);
            let text: Vec<u8> = (0..length)
                .map(|_| *random.choice(alphabet).unwrap())
                .collect();
            let shown = text.escape_ascii();
            assert_eq!(float(&text), text.float(), "{shown}");
            assert_eq!(integer(&text), text.integer(), "{shown}");
        }
    }
}
