//! Choosing among `lookup`'s three forms of output, and writing the two that have cells.

use anyhow::{Result, bail, ensure};
use bloomrange_import::ProgressBars;
use bloomrange_import::show::{counted, quoted};
use redis::Value;

use super::columns::{Column, choose};
use super::layout::DIALECTS;
use super::records::{ask_for_ranges, write_lines};
use super::rows::{RowKind, Rows, read_rows};
use super::tables::{BATCH_LINES, BulkLines, Tables};
use crate::args::{AddressColumn, ConnectionArgs, Lookup, LookupFormat};
use crate::formats::cells::Dialect;
use crate::output::{message, print};
use crate::server::{Reply, Request, Server};
use crate::stream::{Batch, Feed, Query, read_batches, run_query};

pub fn run(args: &Lookup, connection: &ConnectionArgs) -> Result<()> {
    ensure!(
        args.column.is_none() || args.format != Some(LookupFormat::Json),
        "--column appends cells to each line, so it cannot write JSON"
    );
    let mut server = Server::open(connection)?;
    let mut printer = Printer {
        tables: Tables::open(&mut server, args)?,
        columns: Vec::new(),
        out: Vec::new(),
        tally: Tally::default(),
    };
    let is_json = args.column.is_none() && args.format.is_none_or(|it| it == LookupFormat::Json);
    if !is_json || args.fields.is_some() {
        printer.columns = choose(&mut printer.tables, args.fields.as_deref())?;
    }
    if is_json && args.fields.is_some() {
        printer.tables.tables.iter_mut().for_each(ask_for_ranges);
    }
    match &args.column {
        Some(column) => enrich(&mut server, printer, args, column),
        None => list(&mut server, printer, args),
    }
}

/// Each line is an address, and gets a line of its own.
fn list(server: &mut Server, mut printer: Printer, args: &Lookup) -> Result<()> {
    let dialect = match args.format {
        Some(LookupFormat::Csv) => Some(Dialect::Csv(b',')),
        Some(LookupFormat::Tsv) => Some(Dialect::Tsv),
        _ => None,
    };
    if let Some(dialect) = dialect {
        let names = printer.columns.iter().map(|column| &column.name[..]);
        dialect.write_row(&mut printer.out, [&b"address"[..]].into_iter().chain(names));
        print(&mut printer.out)?;
    }
    let bars = ProgressBars::unless_printing_to_terminal();
    let feed = read_batches(&args.stream.files, bars, BATCH_LINES..=BATCH_LINES, 32);
    let mut lister = Lister { printer, dialect };
    run_query(server, &mut lister, feed)?;
    lister
        .printer
        .tally
        .complaint()
        .map_or(Ok(()), |text| bail!(text))
}

/// Each line comes out as it was, with the fields appended.
fn enrich(
    server: &mut Server,
    mut printer: Printer,
    args: &Lookup,
    column: &AddressColumn,
) -> Result<()> {
    let dialects = match args.format {
        Some(LookupFormat::Csv) => &DIALECTS[..3],
        Some(LookupFormat::Tsv) => &DIALECTS[3..4],
        _ => &DIALECTS,
    };
    run_query(
        server,
        &mut printer,
        read_rows(&args.stream.files, column, dialects),
    )?;
    match (printer.tally.complaint(), printer.tally.good) {
        (Some(text), 0) => bail!("{text}. No line had one in that column; check --column"),
        (Some(text), _) => message(format_args!("Note: {text}")),
        (None, _) => {}
    }
    Ok(())
}

#[derive(Default)]
struct Tally {
    good: u64,
    bad: u64,
    first_bad: String,
}

impl Tally {
    fn count_bad(&mut self, text: &[u8]) {
        self.bad += 1;
        if self.bad == 1 {
            self.first_bad = quoted(text);
        }
    }

    fn complaint(&self) -> Option<String> {
        let (lines, first) = (counted(self.bad, "line"), &self.first_bad);
        (self.bad > 0).then(|| format!("{lines} held no address; the first is {first}"))
    }
}

struct Printer {
    tables: Tables,
    columns: Vec<Column>,
    out: Vec<u8>,
    tally: Tally,
}

impl Printer {
    /// Moves to the next address's answers, and appends its cells if `is_wanted`.
    #[inline]
    fn append_cells(
        &mut self,
        dialect: Dialect,
        address: &[u8],
        answers: &mut [BulkLines],
        is_wanted: bool,
    ) -> Result<()> {
        answers.iter_mut().try_for_each(BulkLines::advance)?;
        match answers[0].mark {
            b'!' if address.is_empty() => {}
            b'!' => self.tally.count_bad(address),
            _ => self.tally.good += 1,
        }
        for column in self.columns.iter().filter(|_| is_wanted) {
            dialect.append(&mut self.out, &column.value(answers));
        }
        Ok(())
    }
}

fn bulk_lines(answers: &[Value]) -> Result<Vec<BulkLines<'_>>> {
    answers.iter().map(BulkLines::new).collect()
}

impl Query for Printer {
    type Input = Rows;
    type Job = Rows;

    fn start(&self, _: &Server, rows: Rows, _: &Feed<Rows>) -> (Rows, Vec<Request>) {
        let requests = self.tables.requests(&rows.addresses);
        (rows, requests)
    }

    fn finish(&mut self, _: &mut Server, rows: Rows, replies: Vec<Reply>) -> Result<()> {
        let answers = self.tables.answers(replies)?;
        let mut answers = bulk_lines(&answers)?;
        for ((text, kind), address) in rows.each().zip(rows.addresses.lines()) {
            self.out.extend_from_slice(text);
            self.append_cells(rows.dialect, address, &mut answers, kind == RowKind::Data)?;
            for column in self.columns.iter().filter(|_| kind == RowKind::Header) {
                rows.dialect.append(&mut self.out, &column.name);
            }
            self.out.extend_from_slice(rows.line_end);
        }
        print(&mut self.out)
    }
}

struct Lister {
    printer: Printer,
    /// `None` is JSON.
    dialect: Option<Dialect>,
}

impl Query for Lister {
    type Input = Batch;
    type Job = Batch;

    fn start(&self, _: &Server, addresses: Batch, _: &Feed<Batch>) -> (Batch, Vec<Request>) {
        let requests = self.printer.tables.requests(&addresses);
        (addresses, requests)
    }

    fn finish(&mut self, _: &mut Server, addresses: Batch, replies: Vec<Reply>) -> Result<()> {
        let printer = &mut self.printer;
        let answers = printer.tables.answers(replies)?;
        if let Some(dialect) = self.dialect {
            let mut answers = bulk_lines(&answers)?;
            for address in addresses.lines() {
                dialect.write(&mut printer.out, address.trim_ascii());
                printer.append_cells(dialect, address, &mut answers, true)?;
                printer.out.push(b'\n');
            }
        } else {
            let on_bad = |address: &[u8]| printer.tally.count_bad(address);
            write_lines(
                &mut printer.out,
                &addresses,
                &printer.tables.tables,
                &answers,
                on_bad,
            )?;
        }
        print(&mut printer.out)
    }
}
