//! Runs each `console` block of the manual through a real shell and redis-cli.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use bloomrange_testkit::{Cluster, Config, Server, built};

/// Shell functions that point the two programs at the test's server.
const PRELUDE: &str = r#"
    redis-cli() { command redis-cli -c -p "$PORT" "$@"; }
    bloomrange() { "$BLOOMRANGE" "$@" -u "redis://127.0.0.1:$PORT"; }
    exec 2>&1
"#;

/// The output of one line of a transcript.
fn run(server: &Server, prompt_and_command: &str) -> String {
    let (prompt, command) = prompt_and_command.split_at(2);
    let script = if prompt == "$ " {
        command
    } else {
        r#"printf '%s\n' "$0" | redis-cli --no-raw"#
    };
    // A server outside PATH has its redis-cli beside it.
    let server_program = env::var("REDIS_SERVER").unwrap_or_default();
    let beside_server = Path::new(&server_program).parent().unwrap_or(Path::new(""));
    let output = Command::new("bash")
        .args(["-c", &format!("{PRELUDE}{script}"), command])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env(
            "PATH",
            format!("{}:{}", env::var("PATH").unwrap(), beside_server.display()),
        )
        .env("PORT", server.port().to_string())
        .env("BLOOMRANGE", built("bloomrange"))
        .env_remove("REDISCLI_AUTH")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{command}: {text}");
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with("-> Redirected"))
        .collect()
}

/// Each section starts on an empty server, or on a cluster if its heading names one.
fn check(page: &str) {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    assert!(text.contains("```console"), "{page} has no transcript");
    for section in text
        .split("\n## ")
        .filter(|section| section.contains("```console"))
    {
        let servers = match section.lines().next().unwrap().contains("cluster") {
            true => Cluster::start(&Config::default(), 3).primaries,
            false => vec![Server::start()],
        };
        let blocks = section
            .split("```console\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        let mut lines = blocks
            .flat_map(|block| block.split_inclusive('\n'))
            .peekable();
        while let Some(command) = lines.next() {
            let is_output = |line: &&str| !line.starts_with("> ") && !line.starts_with("$ ");
            let expected: String = std::iter::from_fn(|| lines.next_if(is_output)).collect();
            let output = run(&servers[0], command.trim_end());
            match expected.strip_suffix("...\n") {
                Some(start) => assert!(output.starts_with(start), "{page}: {command}{output}"),
                None => assert_eq!(output, expected, "{page}: {command}"),
            }
        }
    }
}

#[test]
fn every_page_runs_as_written() {
    let pages = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")).unwrap();
    let mut checked = 0;
    for page in pages.map(|entry| entry.unwrap().path()) {
        if fs::read_to_string(&page).unwrap().contains("```console") {
            check(page.to_str().unwrap());
            checked += 1;
        }
    }
    assert!(checked >= 2);
}

#[test]
fn the_readme_runs_as_written() {
    check("README.md");
}
