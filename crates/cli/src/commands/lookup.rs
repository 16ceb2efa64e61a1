//! `lookup`.

use anyhow::{Context, Result, bail, ensure};
use redis::{Value, cmd};

use super::batches::{Batch, Job};
use super::print;
use crate::args::{Connection, Stream};
use crate::record_json::{EXPIRES_AT, RANGE, write_key, write_members, write_text};
use crate::server::Kind;
use crate::show::{counted, quoted};
use bloomrange_import::input::ProgressBars;

const BATCH_LINES: usize = 1000;

const UNEXPECTED: &str = "the server's reply is not one record for each address";

pub fn run(args: &Stream, connection: &Connection) -> Result<()> {
    let key = args.key.as_encoded_bytes().to_vec();
    let mut server = connection.open()?;
    server.require(&key, Kind::Table)?;
    let job = Job {
        files: args.files.clone(),
        progress: ProgressBars::unless_printing_to_terminal(),
        max_lines: BATCH_LINES,
        writes: false,
        command: move |batch: &Batch| {
            let mut command = cmd("IPRANGE.MGET");
            command.arg(&key);
            for address in batch.lines() {
                // As it stands, this line would be taken for the command's keyword.
                let is_keyword = address.eq_ignore_ascii_case(b"FIELDS");
                command.arg(if is_keyword { b" FIELDS" } else { address });
            }
            command
        },
    };
    let (mut out, mut bad, mut first_bad) = (Vec::new(), 0, None);
    job.run(&mut server, |batch, reply| {
        let records = reply.as_sequence().filter(|all| all.len() == batch.count);
        for (address, record) in batch.lines().zip(records.context(UNEXPECTED)?) {
            out.extend_from_slice(b"{\"address\":");
            write_text(&mut out, String::from_utf8_lossy(address).trim())?;
            out.push(b',');
            write_answer(&mut out, record)?;
            out.extend_from_slice(b"}\n");
            if let Value::ServerError(_) = record {
                bad += 1;
                first_bad.get_or_insert_with(|| quoted(address));
            }
        }
        print(&mut out)
    })?;
    if let Some(first) = first_bad {
        bail!(
            "{} held no address; the first is {first}",
            counted(bad, "line")
        );
    }
    Ok(())
}

fn write_answer(out: &mut Vec<u8>, record: &Value) -> Result<()> {
    match record {
        Value::Nil => {
            write_key(out, RANGE)?;
            out.extend_from_slice(b"null");
        }
        Value::ServerError(error) => {
            write_key(out, "error")?;
            write_text(out, error.details().unwrap_or_default())?;
        }
        _ => {
            let (pairs, odd) = record.as_sequence().unwrap_or_default().as_chunks();
            ensure!(odd.is_empty(), UNEXPECTED);
            let ([_, range], mut fields) = pairs.split_first().context(UNEXPECTED)?;
            let mut expires_at = None;
            if let [[name, time], rest @ ..] = fields
                && bytes(name) == EXPIRES_AT.as_bytes()
            {
                (expires_at, fields) = (Some(redis::from_redis_value_ref(time)?), rest);
            }
            let fields = fields
                .iter()
                .map(|[name, value]| (bytes(name), bytes(value)));
            write_members(out, bytes(range), expires_at, fields)?;
        }
    }
    Ok(())
}

fn bytes(value: &Value) -> &[u8] {
    match value {
        Value::BulkString(bytes) => bytes,
        Value::SimpleString(text) => text.as_bytes(),
        _ => &[],
    }
}
