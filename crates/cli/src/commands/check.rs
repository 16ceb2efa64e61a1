//! `check`.

use anyhow::Result;
use bloomrange_import::ProgressBars;

use crate::args::{Check, ConnectionArgs};
use crate::filter::open::Filter;
use crate::filter::round::{Action, BATCH_LINES, Round};
use crate::output::print;
use crate::server::{FILTER, Reply, Request, Server};
use crate::stream::{Batch, Feed, Query, read_batches, run_query};

pub fn run(args: &Check, connection: &ConnectionArgs) -> Result<()> {
    let key = args.stream.key.as_encoded_bytes();
    let mut server = Server::open(connection)?;
    let filter = match (Filter::open(&mut server, key)?, args.absence.allow_missing) {
        // A lost shard is an error even so: the others show that the filter is not empty.
        (Some(filter), allow_missing) if !allow_missing || filter.is_sharded() => filter,
        (_, true) => Filter::unwatched(key, vec![key.to_vec()]),
        (_, false) => return Err(FILTER.missing(key)),
    };
    let (bars, depth) = (
        ProgressBars::unless_printing_to_terminal(),
        filter.batches_in_a_round() + 1,
    );
    let feed = read_batches(&args.stream.files, bars, BATCH_LINES..=BATCH_LINES, depth);
    let mut checker = Checker {
        filter,
        prints_found: !args.missing,
        results: Batch::default(),
    };
    run_query(&mut server, &mut checker, feed)
}

struct Checker {
    filter: Filter,
    prints_found: bool,
    results: Batch,
}

impl Query for Checker {
    type Input = Batch;
    type Job = Round;

    fn start(&self, server: &Server, first: Batch, feed: &Feed<Batch>) -> (Round, Vec<Request>) {
        let batches = self.filter.gather(first, feed);
        self.filter.start_round(server, Action::Check, batches)
    }

    fn finish(&mut self, server: &mut Server, round: Round, replies: Vec<Reply>) -> Result<()> {
        let answers = self.filter.finish_round(server, &round, replies);
        if let Some(error) = answers.error {
            return Err(error);
        }
        for (line, is_found) in round.lines().zip(answers.flags) {
            if is_found == self.prints_found {
                self.results.push(line);
            }
        }
        print(&mut self.results.text)
    }
}
