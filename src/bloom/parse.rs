//! The options of `BF.RESERVE` and `BF.INSERT`. The error texts are RedisBloom's.

use bloomrange_bloom::{FORMAT_VERSION, Kind, Span, Spec};

use crate::args::Word;
use crate::error::{Error, Result, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Strict,
    /// For commands that a RedisBloom primary or AOF has already run. It ignores unknown words in
    /// `BF.RESERVE`, and knows the options of `BF.INSERT` by their first letters.
    RedisBloom,
}

/// What a command says about the filter to create.
#[derive(Debug, Default, PartialEq)]
pub struct Wishes {
    error_rate: Option<f64>,
    capacity: Option<u64>,
    expansion: Option<u32>,
    nonscaling: bool,
    window_seconds: Option<u32>,
    slices: Option<u32>,
    /// `Blocked` or `Classic`.
    pub layout: Option<Kind>,
}

#[derive(Debug, Default, PartialEq)]
pub struct AddOptions {
    pub wishes: Wishes,
    pub no_create: bool,
    pub at: Option<u64>,
}

impl Wishes {
    pub fn spec(&self, defaults: Spec) -> Spec {
        let expansion = self.expansion.unwrap_or(defaults.expansion);
        let chain = Spec {
            error_rate: self.error_rate.unwrap_or(defaults.error_rate),
            capacity: self.capacity.unwrap_or(defaults.capacity),
            expansion,
            scaling: !self.nonscaling && expansion > 0,
            kind: self.layout.unwrap_or(defaults.kind),
        };
        let Some(seconds) = self.window_seconds else {
            return chain;
        };
        let span = Span {
            seconds,
            slices: self.slices.unwrap_or(Span::DEFAULT_SLICES),
        };
        // A window must be able to grow, whatever the default for other filters.
        let expansion = if expansion == 0 { 2 } else { expansion };
        Spec {
            expansion,
            scaling: true,
            kind: Kind::Window(span),
            ..chain
        }
    }

    /// Other wishes only shape a new filter, but a wrong window would forget at the wrong time.
    pub fn check_window(&self, existing: Option<Span>) -> Result {
        let Some(seconds) = self.window_seconds else {
            return Ok(());
        };
        match existing {
            None => Err("ERR the filter exists and has no window".into()),
            Some(span)
                if span
                    == Span {
                        seconds,
                        slices: self.slices.unwrap_or(span.slices),
                    } =>
            {
                Ok(())
            }
            Some(Span { seconds, slices }) => {
                Err(format!("ERR the filter exists with WINDOW {seconds} SLICES {slices}").into())
            }
        }
    }

    /// Reads `WINDOW` or `SLICES`, and returns whether the word was one of them.
    fn read_window<'a, T: Word + 'a>(
        &mut self,
        word: &T,
        rest: &mut impl Iterator<Item = &'a T>,
    ) -> Result<bool> {
        if word.is("WINDOW") {
            let seconds = rest.next().and_then(|seconds| seconds.within(1..=u32::MAX));
            self.window_seconds =
                Some(seconds.ok_or("ERR WINDOW takes seconds in the range [1, 4294967295]")?);
        } else if word.is("SLICES") {
            let slices = rest
                .next()
                .and_then(|slices| slices.within(1..=Span::MAX_SLICES));
            self.slices = Some(slices.ok_or("ERR SLICES takes a number in the range [1, 256]")?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn checked(self) -> Result<Self> {
        match self.window_seconds {
            None if self.slices.is_some() => Err("ERR SLICES needs WINDOW".into()),
            Some(_) if self.nonscaling || self.expansion == Some(0) => {
                Err("ERR a window cannot be NONSCALING".into())
            }
            Some(_) if self.layout == Some(Kind::Classic) => {
                Err("ERR a window cannot be CLASSIC".into())
            }
            _ => Ok(self),
        }
    }
}

fn is_rate(rate: &f64) -> bool {
    *rate > 0.0 && *rate < 1.0
}

/// The arguments of `BF.RESERVE` after the key.
pub fn reserve<T: Word>(args: &[T], dialect: Dialect) -> Result<Wishes> {
    let [rate, capacity, options @ ..] = args else {
        return Err(Error::Arity);
    };
    let rate = Some(rate.float().ok_or("ERR bad error rate")?).filter(is_rate);
    let rate = rate.ok_or("ERR error rate must be in the range (0.000000, 1.000000)")?;
    capacity.integer().ok_or("ERR bad capacity")?;
    let capacity = capacity.within(1..=Spec::MAX_CAPACITY);
    let capacity = capacity.ok_or("ERR capacity must be in the range [1, 1099511627776]")?;

    let mut wishes = Wishes {
        error_rate: Some(rate),
        capacity: Some(capacity),
        ..Wishes::default()
    };
    let mut options = options.iter();
    while let Some(word) = options.next() {
        if word.is("NONSCALING") {
            wishes.nonscaling = true;
        } else if word.is("EXPANSION") && (dialect == Dialect::Strict || wishes.expansion.is_none())
        {
            let expansion = options.next().ok_or("ERR no expansion")?;
            expansion.integer().ok_or("ERR bad expansion")?;
            let expansion = expansion.within(0..=Spec::MAX_EXPANSION);
            wishes.expansion =
                Some(expansion.ok_or("ERR expansion must be in the range [0, 32768]")?);
        } else if dialect == Dialect::RedisBloom {
            continue;
        } else if word.is("CLASSIC") {
            wishes.layout = Some(Kind::Classic);
        } else if word.is("BLOCKED") {
            let version = options
                .next()
                .and_then(|version| version.within(1..=FORMAT_VERSION));
            version.ok_or_else(|| {
                format!("ERR BLOCKED takes a format version, at most {FORMAT_VERSION}")
            })?;
            wishes.layout = Some(Kind::Blocked);
        } else if !wishes.read_window(word, &mut options)? {
            return Err(format!("ERR unknown option {}", quoted(word.as_ref())).into());
        }
    }
    if wishes.nonscaling && wishes.expansion.is_some_and(|expansion| expansion > 0) {
        return Err("Nonscaling filters cannot expand".into());
    }
    wishes.checked()
}

/// The arguments of `BF.INSERT` after the key: its options, and at least one item.
pub fn insert<T: Word>(args: &[T], dialect: Dialect) -> Result<(AddOptions, &[T])> {
    if args.len() < 2 {
        return Err(Error::Arity);
    }
    let (mut options, mut args) = (AddOptions::default(), args.iter());
    let wishes = &mut options.wishes;
    loop {
        let word = args.next().ok_or(Error::Arity)?;
        let keyword = match dialect {
            Dialect::Strict => word.as_ref(),
            Dialect::RedisBloom => guess_keyword(word.as_ref()),
        };
        let mut value = || args.next().ok_or(Error::Arity);
        if keyword.is("ITEMS") {
            break;
        } else if keyword.is("NOCREATE") {
            options.no_create = true;
        } else if keyword.is("NONSCALING") {
            wishes.nonscaling = true;
        } else if keyword.is("ERROR") {
            wishes.error_rate = Some(value()?.float().filter(is_rate).ok_or("Bad error rate")?);
        } else if keyword.is("CAPACITY") {
            wishes.capacity = Some(
                value()?
                    .within(1..=Spec::MAX_CAPACITY)
                    .ok_or("Bad capacity")?,
            );
        } else if keyword.is("EXPANSION") {
            wishes.expansion = Some(
                value()?
                    .within(0..=Spec::MAX_EXPANSION)
                    .ok_or("Bad expansion")?,
            );
        } else if keyword.is("AT") {
            options.at = Some(time(value()?)?);
        } else if !wishes.read_window(word, &mut args)? {
            return Err("Unknown argument received".into());
        }
    }
    match args.as_slice() {
        [] => Err(Error::Arity),
        items => Ok((
            AddOptions {
                wishes: options.wishes.checked()?,
                ..options
            },
            items,
        )),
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
