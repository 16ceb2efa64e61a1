//! How a new or rebuilt filter reaches replicas and the AOF.
//!
//! No setting has a say there, and a classic filter goes only in commands that RedisBloom knows,
//! since the replica may be running it.

use std::ffi::CStr;

use bloomrange_base::Chunk;
use bloomrange_bloom::syntax::CreateOptions;
use bloomrange_bloom::{FORMAT_VERSION, Filter, Kind, Span, Spec};
use bloomrange_host::{Change, OwnedArgs, Part, Replay, Write};

use crate::filters::LastCreation;

/// RedisBloom's `BF.RESERVE` refuses more, though its `BF.LOADCHUNK` does not.
const REDISBLOOM_MAX_CAPACITY: u64 = 1 << 30;

/// Whether RedisBloom would refuse or misread these options of `BF.INSERT`.
#[inline]
pub fn is_only_ours(options: &CreateOptions) -> bool {
    options.ttl_seconds.is_some() || options.capacity > Some(REDISBLOOM_MAX_CAPACITY)
}

pub fn creation(write: &Write, spec: Spec, filter: &Filter) -> Change {
    thread_local! {
        static LAST: LastCreation<Spec> = const { LastCreation::none() };
    }
    if filter.is_classic() && spec.capacity > REDISBLOOM_MAX_CAPACITY {
        return load(write, c"bf.reserve", filter.empty_chunks());
    }
    let replay = |args: &OwnedArgs| {
        write.change(
            c"bf.reserve",
            Replay::Command(c"BF.RESERVE", &[Part::Args(args)]),
        )
    };
    LAST.with(|last| last.with_args(spec, spell_out, replay))
}

/// RedisBloom reads the classic form as we do, and refuses the others for their length.
fn spell_out(spec: Spec) -> String {
    let layout = match spec.kind {
        Kind::Classic => "CLASSIC".to_owned(),
        Kind::Blocked => format!("BLOCKED {FORMAT_VERSION}"),
        Kind::Window(Span { seconds, slices }) => {
            format!("WINDOW {seconds} SLICES {slices} BLOCKED {FORMAT_VERSION}")
        }
    };
    let expansion = if spec.scaling { spec.expansion } else { 0 };
    format!(
        "{:e} {} EXPANSION {expansion} {layout}",
        spec.error_rate, spec.capacity
    )
}

/// For a command of our own that changed a whole filter. A classic one is deleted and loaded again
/// from `chunks`, and gets back the key's `expiry`.
pub fn replacement(
    write: &Write,
    event: &'static CStr,
    filter: &Filter,
    chunks: impl Iterator<Item = Chunk>,
    expiry: Option<u64>,
) -> Change {
    let goes_in_chunks = filter.is_classic() && write.has_followers();
    if !(goes_in_chunks && write.replicate(Replay::Command(c"DEL", &[]))) {
        return write.change(event, Replay::Verbatim);
    }
    let change = load(write, event, chunks);
    expiry
        .into_iter()
        .for_each(|expiry| write.replicate_expiry(expiry));
    change
}

fn load(write: &Write, event: &'static CStr, chunks: impl Iterator<Item = Chunk>) -> Change {
    chunks.fold(Change::none(), |change, Chunk { cursor, data }| {
        let parts = [Part::Integer(cursor), Part::Bytes(&data)];
        change.and(write.change(event, Replay::Command(c"BF.LOADCHUNK", &parts)))
    })
}
