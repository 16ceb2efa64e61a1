//! The options of `BF.INSERT` and of the bulk calls.

use bloomrange_base::{Args, Error, Result, Word};

use super::create::{CreateOptions, Dialect, is_rate};
use super::payload::Payload;
use crate::spec::Spec;

#[derive(Debug, Default, PartialEq)]
pub struct AddOptions {
    pub create: CreateOptions,
    pub no_create: bool,
    /// Unix milliseconds.
    pub at: Option<u64>,
}

/// The arguments of `BF.INSERT`: its options, and at least one item.
pub fn insert<T: Word>(mut args: Args<'_, T>, dialect: Dialect) -> Result<(AddOptions, &[T])> {
    let (mut create, mut no_create, mut at) = (CreateOptions::default(), false, None);
    loop {
        let word = args.value()?;
        let keyword = match dialect {
            Dialect::Strict => word.as_ref(),
            Dialect::RedisBloom => guess_keyword(word.as_ref()),
        };
        if keyword.is("ITEMS") {
            break;
        } else if keyword.is("NOCREATE") {
            no_create = true;
        } else if keyword.is("NONSCALING") {
            create.nonscaling = true;
        } else if keyword.is("ERROR") {
            let rate = args.value()?.float().filter(is_rate);
            create.error_rate = Some(rate.ok_or("Bad error rate")?);
        } else if keyword.is("CAPACITY") {
            let capacity = args.value()?.within(1..=Spec::MAX_CAPACITY);
            create.capacity = Some(capacity.ok_or("Bad capacity")?);
        } else if keyword.is("EXPANSION") {
            let expansion = args.value()?.within(0..=Spec::MAX_EXPANSION);
            create.expansion = Some(expansion.ok_or("Bad expansion")?);
        } else if keyword.is("AT") {
            at = Some(time(args.value()?)?);
        } else if !create.read_lifetime(word, &mut args)? {
            return Err("Unknown argument received".into());
        }
    }
    if args.rest().is_empty() {
        return Err(Error::Arity);
    }
    let create = create.checked()?;
    Ok((
        AddOptions {
            create,
            no_create,
            at,
        },
        args.rest(),
    ))
}

/// `[NOCREATE] [TEXT] [AT unix-ms] {LINES | WIDTH n} payload`, with the options in any order.
pub struct Bulk<'a, T> {
    pub options: AddOptions,
    /// Whether the reply has a character for each item, and not a bit.
    pub is_text: bool,
    /// `LINES`, or `WIDTH` and its number.
    pub framing: &'a [T],
    pub payload_arg: &'a [T],
    pub payload: Payload<'a>,
}

impl<'a, T: Word> Bulk<'a, T> {
    pub fn parse(mut args: Args<'a, T>) -> Result<Self> {
        let (mut options, mut is_text) = (AddOptions::default(), false);
        loop {
            if args.keyword("NOCREATE") {
                options.no_create = true;
            } else if args.keyword("TEXT") {
                is_text = true;
            } else if args.keyword("AT") {
                options.at = Some(time(args.value()?)?);
            } else {
                break;
            }
        }
        let payload = Payload::parse(args.rest())?;
        let (framing, payload_arg) = args.rest().split_at(args.rest().len() - 1);
        Ok(Self {
            options,
            is_text,
            framing,
            payload_arg,
            payload,
        })
    }
}

pub fn time(word: &impl Word) -> Result<u64> {
    word.within(0..=u64::MAX)
        .ok_or("ERR AT takes a Unix time in milliseconds".into())
}

fn guess_keyword(word: &[u8]) -> &'static [u8] {
    match *word.to_ascii_uppercase() {
        [b'I', ..] => b"ITEMS",
        [b'C', ..] => b"CAPACITY",
        [b'E', b'R', ..] => b"ERROR",
        [b'E', ..] => b"EXPANSION",
        [b'N', _, b'C', ..] => b"NOCREATE",
        [b'N', ..] => b"NONSCALING",
        _ => b"",
    }
}
