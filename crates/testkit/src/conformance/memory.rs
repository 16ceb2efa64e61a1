//! Full memory, the totals in `INFO`, and active defragmentation.

use bloomrange_base::catalog;

use super::family::{Family, TAG};
use crate::client::Client;
use crate::server::Config;
use crate::wait::wait_until;
use crate::words::{run_all, shown};

pub fn above_maxmemory_only_reads_and_removals_run(family: &Family) {
    let server = family.filled(family.config());
    let (mut client, mut wire) = (server.client(), server.wire());
    client.run("CONFIG SET maxmemory 1");
    run_all(&mut client, &family.reads_with(TAG));
    for write in family.list_commands() {
        let name = String::from_utf8_lossy(&write[0]);
        let is_read = family
            .reads
            .iter()
            .any(|read| read.split(' ').next() == Some(&name));
        let is_refused = wire.call(&write).starts_with(b"-OOM");
        let is_allowed = is_read || family.removals.contains(&&*name);
        assert_eq!(is_refused, !is_allowed, "{}", shown(&write));
    }
}

/// `bf-max-bytes` binds every family but IP tables.
pub fn restore_and_copy_obey_the_limits(family: &Family) {
    let source = family.filled(family.config());
    source.client().run("SAVE");
    let rdb = std::fs::read(source.dir().join("dump.rdb")).unwrap();
    let server = Config::with_module_args("bf-max-bytes 1")
        .file("dump.rdb", &rdb)
        .start();
    let mut client = server.client();
    assert_eq!(client.digest(), source.client().digest());
    for key in client.get::<Vec<String>>("KEYS *") {
        let payload: Vec<u8> = client.get_with("DUMP", &key);
        let restored = client.try_with::<()>("RESTORE new 0", (payload, "REPLACE"));
        let copied = client.try_with::<()>("COPY", (&key, "new", "REPLACE"));
        let is_bound = family.prefix != "IPRANGE";
        assert_eq!([restored.is_err(), copied.is_err()], [is_bound; 2], "{key}");
    }
}

pub fn info_counts_the_keys_and_bytes_of_each_type(family: &Family) {
    let mut server = family.filled(family.config());
    let types = || (catalog::ALL.into_iter()).filter(|stored| stored.prefix == family.prefix);
    let totals = |client: &mut Client, label: &str| {
        ["keys", "bytes"].map(|unit| client.info_number(&format!("bloomrange_{label}_{unit}")))
    };
    for _ in ["as written", "as loaded"] {
        let mut client = server.client();
        let keys: Vec<String> = client.get("KEYS *");
        for stored in types() {
            let (mut count, mut bytes) = (0, 0);
            for key in &keys {
                if client.get_with::<String>("TYPE", key) == stored.name {
                    count += 1;
                    bytes += client.get_with::<u64>("MEMORY USAGE", key);
                }
            }
            assert!(count > 0, "the list makes no {}", stored.name);
            let [total_keys, total] = totals(&mut client, stored.label);
            assert_eq!(total_keys, count);
            // MEMORY USAGE adds what the server spends on each key.
            assert!(
                (total..total + 128 * count).contains(&bytes),
                "{}: {total} {bytes}",
                stored.label
            );
        }
        client.run("SAVE");
        client.run("FLUSHDB SYNC");
        types().for_each(|stored| assert_eq!(totals(&mut client, stored.label), [0, 0]));
        server.restart();
    }
}

pub fn active_defrag_packs_small_keys_and_changes_none(family: &Family) {
    let server = Config::default()
        .line("hz 100")
        .line("active-defrag-ignore-bytes 1")
        .line("active-defrag-threshold-lower 1")
        .line("active-defrag-cycle-min 50")
        .line("active-defrag-cycle-max 50")
        .start();
    let mut client = server.client();
    let script = format!(
        "for n = 1, 18000 do {} end
         for n = 1, 18000 do if n % 4 > 0 then redis.call('DEL', n) end end",
        family.make_small_key
    );
    client.get_with::<()>("EVAL", (script, 0));
    let digest = client.digest();
    let waste = |client: &mut Client| client.info("allocator_frag_bytes").parse::<i64>().unwrap();
    wait_until("the waste shows", || waste(&mut client) > 8 << 20);
    let before = waste(&mut client);
    client.run("CONFIG SET activedefrag yes");
    wait_until("half the waste is gone", || waste(&mut client) < before / 2);
    assert_eq!(client.digest(), digest);
}
