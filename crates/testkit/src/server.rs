//! A server on loopback with a folder of its own, stopped when dropped.

use std::collections::hash_map::RandomState;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, thread};

use tempfile::TempDir;

use crate::client::Client;
use crate::paths::{module_path, redisbloom_path};
use crate::wait::wait_until;
use crate::wire::Wire;

const SOCKET: &str = "server.sock";
const LOG: &str = "server.log";
/// Nothing can listen on it.
const ABSENT_PRIMARY_PORT: u16 = 0;

/// What `REDIS_SERVER` says of itself: whether it is Valkey, and its major and minor version.
static IDENTITY: LazyLock<(bool, (u32, u32))> = LazyLock::new(|| {
    let output = Command::new(program())
        .arg("--version")
        .output()
        .expect("cannot run the server");
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, version) = text.split_once("v=").expect("the server gives no version");
    let mut parts = version.split('.').map_while(|part| part.parse().ok());
    (
        text.starts_with("Valkey"),
        parts
            .next()
            .zip(parts.next())
            .expect("an unreadable version"),
    )
});

fn program() -> PathBuf {
    env::var_os("REDIS_SERVER")
        .filter(|path| !path.is_empty())
        .unwrap_or("redis-server".into())
        .into()
}

#[derive(Clone)]
pub struct Config {
    /// The rest of each `loadmodule` line.
    modules: Vec<String>,
    lines: Vec<String>,
    files: Vec<(String, Vec<u8>)>,
    is_sentinel: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self::with_module_args("")
    }
}

impl Config {
    /// A server with no module.
    pub fn bare() -> Self {
        Self {
            modules: Vec::new(),
            lines: Vec::new(),
            files: Vec::new(),
            is_sentinel: false,
        }
    }

    /// A server with RedisBloom. Tests that use it are `#[ignore = "needs REDISBLOOM_SO"]`.
    pub fn redisbloom() -> Self {
        let path =
            redisbloom_path().expect("REDISBLOOM_SO names RedisBloom, and the server is Redis 8");
        Self::bare().module(&path, "")
    }

    pub(crate) fn sentinel() -> Self {
        let is_sentinel = true;
        Self {
            is_sentinel,
            ..Self::bare()
        }
    }

    pub fn with_module_args(args: &str) -> Self {
        Self::bare().module(&module_path(), args)
    }

    pub fn module(mut self, path: &Path, args: &str) -> Self {
        self.modules.push(format!("\"{}\" {args}", path.display()));
        self
    }

    /// A line of redis.conf.
    pub fn line(mut self, line: &str) -> Self {
        self.lines.push(line.to_owned());
        self
    }

    /// A file that is in the server's folder when it starts, such as `dump.rdb`.
    pub fn file(mut self, name: &str, contents: &[u8]) -> Self {
        self.files.push((name.to_owned(), contents.to_vec()));
        self
    }

    #[track_caller]
    pub fn start(&self) -> Server {
        self.try_start()
            .unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// The error is the server's log.
    pub fn try_start(&self) -> Result<Server, String> {
        loop {
            let dir = tempfile::Builder::new()
                .prefix("bloomrange")
                .tempdir()
                .unwrap();
            let port = Server::free_port();
            for (name, contents) in &self.files {
                fs::write(dir.path().join(name), contents).unwrap();
            }
            fs::write(dir.path().join("server.conf"), self.text(dir.path(), port)).unwrap();
            let mut server = Server {
                child: spawn(dir.path(), self.is_sentinel),
                is_sentinel: self.is_sentinel,
                dir,
                port,
            };
            match server.await_ready() {
                Ok(()) => return Ok(server),
                // Another test took the port first.
                Err(log) if log.contains("Address already in use") => {}
                Err(log) => return Err(log),
            }
        }
    }

    fn text(&self, dir: &Path, port: u16) -> String {
        let mut text = format!(
            "bind 127.0.0.1\nport {port}\nunixsocket \"{}\"\nsave \"\"\nrepl-diskless-sync-delay 0\n",
            dir.join(SOCKET).display()
        );
        if Server::version() >= (7, 0) {
            text += "enable-debug-command yes\nenable-module-command yes\n";
        }
        let modules = self
            .modules
            .iter()
            .map(|module| format!("loadmodule {module}"));
        text + &modules
            .chain(self.lines.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// `SERVER_WRAPPER` is a command to run the server under, such as a memory checker.
fn spawn(dir: &Path, is_sentinel: bool) -> Child {
    let wrapper = env::var("SERVER_WRAPPER").unwrap_or_default();
    let mut words = wrapper
        .split_whitespace()
        .map(PathBuf::from)
        .chain([program()]);
    let log = File::options()
        .create(true)
        .append(true)
        .open(dir.join(LOG))
        .unwrap();
    Command::new(words.next().unwrap())
        .args(words)
        .arg(dir.join("server.conf"))
        .args(is_sentinel.then_some("--sentinel"))
        .current_dir(dir)
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .expect("cannot run the server")
}

pub struct Server {
    child: Child,
    dir: TempDir,
    port: u16,
    is_sentinel: bool,
}

impl Server {
    /// With the module and default settings.
    #[track_caller]
    pub fn start() -> Self {
        Config::default().start()
    }

    pub fn is_valkey() -> bool {
        IDENTITY.0
    }

    pub fn version() -> (u32, u32) {
        IDENTITY.1
    }

    /// Below the ephemeral range, and so is the cluster bus 10,000 above it.
    pub fn free_port() -> u16 {
        let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
        std::iter::repeat_with(|| 12_000 + (RandomState::new().hash_one(0) % 10_000) as u16)
            .find(|&port| is_free(port) && is_free(port + 10_000))
            .unwrap()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn socket(&self) -> PathBuf {
        self.dir().join(SOCKET)
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir().join(LOG)).unwrap()).into_owned()
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.url())
    }

    pub fn client_resp3(&self) -> Client {
        Client::connect(&format!("{}/?protocol=resp3", self.url()))
    }

    pub fn wire(&self) -> Wire {
        Wire::connect(self.port)
    }

    /// As `kill -9` does: only what is already on disk survives.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Kills the server, and starts it again from its files on the same port.
    #[track_caller]
    pub fn restart(&mut self) {
        self.kill();
        fs::remove_file(self.socket()).ok();
        self.child = spawn(self.dir(), self.is_sentinel);
        self.await_ready()
            .unwrap_or_else(|log| panic!("the server did not restart:\n{log}"));
    }

    /// Restarts from the AOF as it is, and then from a rewritten one. Both must give the same data.
    #[track_caller]
    pub fn assert_aof_replays(&mut self) {
        let digest = self.client().digest();
        self.restart();
        assert_eq!(self.client().digest(), digest);
        self.client().rewrite_aof();
        self.restart();
        assert_eq!(self.client().digest(), digest);
    }

    /// Changes the server's redis.conf, for its next start.
    pub fn edit_config(&self, edit: impl FnOnce(String) -> String) {
        let path = self.dir().join("server.conf");
        fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
    }

    /// Stops upkeep and every write, so that what has expired stays as it is.
    pub fn pause_writes(&self) {
        self.client().run("CLIENT PAUSE 600000 WRITE");
    }

    /// Restarts as the replica of a primary that is not there, so that no upkeep runs.
    #[track_caller]
    pub fn restart_without_upkeep(&mut self) {
        self.edit_config(|text| {
            let line = format!("\nreplicaof 127.0.0.1 {ABSENT_PRIMARY_PORT}\n");
            text.replace(&line, "") + &line
        });
        self.restart();
    }

    /// Restarts from a fresh RDB file.
    #[track_caller]
    pub fn save_and_restart(&mut self) {
        self.client().run("SAVE");
        self.restart();
    }

    /// Starts a replica of this server, and waits for its first sync.
    pub fn start_replica(&self, config: Config) -> Server {
        let replica = config
            .line(&format!("replicaof 127.0.0.1 {}", self.port))
            .start();
        replica.await_sync_with(self);
        replica
    }

    /// Waits until this replica has applied all that the primary has taken.
    pub fn await_sync_with(&self, primary: &Server) {
        let mut replica = self.client();
        wait_until("the replica is linked", || {
            replica.info("master_link_status") == "up"
        });
        let written = primary.client().info_number("master_repl_offset");
        wait_until("the replica catches up", || {
            replica.info_number("master_repl_offset") >= written
        });
    }

    /// Waits for this replica to catch up, and checks that it then equals the primary.
    #[track_caller]
    pub fn assert_in_step_with(&self, primary: &Server) {
        self.await_sync_with(primary);
        assert_eq!(self.client().digest(), primary.client().digest());
        self.assert_no_replay_failed();
    }

    /// A server only logs a replayed command that fails, and goes on without it.
    #[track_caller]
    pub fn assert_no_replay_failed(&self) {
        let log = self.log();
        assert!(!log.contains("== CRITICAL =="), "{log}");
    }

    /// The CPU time of all the server's threads so far.
    #[cfg(target_os = "linux")]
    pub fn cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (
            0,
            libc::timespec {
                tv_sec: 0,
                tv_nsec: 0,
            },
        );
        // SAFETY: both calls only write to the locals that they are given.
        unsafe {
            assert_eq!(
                libc::clock_getcpuclockid(self.pid().cast_signed(), &mut clock),
                0
            );
            assert_eq!(libc::clock_gettime(clock, &mut time), 0);
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    /// Asks through the socket in our own folder, which no other server can be behind.
    fn await_ready(&mut self) -> Result<(), String> {
        use std::io::{Read, Write};
        let socket = self.socket();
        let answers = || -> std::io::Result<bool> {
            let mut stream = UnixStream::connect(&socket)?;
            let mut reply = [0; 5];
            stream.write_all(b"PING\r\n")?;
            stream.read_exact(&mut reply)?;
            Ok(&reply != b"-LOAD")
        };
        let mut exited = false;
        wait_until("the server answers", || {
            exited = self.child.try_wait().unwrap().is_some();
            exited || answers().unwrap_or(false)
        });
        if exited { Err(self.log()) } else { Ok(()) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        let log = self.log();
        if thread::panicking() {
            let lines: Vec<_> = log.lines().take(150).collect();
            eprintln!(
                "log of the server on port {}:\n{}",
                self.port,
                lines.join("\n")
            );
        } else {
            // The module survives a panic, but no test may cause one.
            assert!(
                !log.contains("panicked at") && !log.contains("BUG REPORT"),
                "{log}"
            );
        }
    }
}
