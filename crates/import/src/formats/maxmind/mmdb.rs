//! MaxMind DB files, from MaxMind, DB-IP, IPinfo and others.

use std::collections::hash_map::Entry;

use anyhow::{Result, ensure};
use bloomrange_iptable::{Range, RecordId};
use maxminddb::{LookupResult, PathElement, Reader, WithinOptions};

use super::leaves::Leaves;
use super::merger::Merger;
use super::schema::{ASN, CITY, ENGLISH, Schema};
use crate::columns::{BARE_VALUE, unreserved};
use crate::options::Options;
use crate::rows::{FieldId, Records, Rows};
use crate::show::{escaped, listed, quoted, step_bar};

/// How many networks are looked at to recognise a schema.
const SAMPLE_NETWORKS: usize = 500;

pub type Database = Reader<Vec<u8>>;

type Network<'a> = LookupResult<'a, Vec<u8>>;

pub fn read(database: &Database, options: &Options, rows: &mut Rows) -> Result<()> {
    let about = database.metadata();
    rows.layout(&format!("MaxMind DB ({})", escaped(&about.database_type)));
    let decoder = Decoder::new(database, options, &mut rows.records)?;
    let bar = step_bar("reading networks".to_owned(), about.node_count.into());
    let mut decoded = foldhash::HashMap::default();
    let mut merger = Merger::default();
    // Without data too, so that the count below bounds the walk of a tree that loops.
    let networks = database.networks(WithinOptions::default().include_networks_without_data())?;
    for (count, network) in (0u64..).zip(networks) {
        let network = network?;
        // A tree has one leaf more than nodes. Some writers share subtrees, hence the margin.
        ensure!(
            count <= 16 * u64::from(about.node_count) + (1 << 20),
            "the search tree is damaged: it has far more networks than nodes"
        );
        if count % (1 << 16) == 0 {
            bar.set_position(count);
        }
        let Some(offset) = network.offset() else {
            continue;
        };
        let record = match decoded.entry(offset) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(decoder.decode(&network, &mut rows.records)?),
        };
        rows.count_row();
        rows.check_memory()?;
        let cidr = network.network()?;
        if cidr.is_ipv6() && cidr.ip().is_unspecified() && cidr.prefix() <= 96 {
            // It holds all of `::/96`, so the database gives its record for every IPv4 address.
            rows.push_range(Range::v4(0, u32::MAX)?, record);
        }
        merger.push(Range::cidr(cidr.ip(), cidr.prefix())?, record, rows);
    }
    merger.flush(rows);
    Ok(())
}

struct Decoder<'a> {
    /// Each field of the schema, with the paths to try for it.
    schema: Vec<(FieldId, Vec<Vec<PathElement<'a>>>)>,
    /// Whether values under their dotted paths are wanted.
    flatten: bool,
}

impl<'a> Decoder<'a> {
    fn new(database: &Database, options: &'a Options, records: &mut Records) -> Result<Self> {
        let schema = recognise(database)?;
        let (language, languages) = (options.language(), &database.metadata().languages);
        let spelt = languages.iter().find(|known| *known == language);
        ensure!(
            schema != CITY || language == ENGLISH || spelt.is_some(),
            "it has no names in {}; --language takes: {}",
            quoted(language),
            listed(languages)
        );
        let fields = schema.iter().map(|&(name, path, _)| {
            let element = |part: &'a str| {
                part.parse()
                    .map_or(PathElement::Key(part), PathElement::Index)
            };
            let elements = path.split('.').map(element);
            let named = |language| {
                elements
                    .clone()
                    .chain([PathElement::Key(language)])
                    .collect()
            };
            let paths = match path.ends_with(".names") {
                true if language == ENGLISH => vec![named(ENGLISH)],
                true => vec![named(language), named(ENGLISH)],
                false => vec![elements.collect()],
            };
            (records.field(name), paths)
        });
        let in_schema = |name: &String| schema.iter().any(|(known, ..)| known == name);
        Ok(Self {
            schema: fields.collect(),
            flatten: schema.is_empty() || !options.fields.iter().flatten().all(in_schema),
        })
    }

    fn decode(&self, network: &Network, records: &mut Records) -> Result<RecordId> {
        let mut values = Vec::new();
        for (field, paths) in &self.schema {
            for path in paths {
                if let Some(Leaves(mut leaves)) = network.decode_path(path)? {
                    values.extend(leaves.pop().map(|(_, value)| (*field, value)));
                    break;
                }
            }
        }
        if self.flatten {
            for (path, value) in leaves(network)? {
                let name = if path.is_empty() { BARE_VALUE } else { &path };
                values.push((records.field(&*unreserved(name)), value));
            }
        }
        Ok(records.record(
            values
                .iter()
                .map(|(field, value)| (*field, value.as_bytes())),
        )?)
    }
}

/// Goes by the records, since other vendors reuse MaxMind's schemas and its type names freely.
fn recognise(database: &Database) -> Result<&'static Schema> {
    let mut paths = foldhash::HashSet::default();
    let networks = database.networks(WithinOptions::default().include_networks_without_data())?;
    let networks = networks.take(1000 * SAMPLE_NETWORKS);
    let with_data = networks.filter(|network| network.as_ref().map_or(true, Network::has_data));
    for network in with_data.take(SAMPLE_NETWORKS) {
        paths.extend(leaves(&network?)?.into_iter().map(|(path, _)| path));
    }
    let in_asn = |path: &String| ASN.iter().any(|(_, known, _)| known == path);
    let names_places = ["country", "registered_country", "city"]
        .iter()
        .any(|part| paths.contains(&format!("{part}.names.{ENGLISH}")));
    Ok(match names_places {
        true => CITY,
        false if !paths.is_empty() && paths.iter().all(in_asn) => ASN,
        false => &[],
    })
}

fn leaves(network: &Network) -> Result<Vec<(String, String)>> {
    Ok(network.decode()?.map_or_else(Vec::new, |Leaves(all)| all))
}
