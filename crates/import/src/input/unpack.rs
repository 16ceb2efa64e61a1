//! Takes files out of compression, zip and tar, told apart by content.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use zip::ZipArchive;

use super::compression::{Explained, decoder_for};
use super::source::Source;
use crate::show::escaped;

/// A gzipped tar of gzipped files is three deep.
const MAX_DEPTH: usize = 4;

const TAR_MAGIC_AT: usize = 257;
const TAR_MAGIC: &[u8] = b"ustar";

pub type Visit<'a> = &'a mut dyn FnMut(Source) -> Result<()>;

/// Visits the file, decompressed, or else each of its members.
pub fn unpack(file: Source, visit: Visit) -> Result<()> {
    unpack_at(file, 0, visit)
}

fn unpack_at(mut source: Source, depth: usize, visit: Visit) -> Result<()> {
    let name = source.name.clone();
    ensure!(
        depth <= MAX_DEPTH,
        "{name}: archives are nested more than {MAX_DEPTH} deep"
    );
    if let Some(decoder) = decoder_for(&mut source).context(name.clone())? {
        let source = source.decoded(|bytes| decoder(bytes).map(Explained));
        unpack_at(source.context(name)?, depth + 1, visit)
    } else if source.starts_with(b"PK\x03\x04").context(name.clone())? {
        unzip(source, depth, visit)
    } else if is_tar(&mut source).context(name)? {
        untar(source, depth, visit)
    } else {
        visit(source)
    }
}

/// Reads no further than the first line end, so a slow pipe is not kept waiting.
fn is_tar(source: &mut Source) -> io::Result<bool> {
    let length = TAR_MAGIC_AT + TAR_MAGIC.len();
    for index in 0..length {
        if let None | Some(b'\n' | b'\r') = source.peek(index + 1)?.get(index) {
            return Ok(false);
        }
    }
    let head = &source.peek(length)?[..length];
    // Every tar header is padded with NUL, so text that happens to hold the magic is not one.
    Ok(head.ends_with(TAR_MAGIC) && head.contains(&0))
}

fn untar(source: Source, depth: usize, visit: Visit) -> Result<()> {
    let name = source.name.clone();
    let mut archive = tar::Archive::new(source.into_reader());
    for member in archive.entries()? {
        let member = member.with_context(|| format!("{name}: the tar is cut short or damaged"))?;
        if member.header().entry_type().is_file() {
            let path = escaped(member.path_bytes());
            visit_member(&name, &path, member, depth, visit)?;
        }
    }
    // A gzip checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(name)?;
    Ok(())
}

fn unzip(source: Source, depth: usize, visit: Visit) -> Result<()> {
    let name = source.name.clone();
    let mut archive = ZipArchive::new(Cursor::new(source.into_bytes()?))
        .with_context(|| format!("{name}: the zip file is cut short or damaged"))?;
    if archive.index_for_name("[Content_Types].xml").is_some() {
        bail!("{name}: this is a spreadsheet or a document; save it as CSV");
    }
    for index in 0..archive.len() {
        let member = archive.by_index(index).with_context(|| name.clone())?;
        if member.is_file() {
            let path = escaped(member.name_raw());
            visit_member(&name, &path, Explained(member), depth, visit)?;
        }
    }
    Ok(())
}

fn visit_member(
    archive: &str,
    path: &str,
    bytes: impl Read,
    depth: usize,
    visit: Visit,
) -> Result<()> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut source = Source::new(format!("{archive}/{path}"), bytes);
    source.member = Some(name.to_owned());
    unpack_at(source, depth + 1, visit)
}
