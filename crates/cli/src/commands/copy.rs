//! `copy`.

use anyhow::{Context, Result, bail, ensure};
use bloomrange_base::catalog::{self, StoredType};
use bloomrange_base::dump::restamp;
use bloomrange_import::show::{byte_bar, counted, escaped, quoted};
use indicatif::DecimalBytes;
use redis::{Value, cmd};

use crate::args::{ConnectionArgs, Copy};
use crate::filter::shards::{shard_counts, shard_keys};
use crate::output::{message, print};
use crate::server::{FILTER, Need, NoRoom, Request, Server, Staged, command_for, refusal};
use crate::survey::{Found, survey};

const DESTINATION_PASSWORD_VARIABLE: &str = "BLOOMRANGE_TO_AUTH";

/// valkey-bloom's filters, which a user expects to be copied and which have no chunks.
const VALKEY_BLOOM: &str = "bloomfltr";

/// RedisBloom's. Ours are smaller.
const LARGEST_CHUNK: u64 = 16 << 20;

/// Why one key is not copied, while the others still can be.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Obstacle(String);

pub fn run(args: &Copy, connection: &ConnectionArgs) -> Result<()> {
    let variable = Some(DESTINATION_PASSWORD_VARIABLE);
    let mut from = Server::open(connection)?;
    let mut to = Server::connect(&args.to, &connection.tls, variable).context("--to")?;
    let pattern = args.pattern.as_encoded_bytes();
    let (mut copied, mut total_bytes, mut others, mut left) = (0, 0, 0, 0);
    let mut leave = |key: &[u8], reason: &str| {
        left += 1;
        message(format_args!("{} was not copied: {reason}", quoted(key)));
    };
    let keys = survey(&mut from, pattern, |key, type_name| {
        if type_name == VALKEY_BLOOM {
            return leave(key, "valkey-bloom's filters have no chunks to copy");
        }
        others += 1;
        let (key, type_name) = (quoted(key), escaped(type_name));
        message(format_args!("Passed over {key}, of type {type_name}"));
    })?;
    if let Some(key) = keys.keys().next() {
        ensure!(
            !from.shares_key_with(&mut to, key)?,
            "the source and the destination are the same database of one server or cluster, where \
             a copy would undo the writes made meanwhile. Nothing was changed. Check -u and --to"
        );
    }
    for (key, found) in &keys {
        let outcome = match *found {
            Found::Single(stored) => copy_key(&mut from, &mut to, key, stored, args),
            Found::Sharded(count) => copy_shards(&mut from, &mut to, key, count, args),
        };
        match outcome {
            Ok(Some(bytes)) => {
                (copied, total_bytes) = (copied + 1, total_bytes + bytes);
                print(&mut format!("{}\n", escaped(key)).into_bytes())?;
            }
            Ok(None) => message(format_args!(
                "Passed over {}, which has expired",
                quoted(key)
            )),
            // A refusal may be this key's alone. A lost connection or a missing module is not.
            Err(error)
                if refusal(&error).is_some() || error.is::<Obstacle>() || error.is::<NoRoom>() =>
            {
                leave(key, &format!("{error:#}"));
            }
            Err(error) => return Err(error.context(format!("cannot copy {}", quoted(key)))),
        }
    }
    ensure!(
        left > 0 || !keys.is_empty(),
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

/// Returns the bytes that were sent, or `None` if the key has expired since the scan.
fn copy_key(
    from: &mut Server,
    to: &mut Server,
    key: &[u8],
    stored: &StoredType,
    args: &Copy,
) -> Result<Option<u64>> {
    let usage = Request::read(cmd("MEMORY").arg("USAGE").arg(key)).at(key);
    // After a failover, the key at the destination may be this very copy.
    let mut may_replace = args.replace;
    let mut copy = |from: &mut Server, to: &mut Server| {
        let is_free = may_replace;
        let check = |to: &mut Server| check_destination(to, key, is_free);
        check(to)?;
        to.check_room(Need {
            keys: &[key],
            bytes: || Ok(from.run::<Option<u64>>(&usage)?.unwrap_or(0)),
            largest_request: if stored.has_chunks {
                LARGEST_CHUNK
            } else {
                u64::MAX
            },
            allow_eviction: args.eviction.allow_eviction,
        })?;
        let had_ttl = from.call::<i64>(cmd("PTTL").arg(key))? >= 0;
        let mut staged = Staged::new(to, key);
        // DUMP is atomic. Chunks are not, and a filter's count can run ahead of the bits sent.
        let state = |from: &mut Server| {
            let info = command_for(stored, "INFO").arg(key).take();
            stored.has_chunks.then(|| from.call::<Value>(&info).ok())
        };
        let before = state(from);
        let sent = send_value(from, &mut staged, key, stored);
        let has_changed = sent.is_ok() && state(from) != before;
        let ttl = match from.call::<i64>(cmd("PTTL").arg(key))? {
            -1 => None,
            ..=0 if had_ttl => return Ok(None),
            ..=0 => bail!(Obstacle("it was deleted or evicted at the source".into())),
            ttl => Some(ttl.cast_unsigned()),
        };
        let bytes = sent.map_err(|error| explain_load(staged.server, error))?;
        may_replace = true;
        staged.swap(ttl, (!is_free).then_some(check))?;
        if has_changed {
            message(format_args!(
                "Note: {} changed while it was copied. The copy may lack those writes, even if \
                 the counts agree; stop the writers and copy it again",
                quoted(key)
            ));
        }
        Ok(Some(bytes))
    };
    from.despite_failover(|from| to.despite_failover(|to| copy(from, to)))
}

/// RedisBloom answers a chunk in one of our own layouts with a bare "not found".
fn explain_load(to: &mut Server, error: anyhow::Error) -> anyhow::Error {
    let ours = Request::read(cmd("COMMAND").arg("INFO").arg("BF.BULKADD"));
    let is_foreign = refusal(&error).is_some_and(|it| it.text == "not found")
        && to
            .run::<Vec<Value>>(&ours)
            .is_ok_and(|known| known == [Value::Nil]);
    match is_foreign {
        true => {
            error.context("the destination runs RedisBloom, which reads only the classic layout")
        }
        false => error,
    }
}

fn check_destination(to: &mut Server, key: &[u8], may_replace: bool) -> Result<()> {
    let reason = match to.type_of(key)? {
        Some(held) if catalog::named(&held).is_none() => {
            format!("the destination has a {} of that name", escaped(held))
        }
        Some(_) if !may_replace => "the destination has it; add --replace".to_owned(),
        _ => return Ok(()),
    };
    bail!(Obstacle(reason))
}

/// Returns the bytes that were sent.
fn send_value(from: &mut Server, to: &mut Staged, key: &[u8], stored: &StoredType) -> Result<u64> {
    let bar = byte_bar(format!("copying {}", quoted(key)), None);
    if stored.has_chunks {
        from.dump_chunks(key, stored, |cursor, chunk| {
            bar.inc(chunk.len() as u64);
            to.load_chunk(stored, cursor, chunk)
        })?;
    }
    // RedisBloom gives no chunk at all for an empty cuckoo filter.
    if bar.position() == 0 {
        let payload = restamp(from.call(cmd("DUMP").arg(key))?);
        let payload = payload.ok_or_else(|| Obstacle("it changed type at the source".into()))?;
        bar.inc(payload.len() as u64);
        // A missing module is a clearer cause than RESTORE's "Bad data format".
        match to
            .server
            .call::<Value>(command_for(stored, "INFO").arg(&to.name))
        {
            Err(error) if refusal(&error).is_none() => return Err(error),
            _ => to.write(cmd("RESTORE").arg(&to.name).arg(0).arg(payload))?,
        }
    }
    to.await_writes()?;
    // This is an error until the last chunk has arrived.
    to.server
        .call::<Value>(command_for(stored, "INFO").arg(&to.name))?;
    Ok(bar.position())
}

/// The hash comes last, so that whoever finds it may count on every shard.
fn copy_shards(
    from: &mut Server,
    to: &mut Server,
    key: &[u8],
    count: u16,
    args: &Copy,
) -> Result<Option<u64>> {
    let is_hash = to.type_of(key)?.is_some_and(|held| held == "hash");
    match is_hash
        .then(|| shard_counts(to, &[key]))
        .transpose()?
        .as_deref()
    {
        Some(&[Some(there)]) if there == count && args.replace => {}
        // Readers there would look for items in the wrong shards.
        Some(&[Some(there)]) if args.replace => {
            let there = counted(there.into(), "shard");
            bail!(Obstacle(format!(
                "the destination has it in {there}; delete it there first"
            )));
        }
        Some([Some(_)]) => bail!(Obstacle("the destination has it; add --replace".into())),
        _ => check_destination(to, key, args.replace)?,
    }
    let keys = shard_keys(key, count);
    let lost = |shard: &[u8]| Obstacle(format!("its shard {} is gone", quoted(shard)));
    let in_shard = |shard: &[u8]| format!("its shard {}", quoted(shard));
    let mut shards = Vec::new();
    for (shard, held) in keys.iter().zip(from.types_of(&keys)?) {
        let stored = held.filter(|held| FILTER.includes(held));
        let stored = stored.and_then(|held| catalog::named(&held));
        shards.push((shard, stored.ok_or_else(|| lost(shard))?));
        check_destination(to, shard, args.replace).with_context(|| in_shard(shard))?;
    }
    let mut bytes = 0;
    for (shard, stored) in shards {
        let sent = copy_key(from, to, shard, stored, args).with_context(|| in_shard(shard))?;
        bytes += sent.ok_or_else(|| lost(shard))?;
    }
    let fields: Vec<Vec<u8>> = from.call(cmd("HGETALL").arg(key))?;
    let ttl: i64 = from.call(cmd("PTTL").arg(key))?;
    if fields.is_empty() || ttl == -2 {
        return Ok(None);
    }
    let unlink = cmd("UNLINK").arg(key).take();
    let set = cmd("HSET").arg(key).arg(fields).take();
    let expire = (ttl >= 0).then(|| cmd("PEXPIRE").arg(key).arg(ttl).take());
    let request = Request::transaction(key, [&unlink, &set].into_iter().chain(&expire));
    to.despite_failover(|to| to.run::<Vec<Value>>(&request))?;
    Ok(Some(bytes))
}
