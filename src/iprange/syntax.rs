//! The arguments of `IPRANGE.*`, from the one after the key. Nothing here calls the server.

use bloomrange_base::{Error, Result, Word, quoted};
use bloomrange_iptable::{Address, Field, Limits, MAX_EXPIRY, Range, Spelling};

const DEFAULT_SCAN_COUNT: usize = 10;

/// The cursor that starts and ends a scan. Any other is the last range visited, as text.
pub const SCAN_START: &[u8] = b"0";

#[inline]
pub fn address(arg: &impl AsRef<[u8]>) -> std::result::Result<Address, String> {
    let text = arg.as_ref();
    Address::parse(text, Spelling::Lookup)
        .map_err(|cause| format!("ERR invalid address {}: {cause}", quoted(text)))
}

pub fn range(arg: &impl AsRef<[u8]>) -> Result<Range> {
    let text = arg.as_ref();
    Range::parse(text, Spelling::Command)
        .map_err(|cause| format!("ERR invalid range {}: {cause}", quoted(text)).into())
}

/// `range [NX] [EX s | PX ms | EXAT s | PXAT ms] [GT] [FIELDS field value ...]`, with the options
/// before `FIELDS` in any order.
pub struct Set<'a, T> {
    pub range: Range,
    pub only_if_new: bool,
    pub only_if_later: bool,
    /// Unix milliseconds.
    pub expires_at: Option<u64>,
    /// Whether the clock went into `expires_at`.
    pub relative: bool,
    /// From the word `FIELDS` on, or empty.
    pub fields_clause: &'a [T],
}

impl<'a, T: AsRef<[u8]>> Set<'a, T> {
    pub fn parse(args: &'a [T], now: u64) -> Result<Self> {
        let (text, mut rest) = args.split_first().ok_or(Error::Arity)?;
        let mut set = Self {
            range: range(text)?,
            only_if_new: false,
            only_if_later: false,
            expires_at: None,
            relative: false,
            fields_clause: &[],
        };
        while let [option, after @ ..] = rest {
            if option.is("FIELDS") {
                if after.is_empty() || !after.len().is_multiple_of(2) {
                    return Err("ERR FIELDS takes pairs of a field and a value".into());
                }
                set.fields_clause = rest;
                break;
            }
            rest = after;
            if option.is("NX") {
                set.only_if_new = true;
            } else if option.is("GT") {
                set.only_if_later = true;
            } else {
                set.expiry(option, rest.split_off_first(), now)?;
            }
        }
        Ok(set)
    }

    pub fn fields(&self) -> Vec<Field<'a>> {
        let (pairs, _) = self.fields_clause.get(1..).unwrap_or_default().as_chunks();
        pairs
            .iter()
            .map(|[name, value]| (name.as_ref(), value.as_ref()))
            .collect()
    }

    fn expiry(&mut self, option: &T, amount: Option<&T>, now: u64) -> Result {
        let forms = [
            ("EX", 1000, true),
            ("PX", 1, true),
            ("EXAT", 1000, false),
            ("PXAT", 1, false),
        ];
        let form = forms.into_iter().find(|(keyword, ..)| option.is(keyword));
        let (keyword, unit, relative) =
            form.ok_or_else(|| unknown_option(option, "NX, GT, EX, PX, EXAT, PXAT or FIELDS"))?;
        if self.expires_at.is_some() {
            return Err("ERR only one of EX, PX, EXAT and PXAT may be given".into());
        }
        let time = amount
            .and_then(positive)
            .and_then(|amount| {
                amount
                    .checked_mul(unit)?
                    .checked_add(if relative { now } else { 0 })
            })
            .filter(|&time| time <= MAX_EXPIRY);
        let invalid = || {
            format!(
                "ERR invalid expire time: {keyword} takes a positive integer, for a time before 2^63 ms"
            )
        };
        (self.expires_at, self.relative) = (Some(time.ok_or_else(invalid)?), relative);
        Ok(())
    }
}

/// `address [address ...] [FIELDS field ...]`
pub struct Lookup<'a, T> {
    pub addresses: &'a [T],
    /// `None` asks for whole records.
    pub fields: Option<&'a [T]>,
}

impl<'a, T: AsRef<[u8]>> Lookup<'a, T> {
    #[inline]
    pub fn parse(args: &'a [T]) -> Result<Self> {
        let mut parts = args.splitn(2, |arg| arg.is("FIELDS"));
        let (addresses, fields) = (parts.next().unwrap_or_default(), parts.next());
        let most = Limits::CLIENT.fields;
        match (addresses, fields) {
            ([], _) => Err(Error::Arity),
            (_, Some([])) => Err("ERR FIELDS takes at least one field".into()),
            (_, Some(fields)) if fields.len() > most => {
                Err(format!("ERR FIELDS takes at most {most} fields").into())
            }
            _ => Ok(Self { addresses, fields }),
        }
    }

    /// For a command that takes one address.
    #[inline]
    pub fn only_address(&self) -> Result<Address> {
        match self.addresses {
            [text] => Ok(address(text)?),
            [_, extra, ..] => Err(unknown_option(extra, "FIELDS")),
            [] => Err(Error::Arity),
        }
    }
}

/// `cursor [COUNT n]`
pub struct Scan {
    pub after: Option<Range>,
    pub count: usize,
}

impl Scan {
    pub fn parse(args: &[impl AsRef<[u8]>]) -> Result<Self> {
        let (cursor, options) = args.split_first().ok_or(Error::Arity)?;
        let count = match options {
            [] => DEFAULT_SCAN_COUNT,
            [option, ..] if !option.is("COUNT") => return Err(unknown_option(option, "COUNT")),
            [_, count] if let Some(count) = positive(count) => {
                count.try_into().unwrap_or(usize::MAX)
            }
            _ => return Err("ERR COUNT takes one positive integer".into()),
        };
        let after = match cursor.as_ref() {
            SCAN_START => None,
            text => match Range::parse(text, Spelling::Command) {
                Ok(range) if range.text().as_bytes() == text => Some(range),
                _ => return Err(invalid_cursor(cursor)),
            },
        };
        Ok(Self { after, count })
    }
}

pub fn chunk_cursor(arg: &impl AsRef<[u8]>) -> Result<i64> {
    arg.integer()
        .filter(|&cursor| cursor >= 0)
        .ok_or_else(|| invalid_cursor(arg))
}

fn positive(arg: &impl AsRef<[u8]>) -> Option<u64> {
    arg.integer()
        .filter(|&number| number > 0)
        .map(i64::cast_unsigned)
}

fn invalid_cursor(arg: &impl AsRef<[u8]>) -> Error {
    format!("ERR invalid cursor {}", quoted(arg.as_ref())).into()
}

fn unknown_option(arg: &impl AsRef<[u8]>, expected: &str) -> Error {
    format!(
        "ERR unknown option {}: expected {expected}",
        quoted(arg.as_ref())
    )
    .into()
}
