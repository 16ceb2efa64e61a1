//! The options of `CF.RESERVE` and `CF.INSERT`. Where RedisBloom has an error, the text is its own.

use std::fmt::Display;
use std::ops::RangeInclusive;

use bloomrange_base::{Args, Error, Result, Word, catalog, quoted};

use super::spec::{Kind, Spec};

/// The settings, which decide what a command leaves out.
#[derive(Clone, Copy, Debug)]
pub struct Defaults {
    pub capacity: u64,
    pub expansion: u16,
    pub error_rate: f64,
    pub bucket_size: u8,
    pub max_iterations: u16,
    pub is_classic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A misspelt option is an error.
    Strict,
    /// For RedisBloom's AOF and replication stream, which hold whatever it let pass.
    RedisBloom,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    capacity: Option<u64>,
    expansion: Option<u16>,
    error_rate: Option<f64>,
    bucket_size: Option<u8>,
    max_iterations: Option<u16>,
    says_classic: bool,
    /// `NESTED VERSION 1`, which ends the creations that we replicate.
    pub says_nested: bool,
    pub no_create: bool,
}

impl Options {
    /// An option that only one layout has chooses that layout.
    pub fn spec(&self, defaults: &Defaults) -> Spec {
        let kind = if self.wants_classic() || defaults.is_classic && !self.wants_nested() {
            Kind::Classic {
                bucket_size: self.bucket_size.unwrap_or(defaults.bucket_size),
                max_iterations: self.max_iterations.unwrap_or(defaults.max_iterations),
            }
        } else {
            let (least, greatest) = Spec::ERROR_RATES.into_inner();
            let asked = self.error_rate.unwrap_or(defaults.error_rate);
            Kind::Nested {
                error_rate: asked.clamp(least, greatest),
            }
        };
        Spec {
            capacity: self.capacity.unwrap_or(defaults.capacity),
            expansion: self.expansion.unwrap_or(defaults.expansion),
            kind,
        }
    }

    fn wants_classic(&self) -> bool {
        self.says_classic || self.bucket_size.is_some() || self.max_iterations.is_some()
    }

    fn wants_nested(&self) -> bool {
        self.says_nested || self.error_rate.is_some()
    }

    /// `least` is how the command's error names the least capacity.
    fn check(&self, defaults: &Defaults, dialect: Dialect, least: &str) -> Result {
        if self.wants_classic() && self.wants_nested() {
            return Err(Error::because(
                "ERROR cannot go with CLASSIC, BUCKETSIZE or MAXITERATIONS, \
                 because the classic layout promises no rate",
            ));
        }
        let Some(capacity) = self.capacity else {
            return Ok(());
        };
        // What has already happened is not held to this server's settings.
        let buckets_of_two = 2 * u64::from(self.bucket_size.unwrap_or(defaults.bucket_size));
        let is_replayed = self.says_nested || dialect == Dialect::RedisBloom;
        let lowest = if is_replayed { 1 } else { buckets_of_two };
        let is_nested = matches!(self.spec(defaults).kind, Kind::Nested { .. });
        let greatest = match is_nested {
            true => Spec::MAX_NESTED_CAPACITY,
            false => Spec::MAX_CLASSIC_CAPACITY,
        };
        if (lowest..=greatest).contains(&capacity) {
            return Ok(());
        }
        // A call that RedisBloom would refuse for the same reason gets its words.
        let range = match self.wants_nested() || is_nested && capacity > greatest {
            true => format!("{lowest}, {greatest}"),
            false => format!("{least}, {}", Spec::MAX_CLASSIC_CAPACITY),
        };
        Err(format!("Capacity must be in the range [{range}]").into())
    }
}

/// `capacity [ERROR rate] [EXPANSION e] [BUCKETSIZE b] [MAXITERATIONS m] [CLASSIC]`. Of an option
/// that is given twice, the first counts.
pub fn reserve<T: Word>(
    mut args: Args<T>,
    defaults: &Defaults,
    dialect: Dialect,
) -> Result<Options> {
    const KEYWORDS: [&str; 5] = [
        "MAXITERATIONS",
        "BUCKETSIZE",
        "EXPANSION",
        "ERROR",
        "VERSION",
    ];
    let is_strict = dialect == Dialect::Strict;
    let known = &KEYWORDS[..if is_strict { 5 } else { 3 }];
    let capacity = args.value()?;
    let (mut values, mut unknown, mut says_classic) = ([None; 5], None, !is_strict);
    let mut says_nested = false;
    while let Some(word) = args.next() {
        if is_strict && word.is("CLASSIC") {
            says_classic = true;
            continue;
        }
        if is_strict && word.is("NESTED") {
            says_nested = true;
            continue;
        }
        let value = args.value()?;
        match known.iter().position(|keyword| word.is(keyword)) {
            Some(place) => drop(values[place].get_or_insert(value)),
            None => unknown = unknown.or(Some(word)),
        }
    }
    let [max_iterations, bucket_size, expansion, error_rate, version] = values;
    let options = Options {
        capacity: Some(read_capacity(capacity)?),
        max_iterations: read_number(max_iterations, KEYWORDS[0], Spec::ITERATIONS)?,
        bucket_size: read_number(bucket_size, KEYWORDS[1], Spec::BUCKET_SIZES)?,
        expansion: read_number(expansion, KEYWORDS[2], Spec::EXPANSIONS)?,
        error_rate: error_rate.map(read_rate).transpose()?,
        says_nested,
        says_classic,
        no_create: false,
    };
    version.map(read_version).transpose()?;
    if let Some(word) = unknown.filter(|_| is_strict) {
        let word = quoted(word.as_ref());
        return Err(Error::because(format_args!("unknown option {word}")));
    }
    options.check(defaults, dialect, "2 * BUCKETSIZE")?;
    Ok(options)
}

/// `[CAPACITY c] [ERROR rate] [CLASSIC] [NOCREATE] ITEMS item...`, and its items.
#[inline]
pub fn insert<'a, T: Word>(
    mut args: Args<'a, T>,
    defaults: &Defaults,
    dialect: Dialect,
) -> Result<(Options, &'a [T])> {
    let is_strict = dialect == Dialect::Strict;
    let is = |word: &T, keyword: &str| match is_strict {
        true => word.is(keyword),
        false => word
            .as_ref()
            .get(..1)
            .is_some_and(|first| first.is(&keyword[..1])),
    };
    let mut options = Options::default();
    loop {
        match args.value()? {
            word if is(word, "ITEMS") => break,
            word if is(word, "CAPACITY") => options.capacity = Some(read_capacity(args.value()?)?),
            word if is(word, "NOCREATE") => options.no_create = true,
            word if word.is("ERROR") => options.error_rate = Some(read_rate(args.value()?)?),
            word if word.is("CLASSIC") => options.says_classic = true,
            _ => return Err("Unknown argument received".into()),
        }
    }
    options.check(defaults, dialect, "cf-bucket-size * 2")?;
    match args.rest() {
        [] => Err(Error::Arity),
        items => Ok((options, items)),
    }
}

/// The arguments of `CF.RESERVE` after the key, with which no setting has a say. RedisBloom reads
/// the classic form as we do, and refuses ours for its odd length.
pub fn spell_out(spec: Spec) -> String {
    let layout = match spec.kind {
        Kind::Nested { error_rate } => {
            format!(
                "ERROR {error_rate:e} NESTED VERSION {}",
                catalog::CUCKOO.version
            )
        }
        Kind::Classic {
            bucket_size,
            max_iterations,
        } => format!("BUCKETSIZE {bucket_size} MAXITERATIONS {max_iterations}"),
    };
    format!("{} EXPANSION {} {layout}", spec.capacity, spec.expansion)
}

/// A negative number is out of range, as 0 is.
fn read_capacity(word: &impl Word) -> Result<u64> {
    let capacity = word.integer().ok_or("Bad capacity")?;
    Ok(capacity.try_into().unwrap_or(0))
}

fn read_number<N: TryFrom<i64> + PartialOrd + Display + Clone>(
    word: Option<&impl Word>,
    name: &str,
    range: RangeInclusive<N>,
) -> Result<Option<N>> {
    let Some(word) = word else { return Ok(None) };
    word.integer()
        .ok_or_else(|| format!("Couldn't parse {name}"))?;
    let (low, high) = range.clone().into_inner();
    let out_of_range = || format!("{name}: value must be in the range [{low}, {high}]");
    Ok(Some(word.within(range).ok_or_else(out_of_range)?))
}

fn read_rate(word: &impl Word) -> Result<f64> {
    let rates = *Spec::ERROR_RATES.start()..1.0;
    let rate = word.float().filter(|rate| rates.contains(rate));
    rate.ok_or("ERR ERROR takes a rate from 1e-12 to below 1".into())
}

fn read_version(word: &impl Word) -> Result {
    let version = catalog::CUCKOO.version;
    let is_known = word.within(version..=version).is_some();
    (is_known.then_some(()))
        .ok_or("ERR this version of the nested layout needs a newer bloomrange".into())
}
