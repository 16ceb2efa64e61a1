//! Streaming lines through a server in batches, in constant memory.
//!
//! One thread reads the next batch while the server works on this one and the caller handles the
//! reply to the last. A batch is cut early whenever input may keep it waiting.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use bloomrange_import::{Lines, ProgressBars, each_source};

use crate::output::OutputClosed;
use crate::server::{Reply, Request, Server};

/// With a limit on lines, this keeps a call to a few milliseconds of the server's time.
pub const BATCH_BYTES: usize = 256 << 10;

/// Lines, each followed by LF.
#[derive(Default)]
pub struct Batch {
    pub text: Vec<u8>,
    pub count: usize,
}

impl Batch {
    #[inline]
    pub fn push(&mut self, line: &[u8]) {
        self.text.extend_from_slice(line);
        self.text.push(b'\n');
        self.count += 1;
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        lines_of(&self.text)
    }
}

/// Each line that ends in LF, without it.
pub fn lines_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// What a thread reads ahead. It is not joined when dropped, since it may be waiting for input
/// that never comes.
pub struct Feed<T> {
    receiver: Receiver<T>,
    reader: JoinHandle<Result<()>>,
}

impl<T: Send + 'static> Feed<T> {
    /// `read` hands over each piece as it has it, and is held up once `depth` of them wait.
    pub fn spawn(
        depth: usize,
        read: impl FnOnce(&dyn Fn(T) -> Result<()>) -> Result<()> + Send + 'static,
    ) -> Self {
        let (sender, receiver) = sync_channel(depth);
        let hand_over = move |piece| sender.send(piece).map_err(|_| OutputClosed.into());
        let reader = thread::spawn(move || read(&hand_over));
        Self { receiver, reader }
    }

    /// `None` at the end of the input.
    pub fn wait(&self) -> Option<T> {
        self.receiver.recv().ok()
    }

    pub fn wait_at_most(&self, time: Duration) -> Option<T> {
        self.receiver.recv_timeout(time).ok()
    }

    pub fn ready(&self) -> Option<T> {
        self.receiver.try_recv().ok()
    }

    /// The error that ended the input, if one did.
    pub fn finish(self) -> Result<()> {
        let outcome = self.reader.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The lines of the files that are not blank. A batch has at most `*lines.start()` of them at
/// first, and that limit climbs to `*lines.end()`.
pub fn read_batches(
    files: &[PathBuf],
    bars: ProgressBars,
    lines: std::ops::RangeInclusive<usize>,
    depth: usize,
) -> Feed<Batch> {
    let (files, (mut limit, most)) = (files.to_vec(), lines.into_inner());
    Feed::spawn(depth, move |hand_over| {
        each_source(&files, bars, &mut |source| {
            let mut lines = Lines::new(source, None)?;
            let mut batch = Batch::default();
            while let Some(line) = lines.next_item()? {
                if !line.text.iter().all(u8::is_ascii_whitespace) {
                    batch.push(line.text);
                }
                let is_full = batch.count == limit || batch.text.len() >= BATCH_BYTES;
                if batch.count > 0 && (is_full || !lines.is_ready()) {
                    limit = most.min(limit + batch.count / 16);
                    let text = Vec::with_capacity(batch.text.len());
                    hand_over(std::mem::replace(&mut batch, Batch { text, count: 0 }))?;
                }
            }
            Ok(())
        })
    })
}

/// Work that changes nothing on the server, so that one job may be sent before another is done.
pub trait Query {
    type Input: Send + 'static;
    type Job;

    /// `feed` may have more input ready, for the same job.
    fn start(
        &self,
        server: &Server,
        input: Self::Input,
        feed: &Feed<Self::Input>,
    ) -> (Self::Job, Vec<Request>);

    fn finish(&mut self, server: &mut Server, job: Self::Job, replies: Vec<Reply>) -> Result<()>;
}

pub fn run_query<Q: Query>(server: &mut Server, query: &mut Q, feed: Feed<Q::Input>) -> Result<()> {
    let start = |server: &mut Server, query: &Q, input| {
        let (job, requests) = query.start(server, input, &feed);
        (job, server.send_all(&requests), requests)
    };
    let mut next = None;
    while let Some((job, tickets, requests)) = next
        .take()
        .or_else(|| Some(start(server, query, feed.wait()?)))
    {
        next = feed.ready().map(|input| start(server, query, input));
        let replies = server.receive_all(tickets, &requests)?;
        next = next.or_else(|| Some(start(server, query, feed.ready()?)));
        query.finish(server, job, replies)?;
    }
    feed.finish()
}
