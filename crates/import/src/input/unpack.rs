//! gzip, zip and tar, told apart by content.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::Source;
use crate::show::escaped;

/// A gzipped tar of gzipped files is three deep.
const MAX_DEPTH: usize = 4;

const TAR_MAGIC_AT: usize = 257;
const TAR_MAGIC: &[u8] = b"ustar";

const UNSUPPORTED: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh91AY&SY", "bzip2"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
];

type Visit<'a> = &'a mut dyn FnMut(Source) -> Result<()>;

pub fn unpack(mut source: Source, depth: usize, visit: Visit) -> Result<()> {
    let name = source.name.clone();
    ensure!(
        depth <= MAX_DEPTH,
        "{name}: archives are nested more than {MAX_DEPTH} deep"
    );
    let mut starts_with = |magic| source.starts_with(magic).with_context(|| name.clone());
    for (magic, format) in UNSUPPORTED {
        ensure!(
            !starts_with(magic)?,
            "{name}: compressed with {format}; unpack it first, or pipe it in"
        );
    }
    if starts_with(b"\x1f\x8b")? {
        let member = source.member.take();
        let bytes = Explained(MultiGzDecoder::new(source.into_reader()));
        let mut source = Source::new(name, bytes);
        source.member = member;
        unpack(source, depth + 1, visit)
    } else if starts_with(b"PK\x03\x04")? {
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
    let mut bytes = Vec::new();
    let read = source.into_reader().read_to_end(&mut bytes);
    read.with_context(|| name.clone())?;
    let mut archive = ZipArchive::new(Cursor::new(bytes))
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
    // macOS packs hidden files beside the user's own.
    if name.starts_with('.') {
        return Ok(());
    }
    let mut source = Source::new(format!("{archive}/{path}"), bytes);
    source.member = Some(name.to_owned());
    unpack(source, depth + 1, visit)
}

/// Puts a decompressor's errors in a user's words. `UnexpectedEof` stays the sign of a cut.
struct Explained<R>(R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            kind @ io::ErrorKind::UnexpectedEof => {
                io::Error::new(kind, "the compressed data is cut short")
            }
            kind @ (io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData) => {
                io::Error::new(kind, format!("the compressed data is damaged ({error})"))
            }
            _ => error,
        })
    }
}
