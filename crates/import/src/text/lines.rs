//! Lines that end in LF, CRLF or CR, borrowed from one buffer.

use std::io::{self, Read};

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::is_comment;
use crate::input::{Source, read_to_end};

const MAX_LINE_BYTES: usize = 16 << 20;
const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";
/// How much of a file is looked at to tell its format.
const HEAD_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 256 << 10;

/// A line without its line end.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub number: u64,
    /// False for a last line with no line end, which a broken download may have cut.
    pub ended: bool,
}

pub struct Lines<'a> {
    pub name: String,
    bytes: Box<dyn Read + 'a>,
    /// The encoding being decoded, where that is not UTF-8.
    decoding: Option<&'static Encoding>,
    buffer: Vec<u8>,
    start: usize,
    /// There is no line end from `start` to here.
    searched: usize,
    end: usize,
    number: u64,
    after_cr: bool,
    /// Why reading stopped. An error waits here until the lines before it are taken.
    stopped: Option<io::Result<()>>,
}

impl<'a> Lines<'a> {
    /// Decodes as a byte-order mark or else `encoding` says. Other bytes pass unchanged.
    pub fn new(mut source: Source<'a>, encoding: Option<&'static Encoding>) -> Result<Self> {
        let name = source.name.clone();
        let mut marked = None;
        for mark in [UTF_8_MARK, b"\xff\xfe", b"\xfe\xff"] {
            if source.starts_with(mark).with_context(|| name.clone())? {
                marked = Encoding::for_bom(mark).map(|(encoding, _)| encoding);
            }
        }
        let decoding = marked.or(encoding).filter(|&encoding| encoding != UTF_8);
        let bytes: Box<dyn Read> = if marked.is_some() || decoding.is_some() {
            let mut decoder = DecodeReaderBytesBuilder::new();
            decoder.encoding(decoding).utf8_passthru(true);
            Box::new(decoder.strip_bom(true).build(source.into_reader()))
        } else {
            Box::new(source.into_reader())
        };
        Ok(Self {
            name,
            bytes,
            decoding,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            searched: 0,
            end: 0,
            number: 0,
            after_cr: false,
            stopped: None,
        })
    }

    /// The lines in about the first megabyte. They are left to be read.
    pub(crate) fn head(&mut self) -> impl Iterator<Item = Line<'_>> {
        let mut length = HEAD_BYTES;
        while self.stopped.is_none() && length <= MAX_LINE_BYTES {
            // However long lines are, a header and a row are needed.
            let line_ends = || memchr::memchr2_iter(b'\n', b'\r', &self.buffer[..self.end]);
            if self.end < length {
                self.fill();
            } else if line_ends().nth(3).is_none() {
                length *= 2;
            } else {
                break;
            }
        }
        let whole = matches!(self.stopped, Some(Ok(())));
        let mut rest = &self.buffer[..self.end];
        (1..).map_while(move |number| {
            let found = memchr::memchr2(b'\n', b'\r', rest);
            let last = (!rest.is_empty() && (whole || number == 1)).then_some(rest.len());
            let (text, after) = rest.split_at(found.or(last)?);
            let line_end = if after.starts_with(b"\r\n") { 2 } else { 1 };
            rest = after.get(line_end..).unwrap_or_default();
            let ended = found.is_some();
            Some(Line {
                text,
                number,
                ended,
            })
        })
    }

    /// Whether the next call of [`Lines::next_item`] is sure not to wait for input.
    pub fn is_ready(&mut self) -> bool {
        self.line_end().is_some()
    }

    /// The next line, whatever its bytes. Files joined with `cat` keep their byte-order marks,
    /// so one is dropped from any line.
    #[inline]
    pub fn next_item(&mut self) -> Result<Option<Line<'_>>> {
        Ok(self.advance()?.map(|(span, ended)| self.line(span, ended)))
    }

    /// The next line, which must be valid in the file's encoding.
    #[inline]
    pub fn next_text(&mut self) -> Result<Option<Line<'_>>> {
        let Some((span, ended)) = self.advance()? else {
            return Ok(None);
        };
        let line = self.line(span, ended);
        if !line.text.is_ascii() {
            self.check_encoding(line)?;
        }
        Ok(Some(line))
    }

    fn check_encoding(&self, line: Line) -> Result<()> {
        let encoding = match (str::from_utf8(line.text), self.decoding) {
            (Ok(text), Some(encoding)) if text.contains(char::REPLACEMENT_CHARACTER) => encoding,
            (Ok(_), _) => return Ok(()),
            (Err(error), _) if error.error_len().is_none() && !line.ended => {
                let cut = "it is cut short inside a character, or needs --encoding";
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, cut))
                    .with_context(|| self.name.clone());
            }
            (Err(_), _) => UTF_8,
        };
        bail!(
            "{}:{}: the text is not {}; name its encoding, as in --encoding gbk or \
             --encoding windows-1252",
            self.name,
            line.number,
            encoding.name()
        )
    }

    fn line(&self, span: std::ops::Range<usize>, ended: bool) -> Line<'_> {
        let text = &self.buffer[span];
        Line {
            text: text.strip_prefix(UTF_8_MARK).unwrap_or(text),
            number: self.number,
            ended,
        }
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<(std::ops::Range<usize>, bool)>> {
        let (end, ended) = loop {
            if let Some(end) = self.line_end() {
                self.after_cr = self.buffer[end] == b'\r';
                break (end, true);
            }
            if self.stopped.is_none() && self.end - self.start > MAX_LINE_BYTES {
                let (name, number, most) = (&self.name, self.number + 1, MAX_LINE_BYTES >> 20);
                bail!("{name}:{number}: the line is longer than {most} MiB");
            }
            match self.stopped.take() {
                None => self.fill(),
                Some(Err(error)) => return Err(error).with_context(|| self.name.clone()),
                Some(Ok(())) => {
                    self.stopped = Some(Ok(()));
                    if self.start == self.end {
                        return Ok(None);
                    }
                    break (self.end, false);
                }
            }
        };
        let span = self.start..end;
        self.start = end + usize::from(ended);
        self.searched = self.start;
        self.number += 1;
        Ok(Some((span, ended)))
    }

    /// The whole of a file that is yet unread, as valid text with lines of any length. Each line
    /// end has an LF, and byte-order marks and comment lines become spaces.
    pub(crate) fn into_text(mut self) -> Result<String> {
        self.buffer.truncate(self.end);
        let rest = self.stopped.take();
        rest.unwrap_or_else(|| read_to_end(&mut self.bytes, &mut self.buffer))
            .with_context(|| self.name.clone())?;
        (self.end, self.stopped) = (self.buffer.len(), Some(Ok(())));
        while let Some((span, ended)) = self.advance()? {
            let line = self.line(span.clone(), ended);
            if !line.text.is_ascii() {
                self.check_encoding(line)?;
            }
            if is_comment(line.text) {
                self.buffer[span.clone()].fill(b' ');
            } else if self.buffer[span.clone()].starts_with(UTF_8_MARK) {
                self.buffer[span.start..][..UTF_8_MARK.len()].fill(b' ');
            }
            if ended && !self.buffer[span.end..].starts_with(b"\r\n") {
                self.buffer[span.end] = b'\n';
                self.after_cr = false;
            }
        }
        Ok(String::from_utf8(self.buffer)?)
    }

    #[inline]
    fn line_end(&mut self) -> Option<usize> {
        if self.after_cr && self.start < self.end {
            self.after_cr = false;
            self.start += usize::from(self.buffer[self.start] == b'\n');
            self.searched = self.start;
        }
        let found = memchr::memchr2(b'\n', b'\r', &self.buffer[self.searched..self.end]);
        self.searched = found.map_or(self.end, |offset| self.searched + offset);
        found.map(|_| self.searched)
    }

    fn fill(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.searched -= self.start;
            self.end -= self.start;
            self.start = 0;
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(2 * self.end, 0);
        }
        match self.bytes.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.stopped = Some(Ok(())),
            Ok(count) => self.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => self.stopped = Some(Err(error)),
        }
    }
}
