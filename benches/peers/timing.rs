//! The server's CPU time for pipelined commands.

use bloomrange_testkit::{Server, encode};

/// Sent at once, before any reply is read.
const PIPELINE_BYTES: usize = 128 << 10;

/// Commands encoded beforehand, so that the client takes little from the machine while timing.
#[derive(Default)]
pub struct Requests {
    /// The bytes of each pipeline, and how many commands they hold.
    pipelines: Vec<(Vec<u8>, usize)>,
}

pub struct Timed {
    pub nanoseconds: f64,
    /// As they came over the wire, for the caller to check.
    pub replies: Vec<u8>,
}

impl Requests {
    pub fn push<T: AsRef<[u8]>>(&mut self, words: &[T]) {
        if self
            .pipelines
            .last()
            .is_none_or(|(bytes, _)| bytes.len() >= PIPELINE_BYTES)
        {
            self.pipelines.push(Default::default());
        }
        let (bytes, commands) = self.pipelines.last_mut().unwrap();
        encode(bytes, words);
        *commands += 1;
    }

    pub fn time(&self, server: &Server) -> Timed {
        let (mut wire, mut replies) = (server.wire(), Vec::new());
        let before = server.cpu_time();
        for (bytes, commands) in &self.pipelines {
            wire.send(bytes);
            (0..*commands).for_each(|_| wire.receive(&mut replies));
        }
        Timed {
            nanoseconds: (server.cpu_time() - before).as_nanos() as f64,
            replies,
        }
    }
}
