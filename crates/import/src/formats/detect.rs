//! Tells a file's format from its content, and hands it to that format's reader.

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;

use super::delimited::{self, Sample};
use super::maxmind::{self, CsvHeader, Database, Join};
use super::{firewall, json};
use crate::input::Source;
use crate::options::Options;
use crate::rows::Rows;
use crate::text::{Lines, is_comment};

/// A MaxMind DB starts with its search tree, whose small numbers are full of NUL bytes.
const BINARY_PROBE_BYTES: usize = 64;

/// Elements of a set come after a line that opens it, so the first lines are enough.
const NFTABLES_PROBE_LINES: usize = 1000;

enum Content<'a> {
    MaxMindDb(Database),
    OtherBinary,
    Markup,
    Nftables,
    Json(Lines<'a>),
    Firewall(Lines<'a>),
    MaxMindCsv(Lines<'a>, CsvHeader),
    Delimited(Lines<'a>, Sample),
}

pub fn read(source: Source, options: &Options, rows: &mut Rows, join: &mut Join) -> Result<()> {
    let (name, is_member) = (source.name.clone(), source.member.is_some());
    let is_optional = source.is_hidden() || source.member.as_deref().is_some_and(names_a_document);
    let content = detect(source, options)?;
    let (holds_ranges, is_header_alone) = match &content {
        Content::OtherBinary | Content::Markup | Content::Nftables => (false, false),
        Content::Delimited(_, sample) => (sample.is_mostly_ranges(), sample.is_header_alone()),
        _ => (true, false),
    };
    if is_optional && !holds_ranges {
        rows.pass_over_file("as it is no list of ranges");
        return Ok(());
    }
    if !matches!(content, Content::MaxMindCsv(..)) && !is_header_alone {
        join.flush(rows)?;
    }
    match content {
        Content::MaxMindDb(database) => maxmind::read(&database, options, rows).context(name),
        Content::OtherBinary => bail!(
            "{name}: this is neither text nor a whole MaxMind DB. It may be cut short, in a \
             vendor's own binary format (take their CSV), or UTF-16 (add --encoding utf-16le)"
        ),
        Content::Markup => {
            bail!("{name}: this is an HTML or XML page, not IP data; the download probably failed")
        }
        Content::Nftables => bail!(
            "{name}: this is in the language of nftables, which cannot be imported; write the \
             set's elements one a line"
        ),
        Content::Json(lines) => json::read(lines, rows),
        Content::Firewall(lines) => firewall::read(lines, rows),
        Content::MaxMindCsv(lines, header) => join.read(lines, &header, rows),
        Content::Delimited(mut lines, _) if is_header_alone => {
            // An error that cut the file short comes out on reading on.
            while lines.next_text()?.is_some() {}
            // An archive shows that its member is whole, and vendors do pack a family without rows.
            match is_member {
                true => rows.pass_over_file("as it has a header and no rows"),
                false => rows.cut_short("found no rows below its header"),
            }
            Ok(())
        }
        Content::Delimited(lines, sample) => delimited::read(lines, &sample, options, rows),
    }
}

/// Whether the name is one of those that vendors pack beside the data.
fn names_a_document(member: &str) -> bool {
    let name = member.to_lowercase();
    let first_word = name.split(|c: char| !c.is_alphabetic()).next();
    let words = ["readme", "license", "licence", "copyright"].map(Some);
    let is_data = [".csv", ".tsv", ".json", ".mmdb"].map(|ending| name.ends_with(ending));
    (words.contains(&first_word) && !is_data.contains(&true)) || name.ends_with(".pdf")
}

fn detect<'a>(mut source: Source<'a>, options: &Options) -> Result<Content<'a>> {
    let name = source.name.clone();
    let start = source.peek(BINARY_PROBE_BYTES).context(name)?;
    let encoding = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let may_hold_nul = encoding
        .or(options.encoding)
        .is_some_and(|encoding| !encoding.is_ascii_compatible());
    // One NUL can be a stray in a cell.
    if start.iter().filter(|&&byte| byte == 0).count() > 1 && !may_hold_nul {
        let database = Database::from_source(source.into_bytes()?);
        return Ok(database.map_or(Content::OtherBinary, Content::MaxMindDb));
    }

    let mut lines = Lines::new(source, options.encoding)?;
    let head: Vec<_> = lines.head().collect();
    let texts = head.iter().map(|line| line.text.trim_ascii());
    let texts = texts.filter(|text| !text.is_empty() && !is_comment(text));
    let is_named_by_user = options.format.is_some() || options.columns.is_some();
    let is_firewall = !is_named_by_user && firewall::recognises(texts.clone());
    match texts.clone().next().unwrap_or_default() {
        _ if texts
            .clone()
            .take(NFTABLES_PROBE_LINES)
            .any(firewall::is_nftables) =>
        {
            return Ok(Content::Nftables);
        }
        _ if is_firewall => return Ok(Content::Firewall(lines)),
        [b'<', ..] => return Ok(Content::Markup),
        first if json::opens(first) => return Ok(Content::Json(lines)),
        _ => {}
    }
    let sample = Sample::take(&head);
    Ok(
        match CsvHeader::find(&sample).filter(|_| !is_named_by_user) {
            Some(header) => Content::MaxMindCsv(lines, header),
            None => Content::Delimited(lines, sample),
        },
    )
}
