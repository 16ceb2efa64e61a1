//! Clusters, users, TLS and sockets, and what is said when connecting fails.

use std::path::Path;
use std::process::Command;

use bloomrange_testkit::{Cluster, Config, Server};

use crate::inputs::{items, networks};
use crate::rig::{Outcome, Rig, bloomrange};

/// The rights in docs/command-line.md, from the line that starts so to the end of its block.
fn documented_rights(start: &str) -> &'static str {
    let manual = include_str!("../../docs/command-line.md");
    let rest = &manual[manual.find(start).unwrap()..];
    rest.split("```").next().unwrap()
}

/// Runs each subcommand through `url`, on keys that start with `k`.
fn assert_everything_works(url: &str, adapt: impl Fn(&mut Command)) {
    let run = |url: &str, args: &str, input: &str| {
        let mut command = bloomrange(url, args);
        adapt(&mut command);
        Outcome::of(&mut command, input)
    };
    let keys = [
        "k1", "k2", "k3", "k{tag}", "k{}x", "k{open", "k}{", "k{}{a}",
    ];
    for key in keys {
        run(url, &format!("import {key}"), &networks(2, "old")).ok();
        run(url, &format!("import {key}"), &networks(3, "new")).says("now 1 more");
        run(url, &format!("lookup {key}"), "1.0.2.9").says("\"id\":\"2\"");
        assert_eq!(
            run(url, &format!("export {key}"), "").ok().lines().count(),
            3
        );
        run(
            url,
            &format!("add {key}f --error-rate 1e-9"),
            &items(0..20_000),
        )
        .ok();
        let missing = run(url, &format!("check {key}f --missing"), &items(0..20_001));
        assert_eq!(missing.ok(), "item:20000\n");
    }
    run(url, "import k1 --merge --ttl 1h", "192.0.2.1").says("1 new");
    run(url, "lookup k1 --also k2 --format csv", "1.0.2.9").says("1.0.2.9,new,2,new,2");
    run(url, "add k1f --print-new", "fresh").says("fresh\n");
    assert_eq!(run(url, "status", "").ok().lines().count(), 17);
    let mut other = Rig::start();
    run(url, &format!("copy k* --to {}", other.server.url()), "").says("Copied 16 keys");
    other.client.run("BF.ADD k1f returned");
    run(
        &other.server.url(),
        &format!("copy k* --replace --to {url}"),
        "",
    )
    .says("Copied 16 keys");
    assert_eq!(run(url, "check k1f", "returned").ok(), "returned\n");
}

fn openssl(dir: &Path, args: &str) {
    let mut openssl = Command::new("openssl");
    let output = openssl
        .args(args.split_whitespace())
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Makes an authority and a certificate for 127.0.0.1, which serves servers and clients.
fn certificates(dir: &Path) -> Config {
    let new_key = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    for rest in [
        "-subj /CN=authority -keyout ca.key -out ca.crt",
        "-subj /CN=node -keyout node.key -out node.crt -CA ca.crt -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1,DNS:node.example -addext basicConstraints=CA:FALSE",
    ] {
        openssl(dir, &format!("{new_key} {rest}"));
    }
    let files = [
        ("ca-cert", "ca.crt"),
        ("cert", "node.crt"),
        ("key", "node.key"),
    ];
    files
        .iter()
        .fold(Config::default(), |config, (setting, file)| {
            config.line(&format!(
                "tls-{setting}-file \"{}\"",
                dir.join(file).display()
            ))
        })
}

#[test]
fn everything_works_through_any_node_of_a_cluster() {
    let cluster = Cluster::start(&Config::default(), 3);
    assert_everything_works(&cluster.primaries[1].url(), |_| ());
    let counts: Vec<_> = cluster
        .nodes()
        .map(|node| node.client().int("DBSIZE"))
        .collect();
    assert!(
        !counts.contains(&0) && counts.iter().sum::<i64>() == 16,
        "{counts:?}"
    );
}

#[test]
fn a_slot_in_migration_is_followed() {
    let cluster = Cluster::start(&Config::default(), 3);
    let [from, to] = [0, 1].map(|index| &cluster.primaries[index]);
    let run = |args, input: &str| Outcome::of(&mut bloomrange(&from.url(), args), input);
    run("import {b}t", &networks(2, "old")).ok();
    let slot = from.client().int("CLUSTER KEYSLOT b");
    let [from_id, to_id] = [from, to].map(|node| node.client().get::<String>("CLUSTER MYID"));
    to.client()
        .run(&format!("CLUSTER SETSLOT {slot} IMPORTING {from_id}"));
    from.client()
        .run(&format!("CLUSTER SETSLOT {slot} MIGRATING {to_id}"));
    from.client()
        .run(&format!("MIGRATE 127.0.0.1 {} {{b}}t 0 5000", to.port()));
    run("import {b}t", &networks(3, "new")).says("now 1 more");
    run("add {b}f", &items(0..40_000)).ok();
    assert!(run("check {b}f", &items(0..40_000)).ok() == items(0..40_000));
    assert_eq!([from, to].map(|node| node.client().int("DBSIZE")), [0, 2]);
}

#[test]
fn everything_works_for_an_acl_user_with_only_the_documented_rights() {
    let by_name = documented_rights("+bf.reserve").split_whitespace();
    let user = format!(
        "ACL SETUSER ops on >s3cret ~k* {}",
        documented_rights("+@read")
    );
    // Before Redis 7.2, a module's commands have no categories.
    let by_name: Vec<_> = by_name.filter(|_| Server::version() < (7, 2)).collect();
    let mut single = Rig::start();
    single.client.get_with::<()>(&user, &by_name);
    let url = single.server.url().replace("//", "//ops:s3cret@");
    assert_eq!(
        Outcome::of(&mut bloomrange(&format!("{url}/2"), "add k --ttl 1h"), "a").stderr,
        "Added 1 item to 'k': 1 new\n"
    );
    let cluster = Cluster::start(&Config::default(), 3);
    for mut client in cluster.nodes().map(Server::client) {
        client.get_with::<()>(&user, &by_name);
        client.run("ACL SETUSER default off");
    }
    let url = cluster.primaries[0].url().replace("//", "//ops@");
    assert_everything_works(&url, |command| {
        command.env("REDISCLI_AUTH", "s3cret");
    });
    let url = url.replace('@', ":s3cret@");
    Outcome::of(&mut bloomrange(&url, "add other"), "a").fails_with("NOPERM");
}

#[test]
fn everything_works_over_a_unix_socket() {
    let server = Server::start();
    assert_everything_works(
        &format!("unix://{}?db=3", server.socket().display()),
        |_| (),
    );
    assert_eq!(
        server.client().info("db3").split(',').next(),
        Some("keys=16")
    );
}

#[test]
fn everything_works_over_tls_and_an_unknown_authority_is_refused() {
    let (dir, port) = (tempfile::tempdir().unwrap(), Server::free_port());
    let _server = certificates(dir.path())
        .line(&format!("tls-port {port}"))
        .start();
    let url = format!("rediss://127.0.0.1:{port}");
    assert_everything_works(&url, |command| {
        let options = "--cacert ca.crt --cert node.crt --key node.key";
        command.args(options.split(' ')).current_dir(dir.path());
    });
    let run =
        |url: &str, args: &str| Outcome::of(bloomrange(url, args).current_dir(dir.path()), "");
    run(&url, "export k1").fails_with("--cacert");
    run(&url, "export k1 --cacert ca.crt").fails_with("--cert and --key");
    run(&url.replace("rediss", "redis"), "export k1").fails_with("rediss://");
    let by_name = url.replace("127.0.0.1", "localhost");
    let export = "export k1 --cacert ca.crt --cert node.crt --key node.key";
    run(&by_name, export).fails_with("--sni");
    run(&by_name, &format!("{export} --sni node.example")).says("1.0.0.0");
}

#[test]
fn insecure_takes_a_certificate_with_no_extensions() {
    let (dir, port) = (tempfile::tempdir().unwrap(), Server::free_port());
    let config = certificates(dir.path()).line(&format!("tls-port {port}"));
    openssl(
        dir.path(),
        "req -new -subj /CN=old -key node.key -out node.csr",
    );
    openssl(
        dir.path(),
        "x509 -req -in node.csr -CA ca.crt -CAkey ca.key -out node.crt",
    );
    let _server = config.start();
    let run = |options: &str| {
        let args = format!("add f --cacert ca.crt --cert node.crt --key node.key {options}");
        let mut command = bloomrange(&format!("rediss://127.0.0.1:{port}"), &args);
        Outcome::of(command.current_dir(dir.path()), "a")
    };
    run("").fails_with("--insecure");
    run("--insecure").says("1 new");
}

#[test]
fn a_module_without_filters_and_a_refused_database_are_named_as_the_cause() {
    let rig = Rig::with(&Config::with_module_args("bf-commands no"));
    for args in ["add f", "check f", "add f --shards 2"] {
        rig.pipe(args, "a\n")
            .fails_with("runs with `bf-commands no`");
    }
    let outcome = Outcome::of(
        &mut bloomrange(&format!("{}/99", rig.server.url()), "status"),
        "",
    );
    outcome
        .fails_with("cannot use database 99")
        .fails_with("out of range");
    assert!(!outcome.stderr.contains("TLS"));
}

#[test]
fn no_server_and_no_module_each_say_what_to_do() {
    let mut rig = Rig::with(&Config::bare());
    for args in ["import t", "export t", "lookup t", "add f", "check f"] {
        rig.pipe(args, "192.0.2.1\n").fails_with("loadmodule");
    }
    let mut source = Rig::start();
    source.client.run("BF.ADD f a");
    source
        .run(&format!("copy f --to {}", rig.server.url()))
        .fails_with("loadmodule");
    rig.server.kill();
    rig.run("export t").fails_with("start the server");
}

#[test]
fn a_password_is_asked_for_and_never_printed() {
    let mut rig = Rig::start();
    rig.client.run("CONFIG SET requirepass right");
    let url = rig.server.url();
    let with = |credentials: &str| url.replace("//", &format!("//{credentials}@"));
    let run = |url: &str, args: &str, password: Option<&str>| {
        let mut command = bloomrange(url, args);
        let outcome = Outcome::of(command.envs(password.map(|it| ("REDISCLI_AUTH", it))), "a");
        let said = [&outcome.stdout, outcome.stderr.as_bytes()].concat();
        assert!(
            !String::from_utf8_lossy(&said).contains("7734"),
            "{}",
            outcome.stderr
        );
        outcome
    };
    run(&url, "add f", None).fails_with("set REDISCLI_AUTH");
    run(&format!("{url}/2"), "add f", Some("right")).ok();
    run(&with(":right"), "add f", Some("x7734")).ok();
    run(&with("right"), "add f", None).ok();
    run(&with("right"), "add f", Some("x7734")).ok();
    run(&with("x7734"), "add f", None).fails_with("refused the user name or password");
    rig.client.run("ACL SETUSER guest on nopass ~* +@all");
    run(&with("guest"), "add f", None).ok();
    run(&url, "add f", Some("x7734")).fails_with("refused the user name or password");
    run(&with("nobody:x7734"), "add f", None).fails_with("refused the user name or password");
    run(&with(":x7734"), "add --help", Some("x7734")).ok();
    for credentials in [":x7734/x", "localhost:7734#x", "localhost:7734?x"] {
        run(&with(credentials), "add f", None).fails_with("URL is not valid");
    }
    let misplaced = with(":x7734");
    for args in [
        "",
        "export t",
        "add f",
        "export",
        "copy",
        "add f --capacity",
        "add f --cacert",
    ] {
        run(&with(":right"), &format!("{args} {misplaced}"), None);
    }
}
