//! The command line's grammar and help.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use bloomrange_iptable::{Range, Spelling};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use encoding_rs::Encoding;

use crate::server::{Endpoint, Server};
use bloomrange_import::{field_name, format_names};

pub const PASSWORD_VARIABLE: &str = "REDISCLI_AUTH";

/// Loads, queries and copies the Bloom filters and IP range tables of the bloomrange module.
#[derive(Parser)]
#[command(
    name = "bloomrange",
    version,
    after_help = "\
Examples:
  bloomrange import geo GeoLite2-City.mmdb
  echo 81.2.69.142 | bloomrange lookup geo
  bloomrange add seen urls.txt --capacity 10000000 --error-rate 0.001
  bloomrange check seen --missing < candidates.txt
  bloomrange -u redis://old:6379 copy --to redis://new:6379 '*'

A password is read from REDISCLI_AUTH. A cluster is followed from any of its nodes."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(next_help_heading = "Connecting")]
pub struct Connection {
    /// redis://[user[:password]@]host[:port][/db], rediss://... for TLS, or unix:///path
    #[arg(short, long, global = true, default_value = "redis://127.0.0.1:6379")]
    url: OsString,
    #[command(flatten)]
    pub tls: Tls,
}

impl Connection {
    pub fn open(&self) -> Result<Server> {
        Server::connect(Endpoint::new(&self.url, &self.tls, &[PASSWORD_VARIABLE])?)
    }
}

#[derive(Args)]
pub struct Tls {
    /// Trust the authorities in this PEM file, and not the system's
    #[arg(long, global = true, value_name = "FILE")]
    pub cacert: Option<PathBuf>,
    /// A client certificate, in PEM
    #[arg(long, global = true, value_name = "FILE", requires = "private_key")]
    pub cert: Option<PathBuf>,
    /// The client certificate's private key, in PEM
    #[arg(
        id = "private_key",
        long = "key",
        global = true,
        value_name = "FILE",
        requires = "cert"
    )]
    pub key: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Replace an IP range table, atomically, from MaxMind DB, CSV, JSON or list files
    #[command(after_help = "\
Examples:
  bloomrange import geo GeoLite2-City.mmdb --fields country_code,city --language de
  bloomrange import geo /usr/share/tor/geoip /usr/share/tor/geoip6
  bloomrange import drop firehol_level1.netset --exclude 10.0.0.0/8
  bloomrange import offices offices.csv --columns start,end,-,office --dry-run")]
    Import(Import),
    /// Print a table as JSON lines, which import reads back
    #[command(after_help = "Example:\n  bloomrange export geo | gzip > geo.jsonl.gz")]
    Export {
        /// The table
        key: OsString,
    },
    /// Print a JSON line with the record of each address
    #[command(after_help = "Example:\n  cut -d' ' -f1 access.log | bloomrange lookup geo")]
    Lookup(Stream),
    /// Add each line to a Bloom filter
    #[command(after_help = "\
Examples:
  bloomrange add seen urls.txt.gz --capacity 10000000 --error-rate 0.001
  tail -f offenders.log | bloomrange add banned --capacity 1000000 --window 3d")]
    Add(Add),
    /// Print the lines that are in a Bloom filter
    #[command(after_help = "Example:\n  bloomrange check seen --missing < urls.txt > new.txt")]
    Check(Check),
    /// Copy filters and tables of any size to another server, from RedisBloom too
    #[command(after_help = "\
Example:
  bloomrange -u redis://old:6379 copy --to redis://new:6379 'seen:*'

The destination's password is read from BLOOMRANGE_TO_AUTH, or else from REDISCLI_AUTH.")]
    Copy(Copy),
}

#[derive(Args)]
pub struct Import {
    /// The table
    pub key: OsString,
    /// Plain, gzipped or zipped; together they make one table. None, or -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The layout of text without a header, where it is not recognised
    #[arg(long, value_parser = PossibleValuesParser::new(format_names()))]
    pub format: Option<String>,
    /// Name each column of text: range, or start and end, and the fields. - leaves one out
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', allow_hyphen_values = true,
          conflicts_with = "format", value_parser = name)]
    pub columns: Option<Vec<String>>,
    /// Keep only these fields, in this order. MaxMind DB and JSON also take dotted paths
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = name)]
    pub fields: Option<Vec<String>>,
    /// The language of MaxMind's place names. English stands in where it has none
    #[arg(long, default_value = "en")]
    pub language: String,
    /// The encoding of text that is not UTF-8, such as gbk or windows-1252
    #[arg(long, value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// Cut this range out of the rows. May be repeated
    #[arg(long, value_name = "RANGE", value_delimiter = ',', value_parser = range)]
    pub exclude: Vec<Range>,
    /// Read the files and print the summary, without a server
    #[arg(long)]
    pub dry_run: bool,
    /// Leave out reversed and unreadable rows, instead of failing
    #[arg(long)]
    pub skip_bad_rows: bool,
    /// Take the whole rows of a file that is cut short or empty
    #[arg(long)]
    pub allow_truncated: bool,
    /// Import even what gives no range or under half the old table, or over expiring ranges
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Stream {
    pub key: OsString,
    /// One a line, plain, gzipped or zipped. None, or -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    pub stream: Stream,
    /// For a new filter: the items to expect. It grows past that [default: 100000]
    #[arg(long, value_name = "ITEMS")]
    pub capacity: Option<u64>,
    /// For a new filter: the rate of false positives [default: 0.01]
    #[arg(long, value_name = "RATE")]
    pub error_rate: Option<f64>,
    /// For a new filter: forget items after this many seconds, or 90m, 12h, 3d
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub window: Option<u64>,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub stream: Stream,
    /// Print the lines that are not in the filter instead
    #[arg(long)]
    pub missing: bool,
}

#[derive(Args)]
pub struct Copy {
    /// Which keys, as SCAN's MATCH takes it
    pub pattern: OsString,
    /// The destination
    #[arg(long, value_name = "URL")]
    pub to: OsString,
    /// Replace filters and tables that the destination already has
    #[arg(long)]
    pub replace: bool,
}

fn name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(field_name(text))
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    let known = Encoding::for_label_no_replacement(label.as_bytes());
    known.ok_or("unknown; try gbk, windows-1252, shift_jis or utf-16le")
}

fn range(text: &str) -> Result<Range, bloomrange_iptable::ParseError> {
    Range::parse(text.trim().as_bytes(), Spelling::Command)
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("", 1)];
    let in_unit = |(unit, seconds): (&str, u64)| {
        let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
        count.checked_mul(seconds)
    };
    let seconds = units.into_iter().find_map(in_unit);
    seconds.ok_or("write whole seconds, or as in 90m, 12h or 3d")
}
