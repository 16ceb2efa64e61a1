//! MaxMind's CSV files: Blocks, joined on `geoname_id` with Locations, which may come later.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, ensure};
use bloomrange_iptable::{Range, Spelling};

use super::{AS_NUMBER, AS_ORGANIZATION, ASN, CITY, ENGLISH, Merger, Schema};
use crate::Options;
use crate::bounds::{Row, number};
use crate::delimited::Scanner;
use crate::records::{Distinct, Field, intern};
use crate::rows::Rows;
use crate::show::{listed, quoted};

const NETWORK: &str = "network";
const ID: &str = "geoname_id";
const LOCALE: &str = "locale_code";

/// Parts the cells of a packed row. It never occurs in UTF-8.
const BETWEEN: u8 = 0xff;

#[derive(Clone, Copy)]
pub enum Part {
    Blocks(&'static Schema),
    Locations,
}

impl Part {
    pub fn of(header: &[String]) -> Option<Self> {
        let has = |names: &[&str]| names.iter().all(|name| column(header, name).is_some());
        if has(&[NETWORK, ID, "registered_country_geoname_id"]) {
            Some(Self::Blocks(CITY))
        } else if has(&[NETWORK, AS_NUMBER, AS_ORGANIZATION]) && !has(&["isp"]) {
            Some(Self::Blocks(ASN))
        } else {
            has(&[ID, LOCALE]).then_some(Self::Locations)
        }
    }
}

fn column(header: &[String], name: &str) -> Option<usize> {
    header.iter().position(|heading| heading == name)
}

/// A Blocks file that waits for its Locations.
struct Blocks {
    file: String,
    /// Each row's range, its line, and the position of its values in `distinct`.
    rows: Vec<(Range, u64, usize)>,
    /// Packed rows: the id, then a value for each wanted field.
    distinct: Distinct,
    schema: &'static Schema,
}

/// One location's values in the wanted language and in English, packed like `Blocks::distinct`.
#[derive(Default)]
struct Location {
    wanted: Box<[u8]>,
    english: Box<[u8]>,
}

pub struct Join<'a> {
    options: &'a Options,
    waiting: Vec<Blocks>,
    locations: foldhash::HashMap<Box<[u8]>, Location>,
    languages: BTreeSet<Box<[u8]>>,
    offered: BTreeSet<String>,
}

impl<'a> Join<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            waiting: Vec::new(),
            locations: Default::default(),
            languages: BTreeSet::new(),
            offered: BTreeSet::new(),
        }
    }

    /// Each field with its column's name: the schema's, then any others in `--fields`.
    fn wanted(&self, schema: &'static Schema) -> Vec<(&'a str, &'a str)> {
        let asked = self.options.fields.iter().flatten();
        let others = asked.filter(|name| schema.iter().all(|(known, ..)| known != name));
        let known = schema.iter().map(|&(name, _, column)| (name, column));
        known.chain(others.map(|name| (&**name, &**name))).collect()
    }

    pub fn read(
        &mut self,
        part: Part,
        header: &[String],
        mut scanner: Scanner,
        rows: &mut Rows,
    ) -> Result<()> {
        let (schema, key, title) = match part {
            Part::Blocks(schema) => (schema, NETWORK, "MaxMind CSV, blocks"),
            Part::Locations => (CITY, LOCALE, "MaxMind CSV, locations"),
        };
        rows.layout(title);
        self.offered.extend(header.iter().cloned());
        let wanted = self.wanted(schema);
        let names = [ID].into_iter().chain(wanted.iter().map(|&(_, name)| name));
        let columns: Vec<_> = names.map(|name| (column(header, name), name)).collect();
        let key = column(header, key).unwrap_or_default();
        let mut blocks = Blocks {
            file: rows.file().to_owned(),
            rows: Vec::new(),
            distinct: Distinct::default(),
            schema,
        };
        let mut packed = Vec::new();
        scanner.range_column = if matches!(part, Part::Locations) {
            0
        } else {
            key
        };
        while scanner.advance(rows)? {
            let (row, line) = (&scanner.cells, scanner.line);
            if !(row.filled_len()..=row.len()).contains(&header.len()) {
                let (cells, width) = (row.len(), header.len());
                rows.bad_row(
                    line,
                    format!("the row has {cells} cells, and should have {width}"),
                );
                continue;
            }
            pack(row, &columns, &mut packed);
            if let Part::Locations = part {
                self.add_location(row.cell(key), &packed);
                rows.count_row();
                continue;
            }
            match Range::parse(row.cell(key), Spelling::FILE) {
                Ok(range) => {
                    blocks
                        .rows
                        .push((range, line, intern(&mut blocks.distinct, &packed)));
                    rows.count_row();
                }
                Err(error) => rows.bad_row(line, format!("{}: {error}", quoted(row.cell(key)))),
            }
        }
        if !blocks.rows.is_empty() {
            self.waiting.push(blocks);
        }
        Ok(())
    }

    fn add_location(&mut self, language: &[u8], packed: &[u8]) {
        if !self.languages.contains(language) {
            self.languages.insert(language.into());
        }
        let is_wanted = language == self.options.language().as_bytes();
        if is_wanted || language == ENGLISH.as_bytes() {
            let id = unpack(packed).next().unwrap_or_default();
            let location = self.locations.entry(id.into()).or_default();
            match is_wanted {
                true => location.wanted = packed.into(),
                false => location.english = packed.into(),
            }
        }
    }

    fn lacks_locations(&self) -> bool {
        self.waiting.iter().any(|blocks| blocks.schema == CITY)
            && !self.languages.contains(self.options.language().as_bytes())
    }

    /// Adds the blocks read so far if they can be joined, so that a later file's rows win.
    pub fn flush(&mut self, rows: &mut Rows) {
        if self.lacks_locations() {
            return;
        }
        for blocks in std::mem::take(&mut self.waiting) {
            self.add_blocks(&blocks, rows);
        }
    }

    pub fn finish(mut self, rows: &mut Rows) -> Result<()> {
        ensure!(
            !self.lacks_locations() || !self.languages.is_empty(),
            "MaxMind's Blocks files need their Locations file; name it too, or import the zip"
        );
        ensure!(
            !self.lacks_locations(),
            "no Locations file is in {}; --language takes: {}",
            quoted(self.options.language()),
            listed(&self.languages)
        );
        self.flush(rows);
        Ok(())
    }

    fn add_blocks(&self, blocks: &Blocks, rows: &mut Rows) {
        // A name in `--fields` that no header has stays unknown, and is reported as such.
        let offered = |(name, column): (&str, &str)| {
            let in_schema = name != column || blocks.schema.iter().any(|known| known.0 == name);
            (in_schema || self.offered.contains(column)).then(|| rows.records.field(name))
        };
        let fields: Vec<Option<Field>> = self
            .wanted(blocks.schema)
            .into_iter()
            .map(offered)
            .collect();
        let nowhere = Location::default();
        let join = |packed: &[u8]| {
            let id = unpack(packed).next().unwrap_or_default();
            let location = self.locations.get(id).or(id.is_empty().then_some(&nowhere));
            let location = location.ok_or_else(|| {
                let cause = "is in no Locations file; only the one in 'en' has every id";
                format!("{ID} {} {cause}", quoted(id))
            })?;
            let sources = [packed, &location.wanted, &location.english];
            let values: Vec<_> = (1..)
                .zip(&fields)
                .filter_map(|(place, field)| {
                    let mut cells = sources
                        .iter()
                        .filter_map(|packed| unpack(packed).nth(place));
                    Some(((*field)?, cells.find(|cell| !cell.is_empty())?))
                })
                .collect();
            rows.records
                .record(values.into_iter())
                .map_err(|error| error.to_string())
        };
        let records: Vec<_> = blocks
            .distinct
            .iter()
            .map(|packed| &**packed)
            .map(join)
            .collect();
        let mut merger = Merger::default();
        for &(range, line, values) in &blocks.rows {
            match &records[values] {
                Ok(record) => merger.push(range, *record, rows),
                Err(cause) => rows.report.bad_row(&blocks.file, line, cause),
            }
        }
        merger.flush(rows);
    }
}

fn pack(row: &impl Row, columns: &[(Option<usize>, &str)], packed: &mut Vec<u8>) {
    packed.clear();
    for &(column, name) in columns {
        let cell = column.map_or(&[][..], |column| row.cell(column));
        // The CSV pads degrees to four places, as in 51.7500, and the MaxMind DB does not.
        let padded = matches!(name, "latitude" | "longitude") && cell.ends_with(b"0");
        match padded.then(|| number::<f64>(cell)).flatten() {
            Some(degrees) => drop(write!(packed, "{degrees}")),
            None => packed.extend_from_slice(cell),
        }
        packed.push(BETWEEN);
    }
}

fn unpack(packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    packed.split(|&byte| byte == BETWEEN)
}
