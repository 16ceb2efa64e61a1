//! Numbers in LEB128, and byte strings after their length.

#[inline]
pub fn put(out: &mut Vec<u8>, number: impl Into<u128>) {
    let mut number = number.into();
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// `None` if the input ends, or the number does not fit a `T`.
#[inline(always)]
pub fn take<T: TryFrom<u128>>(input: &mut &[u8]) -> Option<T> {
    let number = match **input {
        [low @ ..0x80, ref rest @ ..] => {
            *input = rest;
            low.into()
        }
        [low, high @ ..0x80, ref rest @ ..] => {
            *input = rest;
            u128::from(low & 0x7f) | u128::from(high) << 7
        }
        _ => take_long(input)?,
    };
    number.try_into().ok()
}

fn take_long(input: &mut &[u8]) -> Option<u128> {
    let mut number = 0;
    for shift in (0..u128::BITS).step_by(7) {
        let byte = *input.split_off_first()?;
        number |= shifted(u128::from(byte & 0x7f), shift)?;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[inline]
pub fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = take::<usize>(input)?;
    input.split_off(..len)
}

/// `number << shift`, unless bits would be lost.
#[inline]
pub fn shifted(number: u128, shift: u32) -> Option<u128> {
    number
        .checked_shl(shift)
        .filter(|result| result >> shift == number)
}
