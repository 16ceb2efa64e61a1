//! When memory is short.

use bloomrange_testkit::{Config, Server};
use redis::Value;

use super::support::*;

#[test]
fn a_filter_that_cannot_grow_refuses_loudly_and_its_replica_gets_only_what_it_took() {
    let primary = Config::with_module_args("bf-max-bytes 10000").start();
    let replica = primary.start_replica(Config::default());
    let (client, mut wire) = (&mut primary.client(), primary.wire());
    for (key, option) in [("ours", ""), ("theirs", "CLASSIC")] {
        let error = client.error(&format!("CF.RESERVE {key} 100000 {option}"));
        assert!(error.contains("bf-max-bytes"), "{error}");
        client.run(&format!("CF.RESERVE {key} 4096 EXPANSION 2 {option}"));
        let mut command = vec!["CF.INSERT".to_owned(), key.to_owned(), "ITEMS".to_owned()];
        command.extend(items(0..6000));
        let reply = String::from_utf8(wire.call(&command)).unwrap();
        let (added, refused): (Vec<_>, Vec<_>) =
            (reply.lines().skip(1).zip(items(0..6000))).partition(|(reply, _)| *reply == ":1");
        assert!(refused.len() > 1000 && added.len() > 3000);
        assert!(
            refused
                .iter()
                .all(|(reply, _)| reply.contains("bf-max-bytes"))
        );
        let added: Vec<_> = added.into_iter().map(|(_, item)| item).collect();
        let found: Vec<bool> = client.get_with(&format!("CF.MEXISTS {key}"), added);
        assert!(!found.contains(&false));
    }
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), client.digest());
}

#[test]
fn deleting_frees_memory_even_above_maxmemory() {
    let server = Server::start();
    let client = &mut server.client();
    add(client, "key", 0..5000);
    client.run("CONFIG SET maxmemory 1");
    assert!(client.error("CF.ADD key a").starts_with("OOM"));
    delete(client, "key", 0..4500);
    assert_eq!(client.get::<Value>("CF.COMPACT key"), Value::Okay);
    assert_eq!(info::<u64>(client, "key", "Number of filters"), 1);
    assert_holds(client, "key", 4500..5000);
}
