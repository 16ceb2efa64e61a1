//! A private server, and the command pointed at it.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use bloomrange_testkit::{Client, Config, Server, built};

/// The command with piped streams, and without any password from the tester's environment.
pub fn bloomrange(url: &str, args: &str) -> Command {
    let mut command = Command::new(built("bloomrange"));
    command.args(["-u", url]).args(args.split_whitespace());
    command
        .env_remove("REDISCLI_AUTH")
        .env_remove("BLOOMRANGE_TO_AUTH");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

pub struct Outcome {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let (mut child, input) = (command.spawn().unwrap(), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            // A command that fails early leaves its input unread.
            scope.spawn(move || stdin.write_all(input));
            Self::of_child(child)
        })
    }

    pub fn of_child(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            success: output.status.success(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Standard output, of a run that must succeed.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(self.success, "it failed: {}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    /// Must succeed, and say this on either stream.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        let said = format!("{}{}", self.ok(), self.stderr);
        assert!(said.contains(words), "no {words:?} in: {said}");
        self
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &Self {
        let (out, said) = (String::from_utf8_lossy(&self.stdout), &self.stderr);
        assert!(!self.success, "expected {words:?}, but it succeeded: {out}");
        assert!(said.contains(words), "no {words:?} in: {said}");
        self
    }
}

/// Commands run in the server's folder, where [`Rig::file`] writes.
pub struct Rig {
    pub server: Server,
    pub client: Client,
}

impl Rig {
    pub fn start() -> Self {
        Self::with(&Config::default())
    }

    pub fn with(config: &Config) -> Self {
        let server = config.start();
        let client = server.client();
        Self { server, client }
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.server.dir().join(name), contents).unwrap();
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = bloomrange(&self.server.url(), args);
        command.current_dir(self.server.dir());
        command
    }

    pub fn pipe(&self, args: &str, input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(args), input)
    }

    /// Imports into a new table `t`.
    pub fn import(&mut self, options: &str, input: impl AsRef<[u8]>) -> Outcome {
        self.client.run("DEL t");
        self.pipe(&format!("import t {options}"), input)
    }

    /// A line a range, as the module gives it: `first-last name=value ...`.
    pub fn table(&mut self, key: &str) -> Vec<String> {
        let (mut cursor, mut table) = ("0".to_owned(), Vec::new());
        loop {
            let records: Vec<Vec<Vec<u8>>>;
            (cursor, records) = self
                .client
                .get(&format!("IPRANGE.SCAN {key} {cursor} COUNT 1000"));
            table.extend(records.iter().map(|record| describe(record)));
            if cursor == "0" {
                return table;
            }
        }
    }
}

fn describe(record: &[Vec<u8>]) -> String {
    let text = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.escape_ascii().to_string(),
    };
    let fields = record[2..].chunks(2);
    let fields = fields.map(|field| format!(" {}={}", text(&field[0]), text(&field[1])));
    text(&record[1]) + &fields.collect::<String>()
}
