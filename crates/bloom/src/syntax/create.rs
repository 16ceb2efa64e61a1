//! What a command says about the filter to create, and `BF.RESERVE`, which says only that.

use bloomrange_base::{Args, Result, Word, quoted};

use crate::spec::{FORMAT_VERSION, Kind, Span, Spec};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Strict,
    /// For commands that a RedisBloom primary or AOF has already run. It ignores unknown words in
    /// `BF.RESERVE`, and knows the options of `BF.INSERT` by their first letters.
    RedisBloom,
}

#[derive(Debug, Default, PartialEq)]
pub struct CreateOptions {
    pub(super) error_rate: Option<f64>,
    pub capacity: Option<u64>,
    pub(super) expansion: Option<u32>,
    pub(super) nonscaling: bool,
    window_seconds: Option<u32>,
    slices: Option<u32>,
    /// `Blocked` or `Classic`.
    pub layout: Option<Kind>,
    /// The TTL of the new key.
    pub ttl_seconds: Option<u32>,
}

impl CreateOptions {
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

    /// Other options only shape a new filter, but a wrong window would forget at the wrong time.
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

    /// Reads `WINDOW`, `SLICES` or `EX`, and returns whether the word was one of them.
    pub(super) fn read_lifetime<T: Word>(&mut self, word: &T, rest: &mut Args<T>) -> Result<bool> {
        if word.is("WINDOW") {
            let seconds = rest.next().and_then(|seconds| seconds.within(1..=u32::MAX));
            self.window_seconds =
                Some(seconds.ok_or("ERR WINDOW takes seconds in the range [1, 4294967295]")?);
        } else if word.is("SLICES") {
            let slices = rest
                .next()
                .and_then(|slices| slices.within(1..=Span::MAX_SLICES));
            self.slices = Some(slices.ok_or("ERR SLICES takes a number in the range [1, 256]")?);
        } else if word.is("EX") {
            let seconds = rest.next().and_then(|seconds| seconds.within(1..=u32::MAX));
            self.ttl_seconds =
                Some(seconds.ok_or("ERR EX takes seconds in the range [1, 4294967295]")?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn checked(self) -> Result<Self> {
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

pub(super) fn is_rate(rate: &f64) -> bool {
    *rate > 0.0 && *rate < 1.0
}

/// The arguments of `BF.RESERVE` after the key.
pub fn reserve<T: Word>(mut args: Args<T>, dialect: Dialect) -> Result<CreateOptions> {
    let [rate, capacity] = args.required();
    let rate = Some(rate.float().ok_or("ERR bad error rate")?).filter(is_rate);
    let rate = rate.ok_or("ERR error rate must be in the range (0.000000, 1.000000)")?;
    capacity.integer().ok_or("ERR bad capacity")?;
    let capacity = capacity.within(1..=Spec::MAX_CAPACITY);
    let capacity = capacity.ok_or("ERR capacity must be in the range [1, 1099511627776]")?;

    let mut options = CreateOptions {
        error_rate: Some(rate),
        capacity: Some(capacity),
        ..CreateOptions::default()
    };
    while let Some(word) = args.next() {
        if word.is("NONSCALING") {
            options.nonscaling = true;
        } else if word.is("EXPANSION")
            && (dialect == Dialect::Strict || options.expansion.is_none())
        {
            let expansion = args.next().ok_or("ERR no expansion")?;
            expansion.integer().ok_or("ERR bad expansion")?;
            let expansion = expansion.within(0..=Spec::MAX_EXPANSION);
            options.expansion =
                Some(expansion.ok_or("ERR expansion must be in the range [0, 32768]")?);
        } else if dialect == Dialect::RedisBloom {
            continue;
        } else if word.is("CLASSIC") {
            options.layout = Some(Kind::Classic);
        } else if word.is("BLOCKED") {
            let version = args
                .next()
                .and_then(|version| version.within(1..=FORMAT_VERSION));
            version.ok_or_else(|| {
                format!("ERR BLOCKED takes a format version, at most {FORMAT_VERSION}")
            })?;
            options.layout = Some(Kind::Blocked);
        } else if !options.read_lifetime(word, &mut args)? {
            return Err(format!("ERR unknown option {}", quoted(word.as_ref())).into());
        }
    }
    if options.nonscaling && options.expansion.is_some_and(|expansion| expansion > 0) {
        return Err("Nonscaling filters cannot expand".into());
    }
    options.checked()
}
