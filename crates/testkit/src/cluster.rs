//! A Redis Cluster of private servers.

use crate::server::{Config, Server};
use crate::wait::wait_until;

const SLOTS: usize = 16_384;

pub struct Cluster {
    /// They share the slots evenly, in order.
    pub primaries: Vec<Server>,
    /// Empty, or one for each primary.
    pub replicas: Vec<Server>,
}

impl Cluster {
    pub fn start(config: &Config, primaries: usize) -> Self {
        let nodes: Vec<_> = (0..primaries).map(|_| start_node(config)).collect();
        for (index, node) in nodes.iter().enumerate() {
            let slots: Vec<_> =
                (index * SLOTS / primaries..(index + 1) * SLOTS / primaries).collect();
            node.client().get_with::<()>("CLUSTER ADDSLOTS", slots);
            node.client()
                .run(&format!("CLUSTER SET-CONFIG-EPOCH {}", index + 1));
        }
        let cluster = Self {
            primaries: nodes,
            replicas: Vec::new(),
        };
        cluster.introduce();
        cluster
    }

    pub fn with_replicas(mut self, config: &Config) -> Self {
        self.replicas = self.primaries.iter().map(|_| start_node(config)).collect();
        self.introduce();
        for (replica, primary) in self.replicas.iter().zip(&self.primaries) {
            let id: String = primary.client().get("CLUSTER MYID");
            replica.client().run(&format!("CLUSTER REPLICATE {id}"));
        }
        for (replica, primary) in self.replicas.iter().zip(&self.primaries) {
            replica.await_sync_with(primary);
            // A link is up for as long as a second before the first write crosses it.
            primary.client().run("FLUSHALL");
            replica.await_sync_with(primary);
        }
        self
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Server> {
        self.primaries.iter().chain(&self.replicas)
    }

    fn introduce(&self) {
        for (index, node) in self.nodes().enumerate() {
            for other in self.nodes().take(index) {
                node.client()
                    .run(&format!("CLUSTER MEET 127.0.0.1 {}", other.port()));
            }
        }
        for mut client in self.nodes().map(Server::client) {
            wait_until("the cluster forms", || {
                let nodes: String = client.get("CLUSTER NODES");
                nodes.lines().count() == self.nodes().count()
                    && !nodes.contains("handshake")
                    && client
                        .get::<String>("CLUSTER INFO")
                        .contains("cluster_state:ok")
            });
        }
    }
}

fn start_node(config: &Config) -> Server {
    config.clone().line("cluster-enabled yes").start()
}
