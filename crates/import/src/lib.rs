//! From the files that users bring to a table: MaxMind DB, JSON and delimited text.

#![forbid(unsafe_code)]

mod bounds;
mod columns;
mod delimited;
pub mod input;
mod json;
mod maxmind;
mod options;
mod records;
mod report;
mod rows;
pub mod show;

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bloomrange_iptable::Built;
use encoding_rs::Encoding;

pub use columns::{Columns, field_name};
pub use delimited::format_names;
use delimited::is_comment;
pub use input::{Line, Lines, ProgressBars, Source, each_source};
pub use options::Options;
pub use report::Report;
use rows::Rows;

/// How much of a text file is looked at to choose its layout.
const HEAD_BYTES: usize = 1 << 20;

/// A MaxMind DB starts with its search tree, whose small numbers are full of NUL bytes.
const BINARY_PROBE_BYTES: usize = 64;

/// The key of a range's record in the JSON that `bloomrange export` writes.
pub const FIELDS: &str = "fields";
/// Stands for [`FIELDS`] where a name or value is not UTF-8. All of them are then in base64.
pub const FIELDS_BASE64: &str = "fields-base64";

/// Reads every file into one table. No path, or `-`, is standard input.
pub fn read_files(paths: &[PathBuf], options: &Options) -> Result<(Built, Report)> {
    let mut rows = Rows::new(options)?;
    let mut join = maxmind::csv::Join::new(options);
    each_source(paths, ProgressBars::Shown, &mut |source| {
        if source.member.as_deref().is_some_and(is_paperwork) {
            return Ok(());
        }
        rows.begin_file(&source.name);
        match read_source(source, options, &mut rows, &mut join) {
            Err(error) if is_cut(&error) => rows.doubt(format!("{error:#}")),
            outcome => outcome?,
        }
        rows.end_file();
        Ok(())
    })?;
    join.finish(&mut rows)?;
    let (built, report) = rows.finish()?;
    report.check(options)?;
    Ok((built, report))
}

/// The time in Unix milliseconds.
pub fn now() -> u64 {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_epoch.as_millis() as u64
}

/// What vendors pack beside the data.
fn is_paperwork(member: &str) -> bool {
    let name = member.to_lowercase();
    let first_word = name.split(|c: char| !c.is_alphabetic()).next();
    let words = ["readme", "license", "licence", "copyright"].map(Some);
    let is_data = [".csv", ".tsv", ".json", ".mmdb"].map(|ending| name.ends_with(ending));
    (words.contains(&first_word) && !is_data.contains(&true)) || name.ends_with(".pdf")
}

fn is_cut(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

fn read_source(
    mut source: Source,
    options: &Options,
    rows: &mut Rows,
    join: &mut maxmind::csv::Join,
) -> Result<()> {
    let name = source.name.clone();
    let start = source.peek(BINARY_PROBE_BYTES).context(name.clone())?;
    let encoding = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let may_hold_nul = encoding
        .or(options.encoding)
        .is_some_and(|encoding| !encoding.is_ascii_compatible());
    // One NUL can be a stray in a cell.
    if start.iter().filter(|&&byte| byte == 0).count() > 1 && !may_hold_nul {
        join.flush(rows);
        return maxmind::mmdb::read(source, options, rows);
    }
    let mut lines = Lines::new(source, options.encoding)?;
    let mut head = lines.head(HEAD_BYTES).map(|line| line.text.trim_ascii());
    let first = head
        .find(|text| !text.is_empty() && !is_comment(text))
        .unwrap_or_default();
    let is_json = match first {
        [b'<', ..] => {
            bail!("{name}: this is an HTML or XML page, not IP data; the download probably failed")
        }
        [b'[', rest @ ..] => matches!(rest.trim_ascii(), [] | [b'{' | b'[' | b'"' | b']', ..]),
        _ => first.starts_with(b"{"),
    };
    drop(head);
    if is_json {
        join.flush(rows);
        json::read(lines, rows)
    } else {
        delimited::read(lines, options, rows, join)
    }
}
