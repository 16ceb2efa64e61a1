//! The settings, from `loadmodule` arguments and from `CONFIG`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use bloomrange_bloom::{Kind, Spec};

use crate::args::Word;
use crate::error::{Result, quoted};
use crate::host::{Arg, Loader, Setting, machine_memory};

static ERROR_RATE: AtomicU64 = AtomicU64::new(0.01_f64.to_bits());
static INITIAL_SIZE: AtomicU64 = AtomicU64::new(100);
static EXPANSION: AtomicU32 = AtomicU32::new(2);
static CLASSIC: AtomicBool = AtomicBool::new(false);
static MAX_BYTES: AtomicU64 = AtomicU64::new(0);
static BLOOM_COMMANDS: AtomicBool = AtomicBool::new(true);

/// For filters created without `BF.RESERVE`.
pub fn default_spec() -> Spec {
    let expansion = EXPANSION.load(Relaxed);
    Spec {
        error_rate: f64::from_bits(ERROR_RATE.load(Relaxed)),
        capacity: INITIAL_SIZE.load(Relaxed),
        expansion,
        scaling: expansion > 0,
        kind: if CLASSIC.load(Relaxed) {
            Kind::Classic
        } else {
            Kind::Blocked
        },
    }
}

pub fn max_bytes() -> u64 {
    MAX_BYTES.load(Relaxed)
}

pub fn bloom_commands() -> bool {
    BLOOM_COMMANDS.load(Relaxed)
}

const COMMANDS_SETTING: &[Setting] = &[Setting {
    name: c"bf-commands",
    load_only: true,
    takes: "yes or no",
    get: || if bloom_commands() { "yes" } else { "no" }.into(),
    set: |text| either(text, "yes", "no").map(|yes| BLOOM_COMMANDS.store(yes, Relaxed)),
}];

const FILTER_SETTINGS: &[Setting] = &[
    Setting {
        name: c"bf-error-rate",
        load_only: false,
        takes: "a number from 1e-24 to below 1",
        get: || default_spec().error_rate.to_string(),
        set: |text| {
            let rate = text
                .float()
                .filter(|rate| (Spec::MIN_ERROR_RATE..1.0).contains(rate));
            rate.map(|rate| ERROR_RATE.store(rate.min(Spec::MAX_ERROR_RATE).to_bits(), Relaxed))
        },
    },
    Setting {
        name: c"bf-initial-size",
        load_only: false,
        takes: "a whole number from 1 to 1099511627776",
        get: || default_spec().capacity.to_string(),
        set: |text| {
            text.within(1..=Spec::MAX_CAPACITY)
                .map(|size| INITIAL_SIZE.store(size, Relaxed))
        },
    },
    Setting {
        name: c"bf-expansion-factor",
        load_only: false,
        takes: "a whole number from 0 to 32768",
        get: || default_spec().expansion.to_string(),
        set: |text| {
            text.within(0..=Spec::MAX_EXPANSION)
                .map(|factor| EXPANSION.store(factor, Relaxed))
        },
    },
    Setting {
        name: c"bf-layout",
        load_only: false,
        takes: "blocked or classic",
        get: || {
            if CLASSIC.load(Relaxed) {
                "classic"
            } else {
                "blocked"
            }
            .into()
        },
        set: |text| {
            either(text, "classic", "blocked").map(|classic| CLASSIC.store(classic, Relaxed))
        },
    },
    Setting {
        name: c"bf-max-bytes",
        load_only: false,
        takes: "a size above zero, such as 1000000, 512mb or 4gb",
        get: || max_bytes().to_string(),
        set: |text| size_in_bytes(text).map(|bytes| MAX_BYTES.store(bytes, Relaxed)),
    },
];

const REDISBLOOM_NAMES: [(&str, &str); 2] = [
    ("ERROR_RATE", "bf-error-rate"),
    ("INITIAL_SIZE", "bf-initial-size"),
];

/// Applies the `loadmodule` arguments, and settles `bf-commands`.
pub fn load(loader: &mut Loader, args: &[Arg]) -> Result {
    MAX_BYTES.store(machine_memory() / 2, Relaxed);
    args.chunks(2).try_for_each(apply_argument)?;
    loader.register_settings(COMMANDS_SETTING)
}

/// Only with our own `BF.*`: on Redis 8, RedisBloom registers some of the same names.
pub fn register_for_filters(loader: &mut Loader) -> Result {
    loader.register_settings(FILTER_SETTINGS)?;
    // That put `bf-commands` back to the argument's value, which redis.conf may have overruled.
    BLOOM_COMMANDS.store(true, Relaxed);
    Ok(())
}

fn apply_argument(pair: &[Arg]) -> Result {
    let given = pair.first().map_or(&[][..], Arg::bytes);
    let alias = REDISBLOOM_NAMES.iter().find(|(theirs, _)| given.is(theirs));
    let name = alias.map_or(given, |(_, ours)| ours.as_bytes());
    let setting = (COMMANDS_SETTING.iter().chain(FILTER_SETTINGS))
        .find(|setting| name.eq_ignore_ascii_case(setting.name.to_bytes()))
        .ok_or_else(|| format!("there is no setting {}", quoted(given)))?;
    let applied = pair.get(1).and_then(|value| (setting.set)(value.bytes()));
    applied.ok_or_else(|| format!("{} takes {}", quoted(given), setting.takes).into())
}

fn either(text: &[u8], yes: &str, no: &str) -> Option<bool> {
    (text.is(yes) || text.is(no)).then(|| text.is(yes))
}

/// With the units of redis.conf.
fn size_in_bytes(text: &[u8]) -> Option<u64> {
    let (number, unit) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let units = [
        ("", 1),
        ("b", 1),
        ("k", 1_000),
        ("kb", 1 << 10),
        ("m", 1_000_000),
        ("mb", 1 << 20),
        ("g", 1_000_000_000),
        ("gb", 1 << 30),
    ];
    let (_, factor) = units.into_iter().find(|(name, _)| unit.is(name))?;
    number.within(1..=u64::MAX)?.checked_mul(factor)
}
