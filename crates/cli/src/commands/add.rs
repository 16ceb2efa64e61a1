//! `add`.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloomrange_import::ProgressBars;
use bloomrange_import::show::{counted, quoted};
use indicatif::{DecimalBytes, HumanCount};

use crate::args::{Add, ConnectionArgs};
use crate::filter::create::NewFilter;
use crate::filter::open::Filter;
use crate::filter::round::{Action, Answers, BATCH_LINES, Round};
use crate::output::{message, print};
use crate::server::Server;
use crate::stream::{Batch, Feed, read_batches};

/// The first writes to a large filter each touch fresh pages, which the server's system must zero.
/// Batches that start small spread that over many calls.
const FIRST_BATCH_LINES: usize = 16;

/// The replicas are asked to confirm after so many bytes of lines, or so long without any.
const MAX_UNCONFIRMED_BYTES: usize = 8 << 20;
const LULL: Duration = Duration::from_millis(100);

pub fn run(args: &Add, connection: &ConnectionArgs) -> Result<()> {
    if args.dry_run {
        return print_memory(args);
    }
    let key = args.stream.key.as_encoded_bytes();
    let mut server = Server::open(connection)?;
    let filter = server.despite_failover(|server| open_or_create(server, key, args))?;
    let (action, bars) = match args.print_new {
        true => (
            Action::AddAndTell,
            ProgressBars::unless_printing_to_terminal(),
        ),
        false => (Action::Add, ProgressBars::Shown),
    };
    let (lines, depth) = (
        FIRST_BATCH_LINES..=BATCH_LINES,
        filter.batches_in_a_round() + 1,
    );
    let feed = read_batches(&args.stream.files, bars, lines, depth);
    let mut adder = Adder {
        server,
        filter,
        action,
        unconfirmed: Vec::new(),
        unconfirmed_bytes: 0,
        taken: 0,
        new: 0,
        has_noted_growth: false,
    };
    match (adder.add_all(feed), counted(adder.taken, "item")) {
        (Err(error), items) if adder.taken > 0 => {
            Err(error.context(format!("stopped after adding {items}")))
        }
        (outcome, items) => outcome.map(|()| {
            let new = HumanCount(adder.new);
            message(format_args!("Added {items} to {}: {new} new", quoted(key)));
        }),
    }
}

fn print_memory(args: &Add) -> Result<()> {
    let new = NewFilter::new(args);
    let (each, count) = (new.memory_of_each()?, args.shards.unwrap_or(1).into());
    let mut text = format!(
        "{} would take {} with {} at an error rate of {}",
        quoted(args.stream.key.as_encoded_bytes()),
        DecimalBytes(each.saturating_mul(count)),
        counted(new.capacity, "item"),
        new.error_rate,
    );
    if args.shards.is_some() {
        text += &format!(", in {} of {}", counted(count, "shard"), DecimalBytes(each));
    }
    if new.is_left_to_server() {
        message(
            "Note: that is with --capacity 100000. With no option, the server's bf-initial-size \
             and bf-error-rate apply, and a filter that starts small takes more as it grows",
        );
    }
    print(&mut (text + "\n").into_bytes())
}

fn open_or_create(server: &mut Server, key: &[u8], args: &Add) -> Result<Filter> {
    let name = quoted(key);
    let filter = match Filter::open(server, key)? {
        Some(filter) => {
            if args.capacity.is_some() || args.error_rate.is_some() || args.ttl.is_some() {
                message(format_args!(
                    "{name} exists, and keeps its capacity, its error rate and its TTL or lack of one"
                ));
            }
            filter
        }
        None => {
            NewFilter::new(args).create(server, key)?;
            let filter = Filter::open(server, key)?;
            let filter = filter
                .with_context(|| format!("{name} was deleted or evicted as soon as it was made"))?;
            if filter.is_sharded() {
                note_uneven_spread(server, &filter);
            }
            filter
        }
    };
    if let Some(wanted) = args.window {
        ensure!(
            filter.shape.as_ref().and_then(|shape| shape.window) == Some(wanted),
            "{name} exists without a window of {wanted} seconds; drop --window, or name another key"
        );
    }
    let count = if filter.is_sharded() {
        filter.shards.len() as u64
    } else {
        0
    };
    if args.shards.is_some_and(|wanted| u64::from(wanted) != count) {
        let shards = counted(count, "shard");
        bail!("{name} exists with {shards}; drop --shards, or name another key");
    }
    Ok(filter)
}

/// A shard's slot follows from its name, so chance may favour a node.
fn note_uneven_spread(server: &mut Server, filter: &Filter) {
    let keys: Vec<_> = filter.shards.iter().map(|shard| &shard.key[..]).collect();
    let counts = server.count_by_primary(&keys).unwrap_or_default();
    if let Some((&fewest, &most)) = counts.iter().min().zip(counts.iter().max())
        && most * 100 > fewest * 115
        && most > fewest + 1
    {
        message(format_args!(
            "Note: the nodes hold from {fewest} to {most} of the shards. To even that out, move \
             some shards' slots, or start again with more shards and no hash tag in the name"
        ));
    }
}

struct Adder {
    server: Server,
    filter: Filter,
    action: Action,
    /// Rounds that a failover could still undo, since a primary replies before it replicates.
    unconfirmed: Vec<Round>,
    unconfirmed_bytes: usize,
    taken: u64,
    new: u64,
    has_noted_growth: bool,
}

impl Adder {
    /// A round waits for the answers to the one before, so that a failure leaves a known count.
    fn add_all(&mut self, feed: Feed<Batch>) -> Result<()> {
        let start = |adder: &Self, first| {
            let batches = adder.filter.gather(first, &feed);
            adder
                .filter
                .start_round(&adder.server, adder.action, batches)
        };
        let mut next = None;
        loop {
            let (round, requests) = match next.take() {
                Some(ready) => ready,
                None => match self.wait_for(&feed)? {
                    Some(first) => start(self, first),
                    None => break,
                },
            };
            let tickets = self.server.send_all(&requests);
            next = feed.ready().map(|first| start(self, first));
            let replies = self.server.receive_all(tickets, &requests)?;
            let answers = self.filter.finish_round(&mut self.server, &round, replies);
            self.record(round, answers)?;
        }
        feed.finish()
    }

    /// The next batch, or `None` at the end of the input.
    fn wait_for(&mut self, feed: &Feed<Batch>) -> Result<Option<Batch>> {
        if let Some(batch) = feed.wait_at_most(LULL) {
            return Ok(Some(batch));
        }
        self.confirm()?;
        let batch = feed.wait();
        // Much may happen in a lull, and a filter that never forgets must not get a window's item.
        self.filter.verify_all(&mut self.server)?;
        Ok(batch)
    }

    fn record(&mut self, round: Round, answers: Answers) -> Result<()> {
        self.taken += answers.taken;
        self.new += answers.flags.iter().filter(|&&is_new| is_new).count() as u64;
        if self.action == Action::AddAndTell {
            self.print_new(&round, &answers.flags)?;
        }
        if let Some(error) = answers.error {
            return Err(error);
        }
        self.note_growth();
        if self.server.can_fail_over() {
            self.unconfirmed_bytes += round.bytes();
            self.unconfirmed.push(round);
            if self.unconfirmed_bytes >= MAX_UNCONFIRMED_BYTES || self.server.has_doubtful_writes()
            {
                self.confirm()?;
            }
        }
        Ok(())
    }

    fn print_new(&self, round: &Round, flags: &[bool]) -> Result<()> {
        // To a replica that was promoted without them, these seem new a second time.
        let repeats: HashSet<_> = match self.server.has_doubtful_writes() {
            true => self.unconfirmed.iter().flat_map(Round::lines).collect(),
            false => HashSet::new(),
        };
        let mut new = Batch::default();
        for (line, &is_new) in round.lines().zip(flags) {
            if is_new && !repeats.contains(line) {
                new.push(line);
            }
        }
        print(&mut new.text)
    }

    /// Makes sure that the replicas have every line so far, adding lines again after a failover.
    fn confirm(&mut self) -> Result<()> {
        while !self.server.confirm_writes() {
            for round in &mut self.unconfirmed {
                let batches = std::mem::take(&mut round.batches);
                let requests;
                (*round, requests) = self.filter.start_round(&self.server, Action::Add, batches);
                let replies = self.server.run_all(&requests)?;
                let answers = self.filter.finish_round(&mut self.server, round, replies);
                answers.error.map_or(Ok(()), Err)?;
            }
        }
        self.filter.mark_replicated();
        (self.unconfirmed, self.unconfirmed_bytes) = Default::default();
        Ok(())
    }

    fn note_growth(&mut self) {
        if !self.has_noted_growth
            && let Some(capacity) = self.filter.outgrown_capacity()
        {
            self.has_noted_growth = true;
            message(format_args!(
                "Note: {} has outgrown its capacity of {}. It keeps its error rate, but one made \
                 with a larger --capacity would be smaller and faster",
                quoted(&self.filter.key),
                counted(capacity, "item")
            ));
        }
    }
}
