//! Reads one JSON value as a row.

use anyhow::{Context, Result, anyhow, bail};
use bloomrange_iptable::RANGE_FIELD;

use super::exported::{is_exported, take_exported};
use super::inherited::Inherited;
use super::keys::{KeyMapping, Search};
use super::object::{Object, Text, text};
use crate::columns::{BARE_VALUE, Bounds, EndOrMask, LIST};
use crate::rows::Rows;
use crate::show::{escaped, quoted};
use crate::text::Row;
use crate::text::notation::is_whole_range;

/// The key that marks Spamhaus's rows. Their files end with `{"type":"metadata","records":N}`.
const SPAMHAUS_KEY: &str = "sblid";

#[derive(Default)]
pub struct Reader {
    pub search: Search,
    /// By the keys, each followed by a NUL.
    mappings: foldhash::HashMap<String, KeyMapping>,
    keys: String,
    rows_seen: u64,
    needs_trailer: bool,
    /// The evidence on the value after each lone address, and that value's key.
    next_value: EndOrMask,
    next_key: Option<String>,
}

impl Reader {
    /// Reads `json`, whose range is `key` if that is given.
    pub fn take(
        &mut self,
        key: Option<&str>,
        json: &str,
        inherited: &Inherited,
        line: u64,
        rows: &mut Rows,
    ) {
        let taken = match key {
            None if json.starts_with('"') => take_string(json, inherited, line, rows),
            _ => self.take_object(key, json, inherited, line, rows),
        };
        if let Err(cause) = taken {
            rows.bad_row(line, escaped(format!("{cause:#}")));
        }
        self.rows_seen += 1;
    }

    fn take_object(
        &mut self,
        key: Option<&str>,
        json: &str,
        inherited: &Inherited,
        line: u64,
        rows: &mut Rows,
    ) -> Result<()> {
        let (keys, values) = if let Some(range) = key {
            under_range(range, json)?
        } else {
            let object = Object::parse(json).map_err(|error| match error.column() {
                _ if error.is_data() => anyhow!("not a JSON object"),
                column => anyhow!("the JSON is not valid at column {column}"),
            })?;
            if is_exported(&object) {
                return take_exported(&object, line, rows);
            }
            if let Some(stated) = stated_rows(&object) {
                rows.expect_rows(stated, std::mem::take(&mut self.rows_seen));
                self.needs_trailer = false;
                return Ok(());
            }
            object.flatten(true)?
        };

        self.keys.clear();
        for key in &keys {
            self.keys.push_str(key);
            self.keys.push('\0');
        }
        let mapping = match self.mappings.get(&self.keys) {
            Some(known) if known.suits(&values) => known,
            _ => {
                let range_at = key.map(|_| 0);
                let new =
                    KeyMapping::new(&keys, &values, range_at, self.search, &mut rows.records)?;
                let new = new.with_context(|| {
                    let json = quoted(json);
                    format!("no address under a key such as network, cidr or start in {json}")
                })?;
                let is_spamhaus = keys
                    .iter()
                    .any(|key| key.eq_ignore_ascii_case(SPAMHAUS_KEY));
                rows.layout(if is_spamhaus {
                    "Spamhaus DROP, JSON"
                } else {
                    "JSON"
                });
                self.needs_trailer |= is_spamhaus;
                self.mappings
                    .entry(self.keys.clone())
                    .insert_entry(new)
                    .into_mut()
            }
        };

        let bounds = mapping.columns.bounds_in(&values);
        if let (Bounds::Range(at), None) = (bounds, key)
            && !is_whole_range(values.cell(at))
        {
            self.next_value
                .observe(values.cell(at), values.cell(at + 1));
            if self.next_value.is_possible() {
                self.next_key
                    .get_or_insert_with(|| keys[at + 1].to_string());
            }
        }
        let span = bounds.read(&values).map_err(anyhow::Error::msg)?;
        let expiry = rows.read_expiry(mapping.columns.expiry_in(&values));
        let expires_at = expiry.map_err(anyhow::Error::msg)?.or(inherited.expires_at);
        let own = mapping
            .fields
            .iter()
            .map(|&(at, field)| (field, values.cell(at)));
        let record = inherited.record(own, &mut rows.records)?;
        rows.observe_host(bounds, &values, span, record);
        rows.push(span, record, expires_at, line);
        Ok(())
    }

    pub fn finish(self, rows: &mut Rows) -> Result<()> {
        if let Some(key) = self.next_key.filter(|_| self.next_value.is_possible()) {
            bail!(
                "the key {} may hold each range's end or mask; call it end or mask if it does, and \
                 otherwise write the addresses as CIDRs",
                quoted(key)
            );
        }
        if self.needs_trailer {
            rows.cut_short("its last line, of metadata, is missing");
        }
        Ok(())
    }
}

/// A range in a bare list, whose name becomes a field.
fn take_string(json: &str, inherited: &Inherited, line: u64, rows: &mut Rows) -> Result<()> {
    rows.mark_as_list();
    rows.layout("a JSON list of ranges");
    let text = text(json)?;
    let cell = text.trim().as_bytes();
    let span = Bounds::Range(0).read(&cell).map_err(anyhow::Error::msg)?;
    rows.observe_host_bits(Bounds::Range(0), &cell, span);
    let name = Some(inherited.list.as_bytes()).filter(|name| !name.is_empty());
    let own = name.map(|name| (rows.records.field(LIST), name));
    let record = inherited.record(own.into_iter(), &mut rows.records)?;
    rows.push(span, record, inherited.expires_at, line);
    Ok(())
}

/// The keys and values of a member whose own key is its range, which comes first.
fn under_range<'a>(range: &'a str, json: &'a str) -> Result<(Vec<Text<'a>>, Vec<Text<'a>>)> {
    let object = match json.starts_with('{') {
        true => Object::parse(json)?,
        false => Object(vec![(BARE_VALUE.into(), serde_json::from_str(json)?)]),
    };
    let (mut keys, mut values) = object.flatten(true)?;
    keys.insert(0, RANGE_FIELD.into());
    values.insert(0, range.into());
    Ok((keys, values))
}

fn stated_rows(object: &Object) -> Option<u64> {
    let is_metadata = object.get("type")? == "\"metadata\"";
    object.get("records")?.parse().ok().filter(|_| is_metadata)
}
