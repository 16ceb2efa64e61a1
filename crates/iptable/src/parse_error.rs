//! The faults of an address or a range.

/// Why a text or a pair of bounds is no address or range. The caller adds the text itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("not an IPv4 or IPv6 address")]
    NotAnAddress,
    #[error("a zero-padded number could be octal or decimal; drop the leading zeros")]
    ZeroPadded,
    #[error("the number is above the highest address")]
    NumberTooLarge,
    #[error("the port is not a number from 0 to 65535")]
    BadPort,
    #[error("the prefix length must be 0 to 32 for IPv4, or 0 to 128 for IPv6")]
    BadPrefix,
    #[error("a prefix length needs a whole address before it, as in 10.0.0.0/8")]
    PrefixOnNumber,
    #[error("an IPv4 address in IPv6 form takes a prefix length of 97 to 128; write it as IPv4")]
    PrefixOnMapped,
    #[error("the first address is above the last")]
    Reversed,
    #[error("one end is IPv4 and the other IPv6")]
    MixedFamilies,
}
