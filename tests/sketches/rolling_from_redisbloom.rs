//! The moving guide's steps for a rolling change, with writes of every type between them.

use bloomrange_testkit::{Client, Cluster, Config, Sentinel, Server, module_path, wait_until};

/// The keys of one primary, and how much has been written to them.
struct Keys {
    tag: &'static str,
    rounds: usize,
}

const ITEMS_A_ROUND: usize = 300;

impl Keys {
    fn new(tag: &'static str, primary: &Server) -> Self {
        let mut keys = Self { tag, rounds: 0 };
        for line in [
            "CMS.INITBYPROB @counts 0.001 0.01",
            "TOPK.RESERVE @top 3",
            "TDIGEST.CREATE @digest",
        ] {
            primary.client().run(&keys.spell(line));
        }
        keys.write(primary);
        keys
    }

    fn spell(&self, line: &str) -> String {
        line.replace('@', &format!("{{{}}}", self.tag))
    }

    fn items(&self, first_round: usize) -> Vec<usize> {
        (first_round * ITEMS_A_ROUND..self.rounds * ITEMS_A_ROUND).collect()
    }

    /// Adds to the keys that there are, and creates one more of each type.
    fn write(&mut self, primary: &Server) {
        self.rounds += 1;
        let (mut client, round) = (primary.client(), self.rounds);
        let items = self.items(round - 1);
        for line in [
            "BF.MADD @bloom",
            "CF.INSERT @cuckoo ITEMS",
            "TDIGEST.ADD @digest",
            &format!("BF.MADD @bloom{round}"),
            &format!("CF.INSERT @cuckoo{round} ITEMS"),
        ] {
            client.get_with::<()>(&self.spell(line), &items);
        }
        for line in [
            "CMS.INCRBY @counts a 1",
            "TOPK.INCRBY @top a 1000",
            &format!("CMS.INITBYPROB @counts{round} 0.001 0.01"),
            &format!("CMS.MERGE @counts{round} 1 @counts"),
            &format!("TOPK.RESERVE @top{round} 20"),
            &format!("TDIGEST.MERGE @digest{round} 1 @digest"),
        ] {
            client.run(&self.spell(line));
        }
        if runs_bloomrange(primary) {
            let lines: String = items.iter().map(|item| format!("{item}\n")).collect();
            for line in [
                "BF.RESERVE @bulk# 0.01 1000",
                "BF.RESERVE @union# 0.01 1000",
            ] {
                client.run(&self.spell(&line.replace('#', &round.to_string())));
            }
            client.get_with::<()>(
                &self.spell(&format!("BF.BULKADD @bulk{round} LINES")),
                lines,
            );
            client.run(&self.spell(&format!("BF.MERGE @union{round} @bulk{round}")));
            client.run(&self.spell(&format!("BF.CLEAR @bulk{round}")));
        }
    }

    fn answers(&self, server: &Server) -> Vec<redis::Value> {
        let mut client = server.client();
        // Only a cluster's node knows this command, and needs it.
        client.try_with::<()>("READONLY", &[""; 0]).ok();
        let items = self.items(0);
        for line in ["BF.MEXISTS @bloom", "CF.MEXISTS @cuckoo"] {
            let found: Vec<bool> = client.get_with(&self.spell(line), &items);
            assert!(!found.contains(&false), "{line}");
        }
        let count: [usize; 1] = client.get(&self.spell("CMS.QUERY @counts a"));
        assert_eq!(count, [self.rounds]);
        let mut names: Vec<String> = client.get("KEYS *");
        names.sort();
        (names.iter())
            .map(|name| answer(&mut client, name, &items))
            .collect()
    }

    #[track_caller]
    fn write_and_compare(&mut self, primary: &Server, replicas: &[&Server]) {
        self.write(primary);
        for replica in replicas {
            wait_until("the replica follows the primary", || {
                // Sentinel closes a server's connections when it gives it another primary.
                let info = replica.client().try_with::<String>("INFO", "replication");
                info.is_ok_and(|info| info.contains(&format!("master_port:{}\r", primary.port())))
            });
            replica.await_sync_with(primary);
            assert!(self.answers(replica) == self.answers(primary));
            assert!(!replica.log().contains("CRITICAL"));
        }
    }
}

fn answer(client: &mut Client, key: &str, items: &[usize]) -> redis::Value {
    match &*client.get::<String>(&format!("TYPE {key}")) {
        "MBbloom--" => client.get_with(&format!("BF.MEXISTS {key}"), items),
        "MBbloomCF" => client.get_with(&format!("CF.MEXISTS {key}"), items),
        "CMSk-TYPE" => client.get(&format!("CMS.QUERY {key} a")),
        "TopK-TYPE" => redis::Value::Array(vec![
            client.get(&format!("TOPK.INFO {key}")),
            client.get(&format!("TOPK.LIST {key} WITHCOUNT")),
        ]),
        "TDIS-TYPE" => client.get(&format!("TDIGEST.RANK {key} -1 1e9")),
        other => panic!("RedisBloom cannot read {key}, a {other}"),
    }
}

fn runs_bloomrange(server: &Server) -> bool {
    let modules = server.wire().call(&["MODULE", "LIST"]);
    !String::from_utf8_lossy(&modules).contains("name\r\n$2\r\nbf\r\n")
}

/// Sentinel rewrites redis.conf, so the line is not always as it was written.
fn swap_module(server: &mut Server) {
    server.client().run("SAVE");
    server.edit_config(|text| {
        let kept = text.lines().filter(|line| !line.starts_with("loadmodule"));
        let ours = format!(
            "loadmodule \"{}\" bf-layout classic\n",
            module_path().display()
        );
        kept.chain([&*ours]).collect::<Vec<_>>().join("\n")
    });
    server.restart();
    assert!(runs_bloomrange(server));
}

fn leave_classic(keys: &Keys, primary: &Server, replicas: &[&Server]) {
    for server in replicas.iter().chain([&primary]) {
        server.client().run("CONFIG SET bf-layout blocked");
    }
    primary.client().run(&keys.spell("BF.ADD @blocked a"));
    for replica in replicas {
        replica.await_sync_with(primary);
        let keys: Vec<String> = replica.client().get("KEYS *blocked");
        assert_eq!(keys.len(), 1);
    }
    assert_eq!(
        primary.client().get::<String>(&keys.spell("TYPE @blocked")),
        "br-filter"
    );
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn under_sentinel() {
    let mut old = Config::redisbloom().start();
    let mut replicas = [(); 2].map(|()| old.start_replica(Config::redisbloom()));
    let sentinel = Sentinel::start(&old, 2);
    let mut keys = Keys::new("a", &old);
    for index in 0..2 {
        swap_module(&mut replicas[index]);
        keys.write_and_compare(&old, &replicas.each_ref());
    }

    sentinel.await_replicas(2);
    let port = sentinel.fail_over();
    replicas.sort_by_key(|replica| replica.port() != port);
    let [new, other] = &replicas;
    keys.write_and_compare(new, &[other, &old]);
    keys.write_and_compare(new, &[other, &old]);

    swap_module(&mut old);
    keys.write_and_compare(new, &[other, &old]);
    leave_classic(&keys, new, &[other, &old]);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn on_a_cluster() {
    // A failover that gets no votes is tried again after four of these.
    let config = Config::redisbloom().line("cluster-node-timeout 5000");
    let mut cluster = Cluster::start(&config, 3).with_replicas(&config);
    // Their slots are on the three primaries in turn.
    let tags = ["b", "c", "a"].into_iter().zip(&cluster.primaries);
    let mut shards: Vec<_> = tags.map(|(tag, primary)| Keys::new(tag, primary)).collect();
    // A node that has just started wins no election until it has heard from the others.
    let await_cluster = |server: &Server| {
        wait_until("the node has rejoined", || {
            let info: String = server.client().get("CLUSTER INFO");
            let pongs = info
                .lines()
                .find_map(|line| line.strip_prefix("cluster_stats_messages_pong_received:"));
            info.contains("cluster_state:ok")
                && pongs.is_some_and(|pongs| pongs.parse::<u32>().unwrap() > 5)
        });
    };
    for (index, keys) in shards.iter_mut().enumerate() {
        let (old, new) = (&mut cluster.primaries[index], &mut cluster.replicas[index]);
        swap_module(new);
        await_cluster(new);
        keys.write_and_compare(old, &[new]);

        wait_until("the replica takes over", || {
            new.client()
                .try_with::<()>("CLUSTER FAILOVER", &[""; 0])
                .ok();
            (0..500).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(10));
                old.client().info("role") == "slave"
            })
        });
        keys.write_and_compare(new, &[old]);
        keys.write_and_compare(new, &[old]);

        swap_module(old);
        await_cluster(old);
        keys.write_and_compare(new, &[old]);
    }
    for (index, keys) in shards.iter().enumerate() {
        leave_classic(keys, &cluster.replicas[index], &[&cluster.primaries[index]]);
    }
}
