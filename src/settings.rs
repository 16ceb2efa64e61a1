//! The `bf-*` settings, which the sketches share with Bloom filters.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use bloomrange_base::Word;
use bloomrange_bloom::{Kind, Spec};
use bloomrange_host::{Family, MaxBytes, Policy, Setting, Switch};

static ERROR_RATE: AtomicU64 = AtomicU64::new(0.01_f64.to_bits());
static INITIAL_SIZE: AtomicU64 = AtomicU64::new(100);
static EXPANSION: AtomicU32 = AtomicU32::new(2);
static CLASSIC: AtomicBool = AtomicBool::new(false);
static MAX_BYTES: MaxBytes = MaxBytes::named("bf-max-bytes");
static HAS_BF_COMMANDS: AtomicBool = AtomicBool::new(true);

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

/// What the families that take RedisBloom's place have in common.
pub const REDISBLOOM_FAMILY: Family = Family {
    policy: Policy {
        max_bytes: Some(&MAX_BYTES),
        may_have_redisbloom_replicas: || CLASSIC.load(Relaxed),
    },
    switch: Some(&BF_COMMANDS),
    ..Family::EMPTY
};

static BF_COMMANDS: Switch = Switch {
    setting: Setting {
        name: "bf-commands",
        alias: None,
        takes: "yes or no",
        get: || {
            if HAS_BF_COMMANDS.load(Relaxed) {
                "yes"
            } else {
                "no"
            }
            .into()
        },
        set: |text| either(text, "yes", "no").map(|yes| HAS_BF_COMMANDS.store(yes, Relaxed)),
    },
    is_on: || HAS_BF_COMMANDS.load(Relaxed),
    advice: "It may be RedisBloom or valkey-bloom. Remove that module, or load bloomrange with \
             `bf-commands no` to get only IPRANGE.*",
};

pub const FILTER_SETTINGS: &[Setting] = &[
    Setting {
        name: "bf-error-rate",
        alias: Some("ERROR_RATE"),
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
        name: "bf-initial-size",
        alias: Some("INITIAL_SIZE"),
        takes: "a whole number from 1 to 1099511627776",
        get: || default_spec().capacity.to_string(),
        set: |text| {
            text.within(1..=Spec::MAX_CAPACITY)
                .map(|size| INITIAL_SIZE.store(size, Relaxed))
        },
    },
    Setting {
        name: "bf-expansion-factor",
        alias: None,
        takes: "a whole number from 0 to 32768",
        get: || default_spec().expansion.to_string(),
        set: |text| {
            text.within(0..=Spec::MAX_EXPANSION)
                .map(|factor| EXPANSION.store(factor, Relaxed))
        },
    },
    Setting {
        name: "bf-layout",
        alias: None,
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
        name: "bf-max-bytes",
        alias: None,
        takes: "a size above zero, such as 1000000, 512mb or 4gb",
        get: || MAX_BYTES.get().to_string(),
        set: |text| size_in_bytes(text).map(|bytes| MAX_BYTES.set(bytes)),
    },
];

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
