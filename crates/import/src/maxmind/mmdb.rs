//! MaxMind DB files, from MaxMind, DB-IP, IPinfo and others.

use std::collections::hash_map::Entry;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bloomrange_iptable::{Range, RecordId};
use maxminddb::{LookupResult, PathElement, Reader, WithinOptions};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{ASN, CITY, ENGLISH, Merger, Schema};
use crate::Options;
use crate::columns::unreserved;
use crate::input::Source;
use crate::records::{Field, Records};
use crate::rows::Rows;
use crate::show::{escaped, listed, quoted, step_bar};

/// How many networks are looked at to recognise a schema.
const SAMPLE_NETWORKS: usize = 500;

/// The field of a record that is not a map.
const BARE_VALUE: &str = "value";

type Network<'a> = LookupResult<'a, Vec<u8>>;

pub fn read(source: Source, options: &Options, rows: &mut Rows) -> Result<()> {
    let name = source.name.clone();
    let mut bytes = Vec::new();
    let read = source.into_reader().read_to_end(&mut bytes);
    read.with_context(|| name.clone())?;
    let Ok(database) = Reader::from_source(bytes) else {
        bail!(
            "{name}: this is neither text nor a whole MaxMind DB. It may be cut short, in a \
             vendor's own binary format (take their CSV), or UTF-16 (add --encoding utf-16le)"
        );
    };
    read_networks(&database, options, rows).context(name)
}

fn read_networks(database: &Reader<Vec<u8>>, options: &Options, rows: &mut Rows) -> Result<()> {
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
    schema: Vec<(Field, Vec<Vec<PathElement<'a>>>)>,
    /// Whether values under their dotted paths are wanted.
    flatten: bool,
}

impl<'a> Decoder<'a> {
    fn new(
        database: &Reader<Vec<u8>>,
        options: &'a Options,
        records: &mut Records,
    ) -> Result<Self> {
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
fn recognise(database: &Reader<Vec<u8>>) -> Result<&'static Schema> {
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

/// Every plain value under a node as text, with its dotted path.
struct Leaves(Vec<(String, String)>);

impl<'de> Deserialize<'de> for Leaves {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut leaves = Vec::new();
        let (path, found) = (String::new(), &mut leaves);
        Node { path, found }.deserialize(deserializer)?;
        Ok(Self(leaves))
    }
}

struct Node<'a> {
    path: String,
    found: &'a mut Vec<(String, String)>,
}

impl Node<'_> {
    fn child(&mut self, part: impl fmt::Display) -> Node<'_> {
        let dot = if self.path.is_empty() { "" } else { "." };
        Node {
            path: format!("{}{dot}{part}", self.path),
            found: self.found,
        }
    }

    fn leaf<E>(self, value: impl ToString) -> Result<(), E> {
        self.found.push((self.path, value.to_string()));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            self.leaf(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a MaxMind DB value")
    }

    // `f32` apart from `f64`, so that 1.1 is not printed as 1.100000023841858.
    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_u128: u128);
    visit_as_text!(visit_f32: f32, visit_f64: f64, visit_str: &str);

    fn visit_bytes<E>(self, value: &[u8]) -> Result<(), E> {
        self.leaf(BASE64_STANDARD.encode(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(self.child(index))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<&str>()? {
            entries.next_value_seed(self.child(key))?;
        }
        Ok(())
    }
}
