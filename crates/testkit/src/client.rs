//! A connection with short ways to say what a test expects.

use redis::{Cmd, Connection, FromRedisValue, RedisResult, ToRedisArgs, Value};

use crate::wait::wait_until;

/// A `line` is split at spaces. What `more` holds follows it, byte for byte.
pub struct Client(pub Connection);

const NOTHING: &[&str] = &[];

impl Client {
    #[track_caller]
    pub fn connect(url: &str) -> Self {
        Self(redis::Client::open(url).unwrap().get_connection().unwrap())
    }

    pub fn try_with<T: FromRedisValue>(
        &mut self,
        line: &str,
        more: impl ToRedisArgs,
    ) -> RedisResult<T> {
        Cmd::new()
            .arg(line.split_whitespace().collect::<Vec<_>>())
            .arg(more)
            .query(&mut self.0)
    }

    #[track_caller]
    pub fn get_with<T: FromRedisValue>(&mut self, line: &str, more: impl ToRedisArgs) -> T {
        match self.try_with(line, more) {
            Ok(reply) => reply,
            Err(error) => panic!("{line}: {error}"),
        }
    }

    #[track_caller]
    pub fn get<T: FromRedisValue>(&mut self, line: &str) -> T {
        self.get_with(line, NOTHING)
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&mut self, line: &str) {
        self.get::<()>(line);
    }

    #[track_caller]
    pub fn int(&mut self, line: &str) -> i64 {
        self.get(line)
    }

    /// The error line of a command that must fail.
    #[track_caller]
    pub fn error(&mut self, line: &str) -> String {
        self.error_with(line, NOTHING)
    }

    #[track_caller]
    pub fn error_with(&mut self, line: &str, more: impl ToRedisArgs) -> String {
        let error = match self.try_with::<Value>(line, more) {
            Ok(reply) => panic!("{line}: expected an error, got {reply:?}"),
            Err(error) => error,
        };
        match (error.code(), error.detail()) {
            (Some(code), Some(detail)) => format!("{code} {detail}"),
            _ => error.to_string(),
        }
    }

    /// One field of `INFO`, or an empty string.
    #[track_caller]
    pub fn info(&mut self, field: &str) -> String {
        let info: String = self.get("INFO everything");
        let value = info
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn info_number(&mut self, field: &str) -> u64 {
        self.info(field).parse().expect(field)
    }

    #[track_caller]
    pub fn digest(&mut self) -> String {
        self.get("DEBUG DIGEST")
    }

    pub fn rewrite_aof(&mut self) {
        self.await_children();
        self.run("BGREWRITEAOF");
        self.await_children();
        assert_eq!(self.info("aof_last_bgrewrite_status"), "ok");
    }

    /// Waits for any background save or AOF rewrite.
    pub fn await_children(&mut self) {
        let busy = [
            "rdb_bgsave_in_progress",
            "aof_rewrite_in_progress",
            "aof_rewrite_scheduled",
        ];
        wait_until("saving ends", || {
            busy.iter().all(|field| self.info_number(field) == 0)
        });
    }

    /// Every cursor and chunk of a key. `family` is `BF` or `IPRANGE`.
    #[track_caller]
    pub fn dump_chunks(&mut self, family: &str, key: &str) -> Vec<(String, Vec<u8>)> {
        let mut chunks: Vec<(String, Vec<u8>)> = Vec::new();
        loop {
            let cursor = chunks.last().map_or("0", |(cursor, _)| cursor);
            match self.get::<(String, _)>(&format!("{family}.SCANDUMP {key} {cursor}")) {
                (cursor, _) if cursor == "0" => return chunks,
                chunk => chunks.push(chunk),
            }
        }
    }

    #[track_caller]
    pub fn load_chunks(&mut self, family: &str, key: &str, chunks: &[(String, Vec<u8>)]) {
        for chunk in chunks {
            self.get_with::<()>(&format!("{family}.LOADCHUNK {key}"), chunk);
        }
    }
}
