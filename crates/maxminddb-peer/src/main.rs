//! `maxminddb-peer CITY.mmdb < addresses` looks each line up in process, and prints what
//! `IPRANGE.BULKGET ... FIELDS country_code city` replies. On standard error it gives the nanoseconds
//! that the lookups took, without reading, parsing or printing.
//!
//! It is a program of its own so that it is fully optimised, which the benchmark's client is not.

use std::io::{BufWriter, Write, read_to_string, stdin, stdout};
use std::net::IpAddr;
use std::time::Instant;

use anyhow::{Context, Result};
use maxminddb::{Reader, path};

fn main() -> Result<()> {
    let file = std::env::args_os().nth(1).context("name a .mmdb file")?;
    let reader = Reader::open_readfile(file)?;
    let text = read_to_string(stdin())?;
    let addresses: Vec<IpAddr> = text.lines().map(str::parse).collect::<Result<_, _>>()?;
    let mut answers = vec![Some([""; 2]); addresses.len()];

    let start = Instant::now();
    for (answer, &address) in answers.iter_mut().zip(&addresses) {
        let found = reader.lookup(address)?;
        let country: Option<&str> = found.decode_path(&path!["country", "iso_code"])?;
        let city: Option<&str> = found.decode_path(&path!["city", "names", "en"])?;
        *answer = (found.has_data()).then(|| [country, city].map(Option::unwrap_or_default));
    }
    eprintln!("{}", start.elapsed().as_nanos());

    let mut out = BufWriter::new(stdout().lock());
    for answer in answers {
        match answer {
            Some([country, city]) => writeln!(out, "1\t{country}\t{city}")?,
            None => writeln!(out, "0")?,
        }
    }
    Ok(out.flush()?)
}
