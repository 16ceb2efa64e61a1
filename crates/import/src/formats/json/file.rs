//! Reads a file line by line if each line is a row, and otherwise as whole documents.

use anyhow::{Context, Result, bail, ensure};

use super::document;
use super::inherited::Inherited;
use super::keys::{Search, names_its_range};
use super::object::Object;
use super::reader::Reader;
use crate::rows::Rows;
use crate::show::quoted;
use crate::text::{Lines, is_comment};

/// An error reply is no longer than this.
const MAX_REPLY_LINES: usize = 200;

/// Whether a file with this first line is JSON.
pub fn opens(line: &[u8]) -> bool {
    match line {
        [b'[', rest @ ..] => matches!(
            rest.trim_ascii_start(),
            [] | [b'{' | b'[' | b'"' | b']', ..]
        ),
        // `{\rtf` opens a document in Rich Text Format.
        [b'{', rest @ ..] => !rest.starts_with(b"\\"),
        _ => false,
    }
}

pub fn read(mut lines: Lines, rows: &mut Rows) -> Result<()> {
    let (mut reader, name) = (Reader::default(), lines.name.clone());
    refuse_error_reply(&mut lines).context(name.clone())?;
    if has_a_row_a_line(&mut lines) {
        read_lines(lines, &mut reader, rows)?;
    } else {
        read_documents(&lines.into_text()?, &mut reader, rows).context(name.clone())?;
    }
    reader.finish(rows).context(name)
}

/// An API's error often names the caller's own address, which must not become a ban.
fn refuse_error_reply(lines: &mut Lines) -> Result<()> {
    let head = lines
        .head()
        .take(MAX_REPLY_LINES)
        .map(|line| line.text.trim_ascii());
    let text = head.collect::<Vec<_>>().join(&b' ');
    let Some(Object(members)) = str::from_utf8(&text)
        .ok()
        .and_then(|it| Object::parse(it).ok())
    else {
        return Ok(());
    };
    for (key, value) in members {
        let value = value.get().replace([' ', '"'], "").to_lowercase();
        let is_failure = match key.to_lowercase().replace(['_', '-'], "").as_str() {
            "error" | "errors" | "errorcode" | "errormessage" => {
                !["", "null", "false", "0", "[]", "{}"].contains(&value.as_str())
            }
            "success" | "ok" => value == "false",
            "status" => ["error", "fail", "failed", "failure"].contains(&value.as_str()),
            _ => false,
        };
        ensure!(
            !is_failure,
            "the JSON is an error reply, not IP data; it reads {}",
            quoted(text.trim_ascii())
        );
    }
    Ok(())
}

fn has_a_row_a_line(lines: &mut Lines) -> bool {
    let texts = lines.head().map(|line| line.text.trim_ascii());
    let texts = texts.filter(|text| !text.is_empty() && !is_comment(text));
    let first: Vec<_> = texts.take(2).collect();
    // The second line speaks for a first that is broken, unless the first opens a document.
    let opens = |text: &&[u8]| text.ends_with(b"[") || *text == b"{" || text.starts_with(b"[");
    let is_row = |text: &&[u8]| str::from_utf8(text).is_ok_and(names_its_range);
    !first.first().is_some_and(opens) && first.iter().any(is_row)
}

fn read_lines(mut lines: Lines, reader: &mut Reader, rows: &mut Rows) -> Result<()> {
    let nothing = Inherited::default();
    while let Some(line) = lines.next_text()? {
        rows.check_memory()?;
        let json = str::from_utf8(line.text)?.trim();
        if json.is_empty() || is_comment(line.text) {
            continue;
        }
        if !line.ended && Object::parse(json).is_err_and(|error| error.is_eof()) {
            rows.stops_partway(line.number);
        } else {
            reader.take(None, json, &nothing, line.number, rows);
        }
    }
    Ok(())
}

fn read_documents(text: &str, reader: &mut Reader, rows: &mut Rows) -> Result<()> {
    let (mut line, mut counted, mut found_any) = (1, 0, false);
    for search in [Search::ByName, Search::ByValue] {
        reader.search = search;
        document::each_list(text, search, &mut |list| {
            found_any = true;
            let inherited = Inherited::new(&list, rows)?;
            if list.name.is_some() {
                rows.join_repeats();
            }
            for (key, json) in list.items {
                let start = json.as_ptr().addr() - text.as_ptr().addr();
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count() as u64;
                counted = start;
                reader.take(key.as_deref(), json, &inherited, line, rows);
                rows.check_memory()?;
            }
            Ok(())
        })?;
        if found_any || text.trim() == "[]" {
            return Ok(());
        }
    }
    bail!(
        "found no IP ranges in the JSON, which reads {}",
        quoted(text.trim())
    )
}
