//! A command that is fed line by line while the test changes the world around it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command};

use crate::rig::Outcome;

pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self { child, stdout }
    }

    /// A command that has failed takes no more, which shows in its outcome.
    pub fn feed(&mut self, text: &str) {
        let _ = self
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes());
    }

    /// Feeds a line, and reads one.
    pub fn ask(&mut self, line: &str) -> String {
        self.feed(&format!("{line}\n"));
        let mut answer = String::new();
        self.stdout.read_line(&mut answer).unwrap();
        answer.trim_end().to_owned()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: kill takes any numbers.
        let sent = unsafe { libc::kill(self.child.id().cast_signed(), signal) };
        assert_eq!(sent, 0);
    }

    /// Ends the input. The outcome has the output that was not read yet.
    pub fn finish(mut self) -> Outcome {
        drop(self.child.stdin.take());
        let mut stdout = Vec::new();
        self.stdout.read_to_end(&mut stdout).unwrap();
        Outcome {
            stdout,
            ..Outcome::of_child(self.child)
        }
    }
}
