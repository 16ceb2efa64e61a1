//! Imports files that are held in memory, with options spelt as on the command line.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::Result;
use bloomrange_import::show::counted;
use bloomrange_import::{Columns, Importer, Options, Report, field_name};
use bloomrange_iptable::{Built, CLIENT, Range, Spelling, Stored, Table};
use encoding_rs::Encoding;
use indicatif::HumanCount;

pub struct Outcome {
    pub success: bool,
    /// The summary, or the error.
    pub text: String,
    pub notes: Vec<String>,
}

impl Outcome {
    #[track_caller]
    pub fn ok(&self) -> &Self {
        assert!(self.success, "it failed: {}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        let said = &self.ok().text;
        assert!(said.contains(words), "no {words:?} in: {said}");
        self
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &Self {
        let said = &self.text;
        assert!(
            !self.success,
            "expected {words:?}, but it succeeded: {said}"
        );
        assert!(said.contains(words), "no {words:?} in: {said}");
        self
    }
}

#[derive(Default)]
pub struct Rig {
    files: HashMap<String, Vec<u8>>,
    /// What the last import built.
    pub built: Table,
}

impl Rig {
    pub fn file(&mut self, name: &str, contents: impl AsRef<[u8]>) {
        self.files.insert(name.into(), contents.as_ref().into());
    }

    /// Reads the files that `args` names. No name, or `-`, stands for `input`.
    pub fn import(&mut self, args: &str, input: impl AsRef<[u8]>) -> Outcome {
        let (success, built, text, notes) = match self.read(args, input.as_ref()) {
            Ok((built, report)) => (true, load(&built), summary(&built, &report), report.notes),
            Err(error) => (false, Table::default(), format!("{error:#}"), Vec::new()),
        };
        self.built = built;
        Outcome {
            success,
            text,
            notes,
        }
    }

    /// A line a range: `first-last name=value ...`.
    pub fn table(&self) -> Vec<String> {
        let entries = self.built.entries_after(None).map(|entry| {
            let expiry = entry.expires_at.map(|time| format!(" expires-at={time}"));
            let fields = entry.fields.map(|(name, value)| {
                let [name, value] = [name, value].map(String::from_utf8_lossy);
                format!(" {name}={value}")
            });
            entry.range.to_string() + &expiry.into_iter().chain(fields).collect::<String>()
        });
        entries.collect()
    }

    fn read(&self, args: &str, input: &[u8]) -> Result<(Built, Report)> {
        let (mut options, mut names) = (Options::default(), Vec::new());
        let mut args = args.split_whitespace();
        while let Some(arg) = args.next() {
            let mut value = || args.next().unwrap();
            let list = |text: &str| text.split(',').map(field_name).collect::<Vec<_>>();
            match arg {
                "--allow-truncated" => options.allow_truncated = true,
                "--skip-bad-rows" => options.skip_bad_rows = true,
                "--columns" => options.columns = Some(Columns::given(&list(value()))?),
                "--encoding" => options.encoding = Encoding::for_label(value().as_bytes()),
                "--expires-at" => options.default_expiry = Some(value().parse()?),
                "--fields" => options.fields = Some(list(value())),
                "--format" => options.format = Some(value().into()),
                "--language" => options.language = Some(value().into()),
                "--set" => {
                    let (name, value) = value().split_once('=').unwrap();
                    options.extra_fields.push((name.into(), value.into()));
                }
                "--exclude" => {
                    for range in value().split(',') {
                        options
                            .exclude
                            .push(Range::parse(range.as_bytes(), Spelling::FILE)?);
                    }
                }
                name => names.push(name),
            }
        }
        let mut importer = Importer::new(&options)?;
        for name in if names.is_empty() { vec!["-"] } else { names } {
            match name {
                "-" => importer.read("standard input", input)?,
                _ => importer.read(name, &self.files[name][..])?,
            }
        }
        importer.finish()
    }
}

#[track_caller]
pub fn assert_reads(title: &str, input: impl AsRef<[u8]>, expected: &[&str]) {
    let mut rig = Rig::default();
    rig.import("", input).says(title);
    assert_eq!(rig.table(), expected);
}

#[track_caller]
pub fn assert_refused(cases: &[(&[u8], &str)]) {
    for (input, cause) in cases {
        Rig::default().import("", input).fails_with(cause);
    }
}

/// The table that a server would make of the chunks.
fn load(built: &Built) -> Table {
    let mut chunks = built.chunks();
    let Some(first) = chunks.next() else {
        return Table::default();
    };
    let limits = &CLIENT;
    let mut stored = Stored::from_first_chunk(Some(first.cursor), &first.data, limits).unwrap();
    for chunk in chunks {
        stored
            .load_chunk(Some(chunk.cursor), &chunk.data, limits)
            .unwrap();
    }
    stored.table().unwrap().clone()
}

fn summary(built: &Built, report: &Report) -> String {
    let counts = built.summary().counts;
    let mut text = format!(
        "{} IPv4, {} IPv6\n",
        HumanCount(counts.ipv4),
        HumanCount(counts.ipv6)
    );
    for (file, layout) in &report.layouts {
        writeln!(text, "{file}: {layout}").unwrap();
    }
    for (reason, &rows) in &report.skipped {
        writeln!(text, "{} {reason}", counted(rows, "row")).unwrap();
    }
    text + &[&report.truncations[..], &report.notes].concat().join("\n")
}
