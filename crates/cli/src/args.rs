//! The command line's grammar and help.

use std::ffi::OsString;
use std::path::PathBuf;

use bloomrange_import::{field_name, format_names};
use bloomrange_iptable::{Range, Spelling};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use encoding_rs::Encoding;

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
    pub connection: ConnectionArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Connecting")]
pub struct ConnectionArgs {
    /// redis://[user[:password]@]host[:port][/db], rediss://... for TLS, unix:///path, or
    /// redis+sentinel://host:port[,host:port]/name[/db]
    #[arg(short, long, global = true, default_value = "redis://127.0.0.1:6379")]
    pub url: OsString,
    #[command(flatten)]
    pub tls: TlsArgs,
}

#[derive(Args)]
pub struct TlsArgs {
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
    /// Ask for this name in TLS, and check the certificate against it, in place of the host's
    #[arg(long, global = true, value_name = "NAME")]
    pub sni: Option<String>,
    /// Take any certificate, so that anyone on the way could pose as the server
    #[arg(long, global = true)]
    pub insecure: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Replace an IP range table atomically, or add to it, from MaxMind DB, CSV, JSON or list files
    #[command(after_help = "\
Examples:
  bloomrange import geo GeoLite2-City.mmdb --fields country_code,city --language de
  bloomrange import geo /usr/share/tor/geoip /usr/share/tor/geoip6
  bloomrange import drop firehol_level1.netset --exclude 10.0.0.0/8
  bloomrange import bans offenders.txt --merge --ttl 3d --set reason=scanning
  bloomrange import offices offices.csv --columns start,end,-,office --dry-run")]
    Import(Import),
    /// Print a table as JSON lines, CSV or CIDRs
    #[command(after_help = "\
Examples:
  bloomrange export geo | gzip > geo.jsonl.gz
  bloomrange export geo --format cidr --where country_code=DE -4
  bloomrange export bans --format cidr --allow-missing | sed 's/.*/deny &;/' > bans.conf")]
    Export(Export),
    /// Print the record of each address, or append its fields to a log or a CSV file
    #[command(after_help = "\
Examples:
  echo 81.2.69.142 | bloomrange lookup geo
  bloomrange lookup geo access.log --column 1 --also asn --fields city,asn
  bloomrange lookup geo orders.csv --column client_ip --fields country_code")]
    Lookup(Lookup),
    /// Add each line to a Bloom filter
    #[command(after_help = "\
Examples:
  bloomrange add seen urls.txt.gz --capacity 10000000 --error-rate 0.001
  tail -f offenders.log | bloomrange add banned --capacity 1000000 --window 3d
  bloomrange add seen --error-rate 1e-6 --print-new < links.txt >> queue.txt
  bloomrange add seen --capacity 4000000000 --shards 96 --dry-run")]
    Add(Add),
    /// Print the lines that are in a Bloom filter
    #[command(after_help = "Example:\n  bloomrange check seen --missing < urls.txt > new.txt")]
    Check(Check),
    /// Copy filters, sketches and tables of any size to another server, from RedisBloom too
    #[command(after_help = "\
Example:
  bloomrange -u redis://old:6379 copy --to redis://new:6379 'seen:*'

The destination's password is read from BLOOMRANGE_TO_AUTH, or else from REDISCLI_AUTH.")]
    Copy(Copy),
    /// Print a line for each key of the module: items, memory, error rate and TTL
    #[command(after_help = "\
Examples:
  bloomrange status 'seen:*'
  bloomrange status --format prometheus > bloomrange.prom")]
    Status(Status),
}

#[derive(Args)]
pub struct Import {
    /// The table
    pub key: OsString,
    /// Plain, compressed or archived; together they make one table. None, or -, is standard input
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
    /// Add the rows to the table, never shortening a range's life, instead of replacing it
    #[arg(long, conflicts_with = "force")]
    pub merge: bool,
    /// Make the rows expire after this many seconds, or 90m, 12h, 3d
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub ttl: Option<u64>,
    /// Give each row this field. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    pub set: Vec<(String, String)>,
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
    #[command(flatten)]
    pub eviction: Eviction,
}

#[derive(Args)]
pub struct Eviction {
    /// Go on where the server must evict keys to make room
    #[arg(long)]
    pub allow_eviction: bool,
}

#[derive(Args)]
pub struct Absence {
    /// Read a missing key as empty, as a ban list is once its last ban ends
    #[arg(long)]
    pub allow_missing: bool,
}

#[derive(Args)]
pub struct Export {
    /// The table
    pub key: OsString,
    #[arg(long, value_enum, default_value_t)]
    pub format: ExportFormat,
    /// Only ranges with this value. Repeat it for other values of the field, or for other fields
    #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = pair)]
    pub conditions: Vec<(String, String)>,
    /// Only ranges that lie wholly inside this one
    #[arg(long, value_name = "RANGE", value_parser = range)]
    pub within: Option<Range>,
    /// Only IPv4
    #[arg(short = '4')]
    pub ipv4: bool,
    /// Only IPv6
    #[arg(short = '6')]
    pub ipv6: bool,
    #[command(flatten)]
    pub absence: Absence,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ExportFormat {
    /// A line for each range, which import reads back exactly
    #[default]
    Json,
    /// A column for each field
    Csv,
    /// The fewest disjoint CIDRs that cover the ranges, for nginx, ipset and nftables
    Cidr,
}

#[derive(Args)]
pub struct Lookup {
    #[command(flatten)]
    pub stream: Stream,
    /// Only these fields, in this order. KEY.NAME takes one from that table alone
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub fields: Option<Vec<String>>,
    /// The output's form [default: json, and with --column that of the input]
    #[arg(long, value_enum)]
    pub format: Option<LookupFormat>,
    /// Ask this table too. May be repeated
    #[arg(long, value_name = "KEY")]
    pub also: Vec<OsString>,
    /// Take the address from this column, counted from 1 or named by the header, and print each
    /// line with the fields appended
    #[arg(long, value_name = "N|NAME", value_parser = address_column)]
    pub column: Option<AddressColumn>,
    #[command(flatten)]
    pub absence: Absence,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LookupFormat {
    Json,
    Csv,
    Tsv,
}

#[derive(Clone)]
pub enum AddressColumn {
    /// From 1.
    Number(usize),
    Name(String),
}

#[derive(Args)]
pub struct Stream {
    pub key: OsString,
    /// One a line, plain, compressed or archived. None, or -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    pub stream: Stream,
    /// For a new filter: the items to expect, as in 2500000 or 10M. It grows past that
    /// [default: 100000, or the server's if no option describes the filter]
    #[arg(long, value_name = "ITEMS", value_parser = items)]
    pub capacity: Option<u64>,
    /// For a new filter: the rate of false positives [default: 0.01]
    #[arg(long, value_name = "RATE")]
    pub error_rate: Option<f64>,
    /// For a new filter: forget items after this many seconds, or 90m, 12h, 3d
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub window: Option<u64>,
    /// For a new filter: delete it after this time
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub ttl: Option<u64>,
    /// For a new filter: spread it over this many keys, and so over a cluster's nodes
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=16_384))]
    pub shards: Option<u16>,
    /// Print each line that was new, once, however many others add at the same time
    #[arg(long)]
    pub print_new: bool,
    /// Print the memory that a new filter would take when full, without a server
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub eviction: Eviction,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub stream: Stream,
    /// Print the lines that are not in the filter instead
    #[arg(long)]
    pub missing: bool,
    #[command(flatten)]
    pub absence: Absence,
}

#[derive(Args)]
pub struct Copy {
    /// Which keys, as SCAN's MATCH takes it
    pub pattern: OsString,
    /// The destination
    #[arg(long, value_name = "URL")]
    pub to: OsString,
    /// Replace the module's keys that the destination already has
    #[arg(long)]
    pub replace: bool,
    #[command(flatten)]
    pub eviction: Eviction,
}

#[derive(Args)]
pub struct Status {
    /// Which keys, as SCAN's MATCH takes it
    #[arg(default_value = "*")]
    pub pattern: OsString,
    #[arg(long, value_enum, default_value_t)]
    pub format: StatusFormat,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum StatusFormat {
    #[default]
    Text,
    /// For the node exporter's text-file collector
    Prometheus,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = pair.ok_or("write a field's name, = and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn address_column(text: &str) -> Result<AddressColumn, &'static str> {
    match text.parse::<u32>() {
        Ok(0) => Err("columns count from 1"),
        Ok(number) => Ok(AddressColumn::Number(number as usize)),
        Err(_) => Ok(AddressColumn::Name(text.to_owned())),
    }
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

/// A whole number with one of these endings, times that ending's worth.
fn in_units(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    units.iter().find_map(|&(unit, worth)| {
        let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
        count.checked_mul(worth)
    })
}

fn items(text: &str) -> Result<u64, &'static str> {
    let units = [("k", 1000), ("m", 1_000_000), ("g", 1_000_000_000), ("", 1)];
    // In 1,5M the comma is a decimal one.
    let is_group = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let is_grouped = text.split([',', '_']).skip(1).all(is_group);
    let count = in_units(&text.replace([',', '_'], "").to_lowercase(), &units);
    count
        .filter(|_| is_grouped)
        .ok_or("write a whole number, as in 2500000, 2,500,000, 2500k, 10M or 4G")
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("", 1)];
    let seconds = in_units(text, &units);
    let seconds = seconds.filter(|seconds| (1..=u32::MAX.into()).contains(seconds));
    seconds.ok_or("write whole seconds, or as in 90m, 12h or 3d, from 1 second to 136 years")
}
