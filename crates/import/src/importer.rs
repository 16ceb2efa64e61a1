//! One import, from its files to the finished table.

use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::Result;
use bloomrange_iptable::Built;

use crate::formats::{self, Join};
use crate::input::{ProgressBars, Source, each_file, unpack};
use crate::options::Options;
use crate::report::Report;
use crate::rows::Rows;
use crate::show::escaped;

/// Reads every file into one table. No path, or `-`, is standard input.
pub fn read_files(paths: &[PathBuf], options: &Options) -> Result<(Built, Report)> {
    let mut importer = Importer::new(options)?;
    each_file(paths, ProgressBars::Shown, &mut |file| {
        importer.unpack(file)
    })?;
    importer.finish()
}

/// Collects the rows of any number of files. Where two give the same range, the later one wins.
pub struct Importer<'a> {
    options: &'a Options,
    rows: Rows<'a>,
    join: Join<'a>,
}

impl<'a> Importer<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        Ok(Self {
            options,
            rows: Rows::new(options)?,
            join: Join::new(options),
        })
    }

    /// Reads one file, which may be compressed or an archive. The name serves only in messages.
    pub fn read(&mut self, name: &str, bytes: impl Read) -> Result<()> {
        self.unpack(Source::new(escaped(name), bytes))
    }

    /// The table, unless a file was cut short or had bad rows that the options do not accept.
    pub fn finish(mut self) -> Result<(Built, Report)> {
        self.join.finish(&mut self.rows)?;
        let (built, report) = self.rows.finish()?;
        report.check(self.options)?;
        Ok((built, report))
    }

    fn unpack(&mut self, file: Source) -> Result<()> {
        unpack(file, &mut |source| {
            self.rows.begin_file(&source.name);
            match formats::read(source, self.options, &mut self.rows, &mut self.join) {
                Err(error) if is_cut(&error) => self.rows.truncation(format!("{error:#}")),
                outcome => outcome?,
            }
            self.rows.end_file()
        })
    }
}

fn is_cut(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}
