//! The lines that `bloomrange export` writes.

use std::borrow::Cow;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use bloomrange_iptable::{EXPIRES_AT_FIELD as EXPIRES_AT, RANGE_FIELD as RANGE, Range, Spelling};

use super::object::{Object, Text, text};
use crate::rows::Rows;
use crate::show::quoted;
use crate::text::notation::Span;

/// The key of a range's record in the JSON that `bloomrange export` writes.
pub const FIELDS: &str = "fields";
/// Stands for [`FIELDS`] where a name or value is not UTF-8. All of them are then in base64.
pub const FIELDS_BASE64: &str = "fields-base64";

pub fn is_exported(object: &Object) -> bool {
    let is_ours = |key: &str| [RANGE, EXPIRES_AT, FIELDS, FIELDS_BASE64].contains(&key);
    let fields = || object.get(FIELDS).or(object.get(FIELDS_BASE64));
    object.0.iter().all(|(key, _)| is_ours(key))
        && fields().is_some_and(|json| json.starts_with('{'))
}

/// Takes a line exactly: no name or value is trimmed, lowered or dropped.
pub fn take_exported(object: &Object, line: u64, rows: &mut Rows) -> Result<()> {
    rows.layout("bloomrange export");
    let range = text(object.get(RANGE).context("the row has no range")?)?;
    let range = Range::parse(range.as_bytes(), Spelling::FILE).with_context(|| quoted(&*range))?;
    let expiry = object.get(EXPIRES_AT).map(str::parse).transpose();
    let expiry: Option<i64> =
        expiry.with_context(|| format!("{EXPIRES_AT} is not in Unix milliseconds"))?;
    let expires_at = expiry.map(|time| time.max(0).cast_unsigned());
    let encoded = object.get(FIELDS_BASE64);
    let bytes = |text| -> Result<Cow<[u8]>> {
        Ok(match text {
            _ if encoded.is_some() => BASE64_STANDARD.decode(&*text)?.into(),
            Text::Borrowed(text) => text.as_bytes().into(),
            Text::Owned(text) => text.into_bytes().into(),
        })
    };
    let members = Object::parse(encoded.or(object.get(FIELDS)).unwrap_or_default())?.0;
    let mut values = Vec::with_capacity(members.len());
    for (name, value) in members {
        values.push((rows.records.field(bytes(name)?), bytes(text(value.get())?)?));
    }
    let record = rows
        .records
        .exact_record(values.iter().map(|(field, value)| (*field, &**value)))?;
    rows.push(Span::Addresses(range), record, expires_at, line);
    Ok(())
}
