//! `status`.

use std::fmt::Write;

use anyhow::{Result, bail};
use bloomrange_base::catalog::{self, StoredType};
use bloomrange_import::show::{counted, escaped, quoted, step_bar};
use indicatif::{DecimalBytes, HumanCount};
use redis::{Cmd, Value, cmd};

use crate::args::{ConnectionArgs, Status, StatusFormat};
use crate::filter::shape::{ITEMS, Shape};
use crate::filter::shards::shard_keys;
use crate::output::print;
use crate::server::{FILTER, Info, Request, Server, command_for, refusal};
use crate::survey::{Found, survey};

/// What each type's INFO calls its items. A top-k keeps no count.
const ITEM_FIELDS: [&str; 4] = [ITEMS, "ranges", "count", "Observations"];

/// The commands whose INFO takes FULL, unless they are RedisBloom's.
const HAVE_FULL_INFO: [&str; 2] = ["BF", "CF"];

const KEYS_AT_ONCE: usize = 500;

#[derive(Default)]
struct Row {
    key: Vec<u8>,
    label: &'static str,
    items: Option<u64>,
    /// What a Bloom filter was made for, or what a cuckoo filter has room for now.
    capacity: Option<u64>,
    is_cuckoo: bool,
    bytes: u64,
    estimated_rate: Option<f64>,
    asked_rate: Option<f64>,
    ttl_seconds: Option<u64>,
    shards: Option<u64>,
    lost_shards: Option<u64>,
}

pub fn run(args: &Status, connection: &ConnectionArgs) -> Result<()> {
    let mut server = Server::open(connection)?;
    let found = survey(&mut server, args.pattern.as_encoded_bytes(), |_, _| {})?;
    let bar = step_bar("asking".to_owned(), found.len() as u64);
    let (mut rows, mut singles) = (Vec::new(), Vec::new());
    for (key, found) in found {
        match found {
            Found::Single(stored) => singles.push((key, stored)),
            Found::Sharded(count) => rows.push(describe_shards(&mut server, key, count)?),
        }
    }
    for keys in singles.chunks(KEYS_AT_ONCE) {
        rows.extend(describe(&mut server, keys)?);
        bar.set_position(rows.len() as u64);
    }
    drop(bar);
    rows.sort_by(|one, other| one.key.cmp(&other.key));
    if args.format == StatusFormat::Prometheus {
        return print(&mut as_metrics(&rows)?.into_bytes());
    }
    print(&mut as_table(&rows)?.into_bytes())?;
    match rows.iter().find(|row| row.lost_shards > Some(0)) {
        Some(row) => {
            let lost = counted(row.lost_shards.unwrap_or(0), "shard");
            bail!("{} has lost {lost}", quoted(&row.key))
        }
        None => Ok(()),
    }
}

/// A row for each key that is still there.
fn describe(server: &mut Server, keys: &[(Vec<u8>, &'static StoredType)]) -> Result<Vec<Row>> {
    let mut ask = |command: &dyn Fn(&[u8], &StoredType) -> Cmd| {
        let request =
            |(key, stored): &(Vec<u8>, &StoredType)| Request::read(&command(key, stored)).at(key);
        server.run_all(&keys.iter().map(request).collect::<Vec<_>>())
    };
    let plain = ask(&|key, stored| command_for(stored, "INFO").arg(key).take())?;
    let full = ask(&|key, stored| {
        let full = HAVE_FULL_INFO.contains(&stored.prefix).then_some("FULL");
        command_for(stored, "INFO").arg(key).arg(full).take()
    })?;
    let usages = ask(&|key, _| cmd("MEMORY").arg("USAGE").arg(key).take())?;
    let ttls = ask(&|key, _| cmd("TTL").arg(key).take())?;
    let mut rows = Vec::new();
    let replies = full
        .into_iter()
        .zip(plain)
        .zip(usages.into_iter().zip(ttls));
    for ((key, stored), ((full, plain), (usage, ttl))) in keys.iter().zip(replies) {
        let (Value::Int(bytes), Value::Int(ttl @ -1..)) = (usage.value?, ttl.value?) else {
            continue;
        };
        let info: Option<Info> = match full.value.or(plain.value) {
            Ok(info) => Some(server.convert(info)?),
            Err(error) if refusal(&error).is_some_and(|it| it.code == "NOPERM") => {
                return Err(error);
            }
            // An unfinished load has nothing to tell.
            Err(_) => None,
        };
        let info = info.as_ref();
        rows.push(Row {
            key: key.clone(),
            label: stored.label,
            items: info.and_then(|info| ITEM_FIELDS.iter().find_map(|name| info.get(name))),
            capacity: info.and_then(|info| match stored.prefix {
                "BF" => Shape::of(info).capacity,
                "CF" => info.get("Capacity"),
                _ => None,
            }),
            is_cuckoo: stored.prefix == "CF",
            bytes: bytes.cast_unsigned(),
            estimated_rate: info.and_then(|info| info.get("Estimated error rate")),
            asked_rate: info.and_then(|info| info.get("Error rate")),
            ttl_seconds: ttl.try_into().ok(),
            ..Row::default()
        });
    }
    Ok(rows)
}

/// One row for the whole. An item is asked of one shard, so the error rate is the shards' mean.
fn describe_shards(server: &mut Server, key: Vec<u8>, count: u16) -> Result<Row> {
    let keys = shard_keys(&key, count);
    let types = server.types_of(&keys)?.into_iter();
    let filters = types.map(|held| catalog::named(&held.filter(|it| FILTER.includes(it))?));
    let present = keys.into_iter().zip(filters);
    let present: Vec<_> = present
        .filter_map(|(key, stored)| Some((key, stored?)))
        .collect();
    let shards = describe(server, &present)?;
    let each = || shards.iter();
    // A shard that somebody's BF.ADD has made anew is lost as well, and is smaller than the rest.
    let largest = each().map(|shard| shard.capacity).max();
    let sound = each()
        .filter(|shard| Some(shard.capacity) == largest)
        .count() as u64;
    let rates: Option<f64> = each().map(|shard| shard.estimated_rate).sum();
    Ok(Row {
        key,
        label: "sharded_filter",
        is_cuckoo: false,
        items: each().map(|shard| shard.items).sum(),
        capacity: each().map(|shard| shard.capacity).sum(),
        bytes: each().map(|shard| shard.bytes).sum(),
        estimated_rate: rates.map(|sum| sum / shards.len().max(1) as f64),
        asked_rate: each().find_map(|shard| shard.asked_rate),
        ttl_seconds: each().filter_map(|shard| shard.ttl_seconds).min(),
        shards: Some(count.into()),
        lost_shards: Some(u64::from(count) - sound),
    })
}

fn as_table(rows: &[Row]) -> Result<String> {
    let header = [
        "KEY", "TYPE", "ITEMS", "CAPACITY", "MEMORY", "ERROR", "ASKED", "TTL", "NOTE",
    ];
    let count = |count: u64| HumanCount(count).to_string();
    let cells = |row: &Row| {
        let fullness = row
            .items
            .zip(row.capacity)
            .and_then(|(held, room)| match row.is_cuckoo {
                true => (held >= room).then_some("at capacity"),
                false => (held > room).then_some("outgrown"),
            });
        let notes = [
            row.shards.map(|shards| counted(shards, "shard")),
            row.lost_shards
                .filter(|&lost| lost > 0)
                .map(|lost| format!("{lost} lost")),
            fullness.map(str::to_owned),
        ];
        [
            Some(escaped(&row.key)),
            Some(row.label.to_owned()),
            row.items.map(count),
            row.capacity.map(count),
            Some(DecimalBytes(row.bytes).to_string()),
            row.estimated_rate.map(rate),
            row.asked_rate.map(rate),
            row.ttl_seconds.map(time),
            Some(notes.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        ]
        .map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
    };
    let lines: Vec<_> = [header.map(str::to_owned)]
        .into_iter()
        .chain(rows.iter().map(cells))
        .collect();
    // One long key must not push every line wide.
    let width = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].chars().count().min(60))
            .max()
    };
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    let mut text = String::new();
    for line in &lines {
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            match column {
                2..8 => write!(text, "{cell:>width$}  ")?,
                _ => write!(text, "{cell:<width$}  ")?,
            }
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    Ok(text)
}

/// To two significant digits.
fn rate(rate: f64) -> String {
    let rounded: f64 = format!("{rate:.1e}").parse().unwrap_or(rate);
    match rounded == 0.0 || rounded >= 1e-4 {
        true => rounded.to_string(),
        false => format!("{rounded:e}"),
    }
}

/// In the largest unit of which there are at least two.
fn time(seconds: u64) -> String {
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (length, unit) = units
        .into_iter()
        .find(|it| seconds >= 2 * it.0)
        .unwrap_or((1, 's'));
    format!("{}{unit}", (seconds + length / 2) / length)
}

type Metric = (&'static str, &'static str, fn(&Row) -> Option<f64>);

const METRICS: [Metric; 8] = [
    ("items", "Items or ranges held.", |row| whole(row.items)),
    ("capacity", "Items that the filter was made for.", |row| {
        whole(row.capacity)
    }),
    ("memory_bytes", "Memory taken.", |row| {
        whole(Some(row.bytes))
    }),
    (
        "estimated_error_rate",
        "False positives with the present items.",
        |row| row.estimated_rate,
    ),
    (
        "asked_error_rate",
        "The error rate that was asked for.",
        |row| row.asked_rate,
    ),
    ("ttl_seconds", "Time until the key expires.", |row| {
        whole(row.ttl_seconds)
    }),
    ("shards", "Shards that the filter should have.", |row| {
        whole(row.shards)
    }),
    ("lost_shards", "Shards that are gone.", |row| {
        whole(row.lost_shards)
    }),
];

fn whole(count: Option<u64>) -> Option<f64> {
    count.map(|count| count as f64)
}

/// Prometheus's text format.
fn as_metrics(rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for (name, help, value) in METRICS {
        writeln!(text, "# HELP bloomrange_key_{name} {help}")?;
        writeln!(text, "# TYPE bloomrange_key_{name} gauge")?;
        for (row, value) in rows.iter().filter_map(|row| Some((row, value(row)?))) {
            let key = escaped(&row.key).replace('\\', "\\\\").replace('"', "\\\"");
            let label = row.label;
            writeln!(
                text,
                "bloomrange_key_{name}{{key=\"{key}\",type=\"{label}\"}} {value}"
            )?;
        }
    }
    Ok(text)
}
