//! The parts of the commands that look addresses up.

use bloomrange_base::{Args, Error, Result, Word};
use smallvec::SmallVec;

use super::words::unknown_option;
use crate::address::Address;
use crate::bulk::Framing;
use crate::limits::MAX_FIELDS;
use crate::parse::Spelling;
use crate::parse_error::ParseError;

/// `[FIELDS field ...]`, which ends a command. No names ask for whole records.
#[inline(always)]
pub fn fields<T: Word>(mut args: Args<'_, T>) -> Result<&[T]> {
    match (args.next(), args.rest()) {
        (Some(option), _) if !option.is("FIELDS") => Err(unknown_option(option, "FIELDS")),
        (Some(_), []) => Err("ERR FIELDS takes at least one field".into()),
        (_, names) if names.len() > MAX_FIELDS => {
            Err(format!("ERR FIELDS takes at most {MAX_FIELDS} fields").into())
        }
        (_, names) => Ok(names),
    }
}

/// `numkeys key [key ...]`
#[inline]
pub fn keys<'a, T: Word>(args: &mut Args<'a, T>) -> Result<&'a [T]> {
    let count = args.value()?.within(1..=usize::MAX);
    let keys = args.counted(count.ok_or("ERR numkeys must be a positive integer")?);
    keys.ok_or("ERR numkeys is greater than the number of keys".into())
}

/// `LINES | WIDTH 4 | WIDTH 16`
pub fn framing(args: &mut Args<impl Word>) -> Result<Framing> {
    match args.value()? {
        option if option.is("LINES") => Ok(Framing::Lines),
        option if option.is("WIDTH") => match args.value()?.integer() {
            Some(4) => Ok(Framing::Width4),
            Some(16) => Ok(Framing::Width16),
            _ => Err("ERR WIDTH must be 4 for IPv4 addresses, or 16 for IPv6".into()),
        },
        option => Err(unknown_option(option, "LINES or WIDTH")),
    }
}

/// `address [address ...]`, up to `FIELDS`.
pub struct Addresses<'a, T> {
    pub valid: SmallVec<[Address; 4]>,
    /// Each word that is no address, after how many valid ones it came, and its fault.
    pub invalid: Vec<(&'a T, usize, ParseError)>,
}

impl<'a, T: Word> Addresses<'a, T> {
    #[inline]
    pub fn parse(args: &mut Args<'a, T>) -> Result<Self> {
        let (mut valid, mut invalid) = (SmallVec::with_capacity(args.rest().len()), Vec::new());
        for word in args.rest() {
            match Address::parse(word.as_ref(), Spelling::Lookup) {
                Ok(address) => valid.push(address),
                Err(_) if word.is("FIELDS") => break,
                Err(cause) => invalid.push((word, valid.len(), cause)),
            }
        }
        match args.counted(valid.len() + invalid.len()) {
            Some([_, ..]) => Ok(Self { valid, invalid }),
            _ => Err(Error::Arity),
        }
    }
}
