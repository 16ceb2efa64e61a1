//! `copy`.

use anyhow::{Context, Result, bail, ensure};
use indicatif::DecimalBytes;
use redis::{Value, cmd};

use super::print;
use crate::args::{Connection, Copy, PASSWORD_VARIABLE};
use crate::server::{Endpoint, Kind, Refusal, Server, Staged, is_staged};
use crate::show::{byte_bar, counted, escaped, message, quoted};

const DESTINATION_PASSWORD_VARIABLE: &str = "BLOOMRANGE_TO_AUTH";

/// valkey-bloom's filters, which a user expects to be copied and which have no chunks.
const VALKEY_BLOOM: &str = "bloomfltr";

enum Outcome {
    Copied {
        bytes: u64,
    },
    /// Another type, or deleted since the scan.
    NotOurs,
    LeftAlone(String),
}

pub fn run(args: &Copy, connection: &Connection) -> Result<()> {
    let variables = [DESTINATION_PASSWORD_VARIABLE, PASSWORD_VARIABLE];
    let destination = Endpoint::new(&args.to, &connection.tls, &variables).context("--to")?;
    let mut from = connection.open()?;
    let mut to = Server::connect(destination)?;
    let pattern = args.pattern.as_encoded_bytes();
    let (mut copied, mut total_bytes, mut others, mut left) = (0, 0, 0, 0);
    for key in from
        .keys_matching(pattern)?
        .iter()
        .filter(|key| !is_staged(key))
    {
        let outcome = match copy_key(&mut from, &mut to, key, args.replace) {
            // A refusal may be this key's alone. A lost connection or a missing module is not.
            Err(error) if error.is::<Refusal>() => Outcome::LeftAlone(format!("{error:#}")),
            outcome => outcome.with_context(|| format!("cannot copy {}", quoted(key)))?,
        };
        match outcome {
            Outcome::Copied { bytes } => {
                (copied, total_bytes) = (copied + 1, total_bytes + bytes);
                print(&mut format!("{}\n", escaped(key)).into_bytes())?;
            }
            Outcome::NotOurs => others += 1,
            Outcome::LeftAlone(reason) => {
                left += 1;
                message(format_args!("{} was not copied: {reason}", quoted(key)));
            }
        }
    }
    ensure!(
        copied + left > 0,
        "no filter or table matches {}",
        quoted(pattern)
    );
    let others = match others {
        0 => String::new(),
        _ => format!("; passed over {} of other types", counted(others, "key")),
    };
    let (copied, size) = (counted(copied, "key"), DecimalBytes(total_bytes));
    message(format_args!("Copied {copied}, {size}{others}"));
    ensure!(left == 0, "{} could not be copied", counted(left, "key"));
    Ok(())
}

fn copy_key(from: &mut Server, to: &mut Server, key: &[u8], replace: bool) -> Result<Outcome> {
    let type_name = from.type_of(key)?.unwrap_or_default();
    let Some(kind) = Kind::of(&type_name) else {
        return Ok(match type_name == VALKEY_BLOOM {
            true => Outcome::LeftAlone("valkey-bloom's filters have no chunks to copy".into()),
            false => Outcome::NotOurs,
        });
    };
    let obstacle = |to: &mut Server| -> Result<Option<String>> {
        Ok(to.type_of(key)?.and_then(|held| match Kind::of(&held) {
            None => Some(format!(
                "the destination has a {} of that name",
                escaped(held)
            )),
            Some(_) => (!replace).then(|| "the destination has it; add --replace".to_owned()),
        }))
    };
    if let Some(reason) = obstacle(to)? {
        return Ok(Outcome::LeftAlone(reason));
    }

    let mut staged = Staged::new(to, key, kind);
    let bar = byte_bar(format!("copying {}", quoted(key)), None);
    from.dump(key, kind, |cursor, chunk| {
        bar.inc(chunk.len() as u64);
        staged.load(cursor, chunk)
    })?;
    staged.await_chunks()?;
    // This is an error until the last chunk has arrived.
    staged
        .server
        .call::<Value>(kind.command("INFO").arg(&staged.name))?;
    let ttl = match from.call::<i64>(cmd("PTTL").arg(key))? {
        -1 => None,
        ..=0 => return Ok(Outcome::NotOurs),
        ttl => Some(ttl.cast_unsigned()),
    };
    let still_free = |to: &mut Server| match obstacle(to)? {
        Some(reason) => bail!(reason),
        None => Ok(()),
    };
    staged.swap(ttl, (!replace).then_some(still_free))?;
    Ok(Outcome::Copied {
        bytes: bar.position(),
    })
}
