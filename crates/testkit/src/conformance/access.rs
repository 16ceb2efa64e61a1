//! ACLs, and what the server tells clients about the commands.

use std::collections::HashMap;

use redis::{FromRedisValue, Value};

use super::family::{Family, TAG, key_positions};
use crate::client::Client;
use crate::cluster::Cluster;
use crate::server::Server;
use crate::words::{Words, shown};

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

fn names<'a>(commands: impl Iterator<Item = &'a Words>) -> Vec<String> {
    let name = |command: &Words| String::from_utf8_lossy(&command[0]).to_lowercase();
    let mut names: Vec<_> = commands.map(name).collect();
    names.sort();
    names.dedup();
    names
}

/// The names of the commands that a user with these rules may run.
fn allowed(server: &Server, commands: &[Words], rules: &str) -> Vec<String> {
    let mut client = user(server, rules);
    names((commands.iter()).filter(|command| is_allowed(&mut client, command)))
}

pub fn the_list_leaves_out_no_command(family: &Family) {
    let server = Server::start();
    let mut writes = [family.list_writes(), family.list_idle_writes()].concat();
    writes.retain(|write| family.owns(&write[0]));
    for (flag, list) in [("write", writes), ("readonly", family.reads_with(TAG))] {
        assert!(!list.is_empty());
        assert_eq!(
            names(list.iter()),
            family.flagged(&mut server.client(), flag)
        );
    }
}

pub fn acl_categories_cover_the_commands_where_the_server_lets_them(family: &Family) {
    let (server, commands) = (family.filled(family.config()), family.list_commands());
    let allowed = |rules: &str| allowed(&server, &commands, rules);
    let all = family.names(&mut server.client());
    let [reads, writes] =
        ["readonly", "write"].map(|flag| family.flagged(&mut server.client(), flag));
    assert_eq!(allowed(&format!("~* +{}", reads[0])), reads[..1]);
    if Server::version() < (7, 2) {
        // The manual warns of both.
        assert!(allowed("~* +@read").is_empty());
        assert_eq!(allowed("~* +@all -@write"), all);
    } else {
        assert_eq!(allowed("~* +@read"), reads);
        assert_eq!(allowed("~* +@write"), writes);
        assert_eq!(allowed("~* +@all -@write"), reads);
    }
    if Server::version() >= (7, 4) {
        assert_eq!(allowed(&format!("~* +@{}", family.category)), all);
    }
}

pub fn key_patterns_bind_every_key_of_every_command(family: &Family) {
    let server = family.filled(family.config());
    let mut client = user(&server, &format!("~{TAG}* +@all"));
    for command in family.list_commands() {
        assert!(is_allowed(&mut client, &command), "{}", shown(&command));
        assert!(key_positions(&command).count() > 0, "{}", shown(&command));
        for at in key_positions(&command) {
            let mut trespass = command.clone();
            trespass[at] = "secret".into();
            assert!(!is_allowed(&mut client, &trespass), "{}", shown(&trespass));
        }
    }
}

/// The first node has the slot of `{b}`, and the second that of `{a}`.
pub fn a_cluster_routes_by_every_key_of_every_command(family: &Family) {
    let cluster = Cluster::start(&family.config(), 2);
    let mut client = cluster.primaries[0].client();
    for mut command in family.list_commands() {
        let positions: Vec<_> = key_positions(&command).collect();
        positions.iter().for_each(|&at| command[at] = "{a}".into());
        assert!(
            client.error_with("", &command).starts_with("MOVED"),
            "{}",
            shown(&command)
        );
        for &at in positions.iter().filter(|_| positions.len() > 1) {
            let mut split = command.clone();
            split[at] = "{b}".into();
            assert!(
                client.error_with("", &split).starts_with("CROSSSLOT"),
                "{}",
                shown(&split)
            );
        }
    }
}

pub fn from_redis_7_read_only_keys_allow_every_read_and_no_write(family: &Family) {
    let (server, commands) = (family.filled(family.config()), family.list_commands());
    let reads = family.flagged(&mut server.client(), "readonly");
    assert_eq!(allowed(&server, &commands, "%R~* +@all"), reads);
    // A write needs more than that only for its first key.
    let mut client = user(&server, "%R~* ~mine +@all");
    for mut command in commands {
        let first = key_positions(&command).next().unwrap();
        command[first] = "mine".into();
        assert!(is_allowed(&mut client, &command), "{}", shown(&command));
    }
}

pub fn from_redis_7_command_docs_give_each_summary_and_syntax(family: &Family) {
    let server = Server::start();
    let mut client = server.client();
    let names = family.names(&mut client);
    let docs: HashMap<String, HashMap<String, Value>> = client.get_with("COMMAND DOCS", &names);
    assert_eq!(docs.len(), names.len());
    for (name, mut doc) in docs {
        assert!(
            doc.contains_key("summary") && doc.contains_key("complexity"),
            "{name}"
        );
        let arguments = doc.remove("arguments").expect(&name);
        let arguments = Vec::<HashMap<String, Value>>::from_redis_value(arguments).unwrap();
        let has_key = (arguments.iter()).any(|argument| argument.contains_key("key_spec_index"));
        assert!(has_key, "{name}");
    }
}
