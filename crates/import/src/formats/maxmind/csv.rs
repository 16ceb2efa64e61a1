//! MaxMind's CSV files: Blocks, joined with the Locations and ISP files, which may come later.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, ensure};
use bloomrange_iptable::{Range, Spelling};

use super::super::delimited::{Sample, Scanner, names};
use super::merger::Merger;
use super::schema::{AS_NUMBER, AS_ORGANIZATION, ASN, CITY, ENGLISH, Schema};
use crate::options::Options;
use crate::rows::{Distinct, FieldId, Rows, intern};
use crate::show::{listed, quoted};
use crate::text::notation::number;
use crate::text::{Lines, Row};

const NETWORK: &str = "network";
const PLACE_ID: &str = "geoname_id";
const PROVIDER_ID: &str = "isp_id";
const LOCALE: &str = "locale_code";

/// Parts the cells of a packed row. It never occurs in UTF-8.
const BETWEEN: u8 = 0xff;

/// Which of the files of a database one is.
#[derive(Clone, Copy)]
enum Table {
    Blocks(&'static Schema),
    Locations,
    Providers,
}

/// The header of one of MaxMind's files.
pub struct CsvHeader {
    table: Table,
    names: Vec<String>,
    line: u64,
    separator: u8,
}

impl CsvHeader {
    pub fn find(sample: &Sample) -> Option<Self> {
        sample.possible_headers().find_map(|(row, line)| {
            let names = names(row);
            let has = |all: &[&str]| all.iter().all(|name| column(&names, name).is_some());
            let table = if has(&[NETWORK, PLACE_ID, "registered_country_geoname_id"]) {
                Table::Blocks(CITY)
            } else if has(&[NETWORK, AS_NUMBER, AS_ORGANIZATION]) && !has(&["isp"]) {
                Table::Blocks(ASN)
            } else if has(&[PROVIDER_ID, "isp", AS_NUMBER]) && !has(&[NETWORK]) {
                Table::Providers
            } else {
                has(&[PLACE_ID, LOCALE]).then_some(Table::Locations)?
            };
            let separator = sample.separator;
            Some(Self {
                table,
                names,
                line,
                separator,
            })
        })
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
    /// Packed rows: the ids of the place and the provider, then a value for each wanted field.
    distinct: Distinct,
    schema: &'static Schema,
}

/// One location's values in the wanted language and in English, packed like `Blocks::distinct`.
#[derive(Default)]
struct Location {
    wanted: Box<[u8]>,
    english: Box<[u8]>,
}

/// Holds the files of a database until each block can be given its place and its provider.
pub struct Join<'a> {
    options: &'a Options,
    waiting: Vec<Blocks>,
    locations: foldhash::HashMap<Box<[u8]>, Location>,
    /// The packed rows of the ISP file, by their ids.
    providers: foldhash::HashMap<Box<[u8]>, Box<[u8]>>,
    languages: BTreeSet<Box<[u8]>>,
    /// The names in all the headers.
    offered: BTreeSet<String>,
}

impl<'a> Join<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            waiting: Vec::new(),
            locations: Default::default(),
            providers: Default::default(),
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

    pub fn read(&mut self, lines: Lines, header: &CsvHeader, rows: &mut Rows) -> Result<()> {
        let mut scanner = Scanner::new(lines, header.separator);
        scanner.skip_through(header.line)?;
        let (table, header) = (header.table, &header.names);
        let (schema, key, title) = match table {
            Table::Blocks(schema) => (schema, NETWORK, "MaxMind CSV, blocks"),
            Table::Locations => (CITY, LOCALE, "MaxMind CSV, locations"),
            Table::Providers => (CITY, PROVIDER_ID, "MaxMind CSV, providers"),
        };
        rows.layout(title);
        self.offered.extend(header.iter().cloned());
        let wanted = self.wanted(schema);
        let names = [PLACE_ID, PROVIDER_ID]
            .into_iter()
            .chain(wanted.iter().map(|&(_, name)| name));
        let columns: Vec<_> = names.map(|name| (column(header, name), name)).collect();
        let key = column(header, key).unwrap_or_default();
        let mut blocks = Blocks {
            file: rows.file().to_owned(),
            rows: Vec::new(),
            distinct: Distinct::default(),
            schema,
        };
        let mut packed = Vec::new();
        if let Table::Blocks(_) = table {
            scanner.range_column = key;
        }
        while scanner.advance(rows)? {
            let (row, line) = (&scanner.cells, scanner.line);
            if !scanner.ended && row.len() < header.len() {
                rows.stops_partway(line);
                continue;
            }
            if !(row.filled_len()..=row.len()).contains(&header.len()) {
                let (cells, width) = (row.len(), header.len());
                rows.bad_row(
                    line,
                    format!("the row has {cells} cells, and should have {width}"),
                );
                continue;
            }
            pack(row, &columns, &mut packed);
            rows.count_row();
            let key = row.cell(key);
            match table {
                Table::Locations => self.add_location(key, &packed),
                Table::Providers => drop(self.providers.insert(key.into(), packed[..].into())),
                Table::Blocks(_) => match Range::parse(key, Spelling::FILE) {
                    Ok(range) => {
                        let values = intern(&mut blocks.distinct, &packed);
                        blocks.rows.push((range, line, values));
                    }
                    Err(error) => rows.bad_row(line, format!("{}: {error}", quoted(key))),
                },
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
    pub fn flush(&mut self, rows: &mut Rows) -> Result<()> {
        if !self.lacks_locations() {
            for blocks in std::mem::take(&mut self.waiting) {
                self.add_blocks(&blocks, rows)?;
            }
        }
        Ok(())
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
        self.flush(rows)
    }

    fn add_blocks(&self, blocks: &Blocks, rows: &mut Rows) -> Result<()> {
        // A name in `--fields` that no header has stays unknown, and is reported as such.
        let offered = |(name, column): (&str, &str)| {
            let in_schema = name != column || blocks.schema.iter().any(|known| known.0 == name);
            (in_schema || self.offered.contains(column)).then(|| rows.records.field(name))
        };
        let fields: Vec<Option<FieldId>> = self
            .wanted(blocks.schema)
            .into_iter()
            .map(offered)
            .collect();
        let nowhere = Location::default();
        let join = |packed: &[u8]| {
            let [id, provider_id] = [0, 1].map(|at| unpack(packed).nth(at).unwrap_or_default());
            let provider = match self.providers.get(provider_id) {
                Some(provider) => provider,
                None if provider_id.is_empty() || self.providers.is_empty() => &[][..],
                None => {
                    return Err(format!(
                        "{PROVIDER_ID} {} is in no ISP file",
                        quoted(provider_id)
                    ));
                }
            };
            let location = self.locations.get(id).or(id.is_empty().then_some(&nowhere));
            let location = location.ok_or_else(|| {
                let cause = "is in no Locations file; only the one in 'en' has every id";
                format!("{PLACE_ID} {} {cause}", quoted(id))
            })?;
            let sources = [packed, &location.wanted, &location.english, provider];
            let mut sources = sources.map(|packed| unpack(packed).skip(2));
            let values = fields.iter().filter_map(|field| {
                let mut cells = sources.each_mut().map(Iterator::next).into_iter().flatten();
                Some(((*field)?, cells.find(|cell| !cell.is_empty())?))
            });
            rows.records
                .record(values)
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
            rows.check_memory()?;
        }
        merger.flush(rows);
        Ok(())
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
