//! A round: some batches of lines, dealt out to their shards, sent at once and answered in order.

use anyhow::{Error, anyhow};
use bloomrange_import::show::counted;
use redis::{Cmd, Value, cmd};

use super::open::Filter;
use super::shards::shard_of;
use crate::server::{Refusal, Reply, Request, Server};
use crate::stream::{Batch, Feed};

pub const BATCH_LINES: usize = 16_384;

/// Enough that a hundred shards each get a call worth making.
const MAX_BATCHES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Check,
    Add,
    /// Slower than a bulk call, but a filter that fills midway still says which items were new.
    AddAndTell,
}

pub struct Round {
    pub batches: Vec<Batch>,
    action: Action,
    /// For each line. Empty for a filter of one key.
    shard_of_line: Vec<u16>,
    /// Each shard that got lines, and how many.
    calls: Vec<(usize, usize)>,
    failovers: u64,
}

#[derive(Default)]
pub struct Answers {
    /// For each line: whether it was found or, in an add, new. False where there is no answer.
    pub flags: Vec<bool>,
    /// How many lines the filter took.
    pub taken: u64,
    /// Why it did not take them all.
    pub error: Option<Error>,
}

impl Filter {
    pub fn batches_in_a_round(&self) -> usize {
        self.shards.len().min(MAX_BATCHES)
    }

    /// `first`, and those batches that are ready to go with it.
    pub fn gather(&self, first: Batch, feed: &Feed<Batch>) -> Vec<Batch> {
        let ready = [first]
            .into_iter()
            .chain(std::iter::from_fn(|| feed.ready()));
        ready.take(self.batches_in_a_round()).collect()
    }

    pub fn start_round(
        &self,
        server: &Server,
        action: Action,
        batches: Vec<Batch>,
    ) -> (Round, Vec<Request>) {
        let (mut shard_of_line, mut dealt) = (Vec::new(), Vec::new());
        let shares = if self.shards.len() == 1 && batches.len() == 1 {
            &batches
        } else {
            let bytes: usize = batches.iter().map(|batch| batch.text.len()).sum();
            dealt.resize_with(self.shards.len(), || Batch {
                text: Vec::with_capacity(bytes * 9 / 8 / self.shards.len()),
                count: 0,
            });
            for batch in &batches {
                shard_of_line.extend(batch.lines().map(|line| {
                    let shard = shard_of(line, self.shards.len() as u16);
                    dealt[usize::from(shard)].push(line);
                    shard
                }));
            }
            &dealt
        };
        let (mut calls, mut requests) = (Vec::new(), Vec::new());
        for (shard, share) in shares.iter().enumerate().filter(|(_, it)| it.count > 0) {
            calls.push((shard, share.count));
            let command = self.command(action, shard, share);
            requests.push(match action {
                Action::Check => Request::read(&command),
                _ => Request::write(&command),
            });
            requests.extend(self.shape.is_some().then(|| self.info_request(shard)));
        }
        let round = Round {
            batches,
            action,
            shard_of_line,
            calls,
            failovers: server.failovers(),
        };
        (round, requests)
    }

    fn command(&self, action: Action, shard: usize, lines: &Batch) -> Cmd {
        let mut command = cmd(match action {
            Action::Check => "BF.BULKEXISTS",
            Action::Add => "BF.BULKADD",
            Action::AddAndTell => "BF.INSERT",
        });
        command.arg(&self.shards[shard].key);
        command.arg(self.shape.is_some().then_some("NOCREATE"));
        match action {
            Action::AddAndTell => lines.lines().fold(command.arg("ITEMS"), Cmd::arg),
            _ => command.arg("LINES").arg(&lines.text),
        }
        .take()
    }

    pub fn finish_round(
        &mut self,
        server: &mut Server,
        round: &Round,
        replies: Vec<Reply>,
    ) -> Answers {
        let mut whole = Answers::default();
        let mut flags_by_shard = vec![Vec::new(); self.shards.len()];
        let mut replies = replies.into_iter();
        for &(shard, count) in &round.calls {
            let reply = replies.next().expect("each call has a reply");
            let mut answers = read_answers(server, round.action, count, reply);
            let info = self.shape.as_ref().and_then(|_| replies.next());
            let verified = info.map(|it| self.verify(server, shard, it.value, round.failovers));
            if let Some(Err(error)) = verified {
                answers = Answers {
                    error: Some(error),
                    ..Answers::default()
                };
            }
            whole.taken += answers.taken;
            whole.error = whole
                .error
                .or_else(|| Some(self.explain(server, shard, answers.error?)));
            answers.flags.resize(count, false);
            flags_by_shard[shard] = answers.flags;
        }
        whole.flags = if round.shard_of_line.is_empty() {
            flags_by_shard.remove(0)
        } else {
            let mut flags: Vec<_> = flags_by_shard.iter().map(|flags| flags.iter()).collect();
            let next = |&shard: &u16| flags[usize::from(shard)].next() == Some(&true);
            round.shard_of_line.iter().map(next).collect()
        };
        whole
    }
}

impl Round {
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.batches.iter().flat_map(Batch::lines)
    }

    /// About the memory that it holds.
    pub fn bytes(&self) -> usize {
        let bytes = |batch: &Batch| batch.text.capacity() + size_of::<Self>();
        self.batches.iter().map(bytes).sum()
    }
}

/// One shard's answers to its `count` lines.
fn read_answers(server: &Server, action: Action, count: usize, reply: Reply) -> Answers {
    let (flags, error): (Vec<bool>, _) = match reply.value {
        Ok(Value::BulkString(bitmap)) if bitmap.len() == count.div_ceil(8) => {
            let bits = |byte: &u8| [7, 6, 5, 4, 3, 2, 1, 0].map(|shift| byte >> shift & 1 == 1);
            let mut flags = Vec::from_iter(bitmap.iter().map(bits)).into_flattened();
            flags.truncate(count);
            (flags, None)
        }
        Ok(Value::Array(each)) => {
            let flags = each.iter().map_while(|flag| match flag {
                Value::Int(flag) => Some(*flag == 1),
                _ => None,
            });
            let refusal = each.last().and_then(|last| server.error_within(last));
            (flags.collect(), refusal.map(Error::from))
        }
        Ok(_) => (Vec::new(), None),
        Err(mut error) => {
            let refusal = error.downcast_mut::<Refusal>();
            let taken = refusal.and_then(|refusal| take_item_count(&mut refusal.text));
            (vec![false; taken.unwrap_or(0).min(count)], Some(error))
        }
    };
    // A call runs whole or not at all, so one new item shows that the lost call left no trace.
    let is_unsure = action == Action::AddAndTell && reply.is_repeat && !flags.contains(&true);
    let error = error.or_else(|| match flags.len() == count {
        true => is_unsure.then(|| lost_answers(count)),
        false => Some(server.unexpected_reply()),
    });
    Answers {
        taken: flags.len() as u64,
        flags,
        error,
    }
}

fn lost_answers(count: usize) -> Error {
    let lines = counted(count as u64, "line");
    anyhow!("a failover lost the answers to {lines}, so new ones among them were not printed")
}

/// Cuts `after N items` off the end of an error. It counts from the start of the batch, which
/// means nothing to the user.
fn take_item_count(error: &mut String) -> Option<usize> {
    let (cause, count) = error.strip_suffix(" items")?.rsplit_once(" after ")?;
    let (length, count) = (
        cause.trim_end_matches([',', ';']).len(),
        count.parse().ok()?,
    );
    error.truncate(length);
    Some(count)
}
