//! Every family's list of commands, run on one server.

use bloomrange_testkit::conformance::{Family, Way};
use bloomrange_testkit::{Client, Server, Words};

use crate::families::ALL;

/// Each family's keys start with the prefix and its ACL category, such as `{b}bloom:`.
fn each(prefix: &str) -> impl Iterator<Item = (&'static Family, String)> {
    (ALL.iter()).map(move |&family| (family, format!("{prefix}{}:", family.category)))
}

pub fn writes(client: &mut Client, prefix: &str) -> Vec<Words> {
    (each(prefix).flat_map(|(family, tag)| (family.writes)(client, &tag))).collect()
}

pub fn reads(prefix: &str) -> Vec<Words> {
    (each(prefix).flat_map(|(family, tag)| family.reads_with(&tag))).collect()
}

pub fn run(server: &Server, prefix: &str, way: Way) {
    each(prefix).for_each(|(family, tag)| family.run(server, &tag, way));
}

pub fn assert_took_effect(client: &mut Client, prefix: &str) {
    each(prefix).for_each(|(family, tag)| (family.check)(client, &tag));
}
