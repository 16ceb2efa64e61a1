//! A range and its record as JSON, which `export` and `lookup` write and `import` reads.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use bloomrange_import::{FIELDS, FIELDS_BASE64};
use bloomrange_iptable::{EXPIRES_AT_FIELD, Field, RANGE_FIELD};

/// Writes the members of the object, without its braces.
pub fn write_members<'a>(
    out: &mut Vec<u8>,
    range: &[u8],
    expires_at: Option<u64>,
    fields: impl Iterator<Item = Field<'a>> + Clone,
) -> io::Result<()> {
    write_key(out, RANGE_FIELD)?;
    write_text(out, &String::from_utf8_lossy(range))?;
    if let Some(time) = expires_at {
        write!(out, ",\"{EXPIRES_AT_FIELD}\":{time}")?;
    }
    let is_text = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
    let all_text = fields
        .clone()
        .all(|(name, value)| is_text(name) && is_text(value));
    out.push(b',');
    write_key(out, if all_text { FIELDS } else { FIELDS_BASE64 })?;
    out.push(b'{');
    for (index, (name, value)) in fields.enumerate() {
        for (before, bytes) in [(if index == 0 { "" } else { "," }, name), (":", value)] {
            out.extend_from_slice(before.as_bytes());
            match str::from_utf8(bytes) {
                Ok(text) if all_text => write_text(out, text)?,
                _ => write_text(out, &BASE64_STANDARD.encode(bytes))?,
            }
        }
    }
    out.push(b'}');
    Ok(())
}

pub fn write_key(out: &mut Vec<u8>, key: &str) -> io::Result<()> {
    write_text(out, key)?;
    out.write_all(b":")
}

pub fn write_text(out: &mut Vec<u8>, text: &str) -> io::Result<()> {
    Ok(serde_json::to_writer(out, text)?)
}
