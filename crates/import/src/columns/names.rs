//! What the name of a column or a key says about it, and the names that fields get.

use std::borrow::Cow;

use bloomrange_iptable::{EXPIRES_AT_FIELD, RANGE_FIELD};

/// The names that a record keeps for itself.
const RESERVED: [&str; 2] = [RANGE_FIELD, EXPIRES_AT_FIELD];

/// The field that names the list which a range is in, where a file has several.
pub const LIST: &str = "list";

/// The field of a value that a file gives no name.
pub const BARE_VALUE: &str = "value";

/// Words that add nothing to the name of a bound, as in `IPSTARTDIGITAL`. Longer ones first.
const FILLERS: [&str; 19] = [
    "addresses",
    "address",
    "addr",
    "network",
    "range",
    "digital",
    "decimal",
    "integer",
    "number",
    "ipv4",
    "ipv6",
    "long",
    "num",
    "int",
    "dec",
    "net",
    "ip",
    "v4",
    "v6",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Range,
    /// `cidr` and the like hold a network, or just its mask beside an address.
    RangeOrMask,
    Start,
    End,
    Mask,
}

/// As in `起始IP`, whose Latin letters alone would name a whole range.
const CHINESE_ROLES: [(&str, Role); 6] = [
    ("起始", Role::Start),
    ("开始", Role::Start),
    ("结束", Role::End),
    ("终止", Role::End),
    ("截止", Role::End),
    ("掩码", Role::Mask),
];

pub fn role(name: &str) -> Option<Role> {
    if let Some(&(_, role)) = CHINESE_ROLES.iter().find(|(word, _)| name.contains(word)) {
        return Some(role);
    }
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let names_an_address = ["ip", "addr", "net", "range"].map(|word| letters.contains(word));
    let without = |text: String, filler: &&str| match text.contains(filler) {
        true => text.replace(filler, ""),
        false => text,
    };
    match FILLERS.iter().fold(letters, without).as_str() {
        "" | "s" if names_an_address.contains(&true) => Some(Role::Range),
        "block" | "cidrblock" => Some(Role::Range),
        "cidr" | "prefix" | "sub" => Some(Role::RangeOrMask),
        "start" | "starting" | "from" | "first" | "begin" | "low" | "min" => Some(Role::Start),
        "end" | "ending" | "to" | "last" | "stop" | "high" | "max" => Some(Role::End),
        "mask" | "submask" | "masklen" | "prefixlen" | "prefixlength" => Some(Role::Mask),
        _ => None,
    }
}

/// Whether the name is one that a range, or a part of one, goes by.
pub fn names_a_bound(name: &str) -> bool {
    role(name).is_some()
}

pub fn names_a_whole_range(name: &str) -> bool {
    matches!(role(name), Some(Role::Range | Role::RangeOrMask))
}

/// Whether the name says that its column is only the start or the end of a range.
pub fn names_one_end(name: &str) -> bool {
    matches!(role(name), Some(Role::Start | Role::End))
}

/// `expires-at`, with any separator or none. The name is in lower case.
pub fn names_an_expiry(name: &str) -> bool {
    let between = name
        .strip_prefix("expires")
        .and_then(|rest| rest.strip_suffix("at"));
    matches!(between, Some("" | "-" | "_"))
}

/// Trimmed, in lower case, and with underscores between words.
pub fn field_name(heading: &str) -> String {
    let words: Vec<_> = heading.split_whitespace().collect();
    words.join("_").to_lowercase()
}

/// `range_` for a field called `range`, which a record could not hold.
pub fn unreserved(name: &str) -> Cow<'_, str> {
    if RESERVED
        .iter()
        .any(|reserved| reserved.eq_ignore_ascii_case(name))
    {
        format!("{name}_").into()
    } else {
        name.into()
    }
}

/// The name of a column that has none.
pub fn numbered(column: usize) -> String {
    format!("column{}", column + 1)
}
