//! ACLs, and what the server tells clients about the commands.

use std::collections::HashMap;

use bloomrange_testkit::{Client, Config, Server};
use redis::{FromRedisValue, Value};

use crate::script::{self, SETTINGS, Way};
use crate::support::{Words, commands_flagged};

fn filled() -> Server {
    let server = Config::with_module_args(SETTINGS).start();
    script::run(&server, "", Way::OneByOne);
    server
}

fn user(server: &Server, rules: &str) -> Client {
    let mut client = server.client();
    client.run(&format!("ACL SETUSER user reset on nopass {rules}"));
    client.run("AUTH user any");
    client
}

fn is_allowed(client: &mut Client, command: &Words) -> bool {
    let reply = client.try_with::<Value>("", command);
    reply
        .err()
        .is_none_or(|error| error.code() != Some("NOPERM"))
}

/// The module's commands that a user with these rules may run.
fn allowed(server: &Server, rules: &str) -> Vec<String> {
    let commands = [script::writes(&mut server.client(), ""), script::reads("")].concat();
    let mut client = user(server, rules);
    let mut names: Vec<_> = (commands.iter())
        .filter(|command| command[0].contains(&b'.') && is_allowed(&mut client, command))
        .map(|command| String::from_utf8_lossy(&command[0]).to_lowercase())
        .collect();
    names.sort();
    names.dedup();
    names
}

#[test]
fn acl_categories_cover_the_commands_where_the_server_lets_them() {
    let server = filled();
    let [all, reads, writes] =
        ["module", "readonly", "write"].map(|flag| commands_flagged(&mut server.client(), flag));
    assert_eq!(
        allowed(&server, "~* +bf.exists +iprange.get"),
        ["bf.exists", "iprange.get"]
    );
    if Server::version() < (7, 2) {
        // The manual warns of both.
        assert!(allowed(&server, "~* +@read").is_empty());
        let unbound = allowed(&server, "~* +@all -@write");
        assert_eq!(unbound.len(), reads.len() + writes.len());
        return;
    }
    assert_eq!(allowed(&server, "~* +@read"), reads);
    assert_eq!(allowed(&server, "~* +@write"), writes);
    assert_eq!(allowed(&server, "~* +@all -@write"), reads);
    if Server::version() >= (7, 4) {
        let (filters, tables): (Vec<_>, _) =
            all.into_iter().partition(|name| name.starts_with("bf."));
        assert_eq!(allowed(&server, "~* +@bloom"), filters);
        assert_eq!(allowed(&server, "~* +@iprange"), tables);
    }
}

#[test]
fn key_patterns_bind_every_key_of_every_command() {
    let server = filled();
    assert!(allowed(&server, "~elsewhere +@all").is_empty());
    let mut client = user(&server, "~half ~grown +@all");
    client.run("BF.EXISTSIN item half grown");
    for line in [
        "BF.EXISTSIN item half bulk",
        "BF.MERGE half merged",
        "BF.MERGE merged half",
    ] {
        assert!(client.error(line).starts_with("NOPERM"), "{line}");
    }
}

#[test]
fn a_user_with_read_only_keys_can_run_every_read_and_no_write() {
    if Server::version() < (7, 0) {
        return;
    }
    let server = filled();
    let reads = commands_flagged(&mut server.client(), "readonly");
    assert_eq!(allowed(&server, "%R~* +@all"), reads);
    user(&server, "%R~half ~mine +@all").run("BF.MERGE mine half");
}

#[test]
fn command_docs_give_each_commands_summary_and_syntax() {
    if Server::version() < (7, 0) {
        return;
    }
    let server = Server::start();
    let mut client = server.client();
    let names = commands_flagged(&mut client, "module");
    let docs: HashMap<String, HashMap<String, Value>> = client.get_with("COMMAND DOCS", &names);
    assert!(names.len() >= 27 && docs.len() == names.len());
    for (name, mut doc) in docs {
        assert!(
            doc.contains_key("summary") && doc.contains_key("complexity"),
            "{name}"
        );
        let arguments = doc.remove("arguments").expect(&name);
        let arguments = Vec::<HashMap<String, Value>>::from_redis_value(arguments).unwrap();
        let has_key = arguments
            .iter()
            .any(|argument| argument.contains_key("key_spec_index"));
        assert!(has_key, "{name}");
    }
}
