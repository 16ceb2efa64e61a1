//! JSON: an object a line, or one document that holds arrays of them.

mod follower;
mod object;

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use bloomrange_iptable::{Range, Spelling};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::bounds::{Bounds, Row, Span, is_whole_range, is_written_out};
use super::columns::{Columns, field_name, names_a_bound};
use super::records::Field;
use super::rows::{Entry, Rows};
use super::{HEAD_BYTES, is_comment};
use crate::input::Lines;
use crate::show::{escaped, quoted};
use crate::{FIELDS, FIELDS_BASE64};
use bloomrange_iptable::{EXPIRES_AT_FIELD as EXPIRES_AT, RANGE_FIELD as RANGE};
use follower::Follower;
use object::{Object, Text, array, text};

/// A kind of JSON row, known by its keys.
struct Layout {
    title: &'static str,
    /// A row has one of these.
    keys: &'static [&'static str],
    /// Where rows repeat a range, this field's values are joined with commas.
    joins: Option<&'static str>,
    /// The file ends with `{"type":"metadata","records":N}`.
    has_trailer: bool,
}

const LAYOUTS: [Layout; 3] = [
    Layout {
        title: "AWS",
        keys: &["ip_prefix", "ipv6_prefix"],
        joins: Some("service"),
        has_trailer: false,
    },
    Layout {
        title: "Google Cloud",
        keys: &["ipv4prefix", "ipv6prefix"],
        joins: None,
        has_trailer: false,
    },
    Layout {
        title: "Spamhaus DROP, JSON",
        keys: &["sblid"],
        joins: None,
        has_trailer: true,
    },
];

/// How to read the objects that have one list of keys.
struct Plan {
    bounds: Bounds,
    first_stands_alone: bool,
    /// The possible bounds that were empty in the row that it was made from.
    unfilled: Vec<usize>,
    /// Those that spelt that row's range again, and so are no fields.
    repeats: Vec<usize>,
    /// Whether that row had a CIDR or `first-last`, if another key could have completed it.
    was_whole: Option<bool>,
    fields: Vec<Option<Field>>,
    /// The position of the field that is joined.
    joins: Option<usize>,
}

impl Plan {
    /// One row cannot speak for all, so what it showed is checked in each.
    fn suits(&self, values: &Vec<Text>) -> bool {
        let repeats = |&at: &usize| self.bounds.is_repeated_in(at, std::slice::from_ref(values));
        let is_whole = || is_whole_range(values.cell(self.bounds.first_column()));
        self.was_whole
            .is_none_or(|was_whole| was_whole == is_whole())
            && self.unfilled.iter().all(|&at| values[at].is_empty())
            && self.repeats.iter().all(repeats)
    }
}

/// A row that waits for later ones of the same range.
struct Joined {
    line: u64,
    values: Vec<(Field, String)>,
    list: String,
}

#[derive(Default)]
struct Reader {
    /// By the keys, each followed by a NUL.
    plans: foldhash::HashMap<String, Plan>,
    keys: String,
    joined: IndexMap<Range, Joined>,
    rows_seen: u64,
    needs_trailer: bool,
    follower: Follower,
}

pub fn read(mut lines: Lines, rows: &mut Rows) -> Result<()> {
    let (mut reader, name) = (Reader::default(), lines.name.clone());
    let texts = lines.head(HEAD_BYTES).map(|line| line.text.trim_ascii());
    let first: Vec<_> = texts
        .filter(|text| !text.is_empty() && !is_comment(text))
        .take(2)
        .collect();
    // The second line speaks for a first that is broken, unless the first opens a document.
    let opens = |text: &[u8]| text.ends_with(b"[") || text == b"{" || text.starts_with(b"[");
    let is_row = |text: &&[u8]| str::from_utf8(text).is_ok_and(is_row);
    if !first.iter().take(1).any(|text| opens(text)) && first.iter().any(is_row) {
        while let Some(line) = lines.next_text()? {
            let json = str::from_utf8(line.text)?.trim();
            if !line.ended
                && Object::parse(json).is_err_and(|error| error.is_eof())
                && !json.is_empty()
            {
                rows.cut_short(format!("line {} stops partway", line.number));
            } else if !json.is_empty() && !is_comment(line.text) {
                reader.take(json, line.number, rows);
            }
        }
    } else {
        reader
            .read_document(&lines.into_text()?, rows)
            .context(name.clone())?;
    }
    reader.follower.check().context(name)?;
    reader.finish(rows);
    Ok(())
}

/// Whether the text is an object that has a range.
fn is_row(json: &str) -> bool {
    let Ok(Object(mut members)) = Object::parse(json) else {
        return false;
    };
    // Arrays are left out, so that a whole document is not flattened to learn that it is one.
    let count = members.len();
    members.retain(|(_, value)| !value.get().starts_with('['));
    let has_arrays = members.len() < count;
    Object(members).flatten().is_ok_and(|(keys, values)| {
        // In `{"from": 1, "to": 50, "data": [...]}` the numbers are a page, and no range.
        let is_page = |column| has_arrays && !is_written_out(values.cell(column));
        columns(&keys, &values).is_some_and(|(_, found)| !is_page(found.bounds.first_column()))
    })
}

fn columns(keys: &[Text], values: &[Text]) -> Option<(Vec<String>, Columns)> {
    let names: Vec<_> = keys.iter().map(|key| field_name(key)).collect();
    let columns = Columns::by_name(&names, &[values.to_vec()])?;
    Some((names, columns))
}

impl Reader {
    fn read_document(&mut self, document: &str, rows: &mut Rows) -> Result<()> {
        let mut found = Vec::new();
        for value in serde_json::Deserializer::from_str(document).into_iter::<&RawValue>() {
            match value {
                Ok(value) => find_rows(value.get(), 0, &mut found)?,
                Err(error) if error.is_eof() => bail!("the JSON is cut short"),
                Err(error) => bail!("the JSON is not valid: {error}"),
            }
        }
        if found.is_empty() && document.trim() != "[]" {
            bail!(
                "found no IP ranges in the JSON, which reads {}",
                quoted(document.trim())
            );
        }
        let (mut line, mut counted) = (1, 0);
        for json in found {
            let start = json.as_ptr().addr() - document.as_ptr().addr();
            let passed = &document.as_bytes()[counted..start];
            line += memchr::memchr_iter(b'\n', passed).count() as u64;
            counted = start;
            self.take(json, line, rows);
        }
        Ok(())
    }

    fn take(&mut self, json: &str, line: u64, rows: &mut Rows) {
        if let Err(cause) = self.try_take(json, line, rows) {
            rows.bad_row(line, escaped(format!("{cause:#}")));
        }
        self.rows_seen += 1;
    }

    fn try_take(&mut self, json: &str, line: u64, rows: &mut Rows) -> Result<()> {
        if json.starts_with('"') {
            let range = text(json)?;
            let span = Bounds::Range(0).read(|_| range.trim().as_bytes());
            let record = rows.records.record(std::iter::empty())?;
            rows.mark_as_list();
            rows.layout("a JSON list of ranges");
            rows.push(span.map_err(anyhow::Error::msg)?, record, line);
            return Ok(());
        }
        let object = Object::parse(json).map_err(|error| match error.column() {
            _ if error.is_data() => anyhow!("not a JSON object"),
            column => anyhow!("the JSON is not valid at column {column}"),
        })?;
        if is_exported(&object) {
            return take_exported(&object, rows);
        }
        if let Some(stated) = stated_rows(&object) {
            rows.expect_rows(stated, std::mem::take(&mut self.rows_seen));
            self.needs_trailer = false;
            return Ok(());
        }
        let (keys, values) = object.flatten()?;
        self.keys.clear();
        self.keys.extend(keys.iter().flat_map(|key| [key, "\0"]));
        let known = self.plans.get(&self.keys);
        if !known.is_some_and(|plan| plan.suits(&values)) {
            let plan = self.plan(&keys, &values, rows).with_context(|| {
                format!(
                    "no address under a key such as network, cidr or start in {}",
                    quoted(json)
                )
            })?;
            self.plans.insert(self.keys.clone(), plan);
        }
        let plan = &self.plans[&self.keys];
        let bounds = match plan.first_stands_alone {
            true => plan.bounds.or_first_alone(&values),
            false => plan.bounds,
        };
        if let Bounds::Range(at) = bounds {
            self.follower.observe(&keys, &values, at);
        }
        let span = bounds.read(|column| values.cell(column));
        let span = span.map_err(anyhow::Error::msg)?;
        let named = (0..).zip(&plan.fields);
        let named = named.filter_map(|(column, field)| Some((column, (*field)?)));
        if let (Some(joins), Span::Addresses(range)) = (plan.joins, span) {
            let mut list = self
                .joined
                .get(&range)
                .map_or("", |row| &row.list)
                .to_owned();
            if !list.split(',').any(|known| known == values[joins]) {
                list.extend([if list.is_empty() { "" } else { "," }, &values[joins]]);
            }
            let value = |column: usize| {
                if column == joins {
                    list.clone()
                } else {
                    values[column].to_string()
                }
            };
            let values = named
                .map(|(column, field)| (field, value(column)))
                .collect();
            self.joined.insert(range, Joined { line, values, list });
        } else {
            let record = rows
                .records
                .record(named.map(|(column, field)| (field, values.cell(column))))?;
            rows.push(span, record, line);
        }
        Ok(())
    }

    fn plan(&mut self, keys: &[Text], values: &[Text], rows: &mut Rows) -> Option<Plan> {
        let (names, columns) = columns(keys, values)?;
        let position = |key: &str| names.iter().position(|name| name == key);
        let mut layouts = LAYOUTS.iter();
        let layout = layouts.find(|layout| layout.keys.iter().any(|key| position(key).is_some()));
        rows.layout(layout.map_or("JSON", |layout| layout.title));
        self.needs_trailer |= layout.is_some_and(|layout| layout.has_trailer);
        let bound_keys = (0..names.len()).filter(|&at| names_a_bound(&names[at]));
        let (bounds, row) = (columns.bounds, [values.to_vec()]);
        let repeats =
            |at: &usize| !bounds.columns().contains(at) && bounds.is_repeated_in(*at, &row);
        let fields = columns.fields.iter();
        Some(Plan {
            bounds,
            first_stands_alone: columns.first_stands_alone,
            was_whole: (bound_keys.clone().count() > 1)
                .then(|| is_whole_range(row[0].cell(bounds.first_column()))),
            unfilled: bound_keys
                .clone()
                .filter(|&at| values[at].is_empty())
                .collect(),
            repeats: bound_keys.filter(repeats).collect(),
            fields: fields
                .map(|name| Some(rows.records.field(name.as_ref()?)))
                .collect(),
            joins: layout.and_then(|layout| position(layout.joins?)),
        })
    }

    fn finish(self, rows: &mut Rows) {
        for (range, Joined { line, values, .. }) in self.joined {
            let values = values
                .iter()
                .map(|(field, value)| (*field, value.as_bytes()));
            match rows.records.record(values) {
                Ok(record) => rows.push(Span::Addresses(range), record, line),
                Err(error) => rows.bad_row(line, error),
            }
        }
        if self.needs_trailer {
            rows.cut_short("its last line, of metadata, is missing");
        }
    }
}

/// Collects the rows of a document: itself, or the items of each array of ranges in it.
fn find_rows<'a>(json: &'a str, depth: usize, found: &mut Vec<&'a str>) -> Result<()> {
    const MAX_DEPTH: usize = 4;
    let holds_range = |json: &str| match json.starts_with('"') {
        true => text(json).is_ok_and(|range| is_written_out(range.trim().as_bytes())),
        false => is_row(json),
    };
    if json.starts_with('[') {
        let items = array(json)?;
        if items.iter().any(|item| holds_range(item.get())) {
            found.extend(items.iter().map(|item| item.get()));
        }
    } else if json.starts_with('{') && depth < MAX_DEPTH {
        let (object, before) = (Object::parse(json)?, found.len());
        let is_trailer = stated_rows(&object).is_some();
        if depth == 0 && (is_trailer || is_row(json)) {
            found.push(json);
        }
        for (_, value) in object
            .0
            .iter()
            .filter(|_| found.len() == before)
            .collect::<Vec<_>>()
        {
            find_rows(value.get(), depth + 1, found)?;
        }
    }
    Ok(())
}

fn stated_rows(object: &Object) -> Option<u64> {
    let is_metadata = object.get("type")? == "\"metadata\"";
    object.get("records")?.parse().ok().filter(|_| is_metadata)
}

fn is_exported(object: &Object) -> bool {
    let is_ours = |key: &str| [RANGE, EXPIRES_AT, FIELDS, FIELDS_BASE64].contains(&key);
    let fields = object.get(FIELDS).or(object.get(FIELDS_BASE64));
    fields.is_some_and(|fields| fields.starts_with('{'))
        && object.0.iter().all(|(key, _)| is_ours(key))
}

/// Takes a line of `export` exactly: no name or value is trimmed, lowered or dropped.
fn take_exported(object: &Object, rows: &mut Rows) -> Result<()> {
    rows.layout("bloomrange export");
    let range = text(object.get(RANGE).context("the row has no range")?)?;
    let range = Range::parse(range.as_bytes(), Spelling::FILE).with_context(|| quoted(&*range))?;
    let expiry = object.get(EXPIRES_AT).map(str::parse).transpose();
    let expiry: Option<i64> =
        expiry.with_context(|| format!("{EXPIRES_AT} is not in Unix milliseconds"))?;
    let expires_at = expiry.map(|time| time.max(0).cast_unsigned());
    if expires_at.is_some_and(|time| time <= crate::now()) {
        rows.skip_row(None, "past the time of expiry");
        return Ok(());
    }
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
    rows.count_row();
    rows.push_entry(Entry {
        range,
        record,
        expires_at,
    });
    Ok(())
}
