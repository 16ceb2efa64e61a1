//! Streaming lines through a server in batches, in constant memory.
//!
//! One thread reads and encodes the next batch while the server works on this one and the caller
//! handles the reply to the last. A batch is cut early whenever input may keep it waiting.

use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use anyhow::Result;
use redis::{Cmd, Value};

use crate::server::{Request, Server};
use bloomrange_import::input::{Lines, ProgressBars, each_source};

/// With the limit on lines, this keeps a call to a few milliseconds of the server's time.
const MAX_BYTES: usize = 256 << 10;

const FIRST_WRITE_LINES: usize = 16;

/// Lines that are not blank, each followed by LF.
#[derive(Default)]
pub struct Batch {
    pub text: Vec<u8>,
    pub count: usize,
}

impl Batch {
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', &self.text)
            .map(move |end| &self.text[std::mem::replace(&mut start, end + 1)..end])
    }
}

pub struct Job<F> {
    pub files: Vec<PathBuf>,
    pub progress: ProgressBars,
    pub max_lines: usize,
    /// A write waits for the reply to the one before, so that a failure leaves a known count.
    pub writes: bool,
    pub command: F,
}

type Prepared = (Batch, Request);

impl<F: Fn(&Batch) -> Cmd + Send + 'static> Job<F> {
    /// Hands each batch and its reply to `handle`, in order.
    pub fn run(
        self,
        server: &mut Server,
        mut handle: impl FnMut(&Batch, Value) -> Result<()>,
    ) -> Result<()> {
        let (sender, batches) = sync_channel(2);
        let writes = self.writes;
        // Not joined on failure, since it may be waiting for input that never comes.
        let reader = thread::spawn(move || self.read(&sender));
        let mut in_flight = None;
        loop {
            let (batch, request) = match in_flight.take() {
                Some(sent) => sent,
                None => match server.idle_during(|| batches.recv()) {
                    Ok(next) => sent(server, next)?,
                    Err(_) => break,
                },
            };
            let (reply, next) = match (!writes).then(|| batches.try_recv()) {
                Some(Ok(next)) => (server.send_then_receive(&next.1, &request)?, Some(Ok(next))),
                _ => (
                    server.receive(&request)?,
                    batches.try_recv().ok().map(|next| sent(server, next)),
                ),
            };
            handle(&batch, reply)?;
            in_flight = next.transpose()?;
        }
        reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn read(&self, sender: &SyncSender<Prepared>) -> Result<()> {
        // The first writes to a large filter each touch fresh pages, which the server's system must
        // zero. Batches that start small spread that over many calls.
        let mut max_lines = if self.writes {
            FIRST_WRITE_LINES
        } else {
            self.max_lines
        };
        each_source(&self.files, self.progress, &mut |source| {
            let mut lines = Lines::new(source, None)?;
            let mut batch = Batch::default();
            while let Some(line) = lines.next_item()? {
                if !line.text.iter().all(u8::is_ascii_whitespace) {
                    batch.text.extend_from_slice(line.text);
                    batch.text.push(b'\n');
                    batch.count += 1;
                }
                let is_full = batch.count == max_lines || batch.text.len() >= MAX_BYTES;
                if batch.count > 0 && (is_full || !lines.is_ready()) {
                    max_lines = self.max_lines.min(max_lines + batch.count / 16);
                    let request = Request::one(&(self.command)(&batch));
                    let text = Vec::with_capacity(batch.text.len());
                    let full = std::mem::replace(&mut batch, Batch { text, count: 0 });
                    sender
                        .send((full, request))
                        .map_err(|_| super::OutputClosed)?;
                }
            }
            Ok(())
        })
    }
}

fn sent(server: &mut Server, next: Prepared) -> Result<Prepared> {
    server.send(&next.1).map(|()| next)
}
