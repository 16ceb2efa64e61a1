//! Seeded random commands on a server and on a plain map, with a replica behind the server.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bloomrange_iptable::Range;
use bloomrange_testkit::{Client, Config, Server};
use fastrand::Rng;

use crate::support::{FAR, show};

/// Bounds, and each range's expiry and value.
type Model = BTreeMap<(u32, u32), (Option<u64>, u8)>;

fn set(client: &mut Client, model: &mut Model, bounds: (u32, u32), random: &mut Rng) {
    let condition = random.choice(["", "NX", "XX"]).unwrap();
    let timing = random.choice(["", "GT", "KEEPTTL"]).unwrap();
    let expiry = random
        .choice([None, Some(1), Some(FAR), Some(FAR + 1)])
        .unwrap();
    let expiry = expiry.filter(|_| timing != "KEEPTTL");
    let (ch, value) = (random.choice(["", "CH"]).unwrap(), random.u8(..2));
    let pxat = expiry.map_or(String::new(), |time| format!("PXAT {time}"));
    let (first, last) = bounds;
    let line =
        format!("IPRANGE.SET t {first}-{last} {ch} {pxat} {condition} {timing} FIELDS v {value}");

    let old = model.get(&bounds).copied();
    let is_refused = match old {
        None => condition == "XX",
        Some((old, _)) => {
            condition == "NX" || (timing == "GT" && expiry.unwrap_or(!0) <= old.unwrap_or(!0))
        }
    };
    let kept = old.and_then(|old| old.0).filter(|_| timing == "KEEPTTL");
    match expiry {
        _ if is_refused => None,
        Some(1) => model.remove(&bounds),
        _ => model.insert(bounds, (expiry.or(kept), value)),
    };
    let expected = match ch {
        "CH" => model.get(&bounds) != old.as_ref(),
        _ => old.is_none() && !is_refused,
    };
    assert_eq!(client.int(&line), i64::from(expected), "{line}");
}

fn look_up(client: &mut Client, model: &Model, address: u32) {
    let holding = model
        .iter()
        .filter(|((first, last), _)| (first..=last).contains(&&address));
    let best = holding.min_by_key(|((first, last), _)| (last - first, Reverse(first)));
    let (reply, line) = best.map_or(("nil".into(), "0\n".into()), |(_, (expiry, value))| {
        let time = |lacking: &str| expiry.map_or(lacking.into(), |time| time.to_string());
        (
            format!("[{value}, {}]", time("nil")),
            format!("1\t{value}\t{}\n", time("")),
        )
    });
    let mut ask = |command: String| show(client, &format!("IPRANGE.{command} FIELDS v expires-at"));
    assert_eq!(
        ask(format!("GETIN {address} 2 missing t")),
        format!("[nil, {reply}]")
    );
    assert_eq!(ask(format!("BULKGET t LINES {address}")), line);
}

fn scan_and_delete(client: &mut Client, model: &mut Model, (low, high): (u32, u32)) {
    let inside = model.extract_if(.., |&(first, last), _| low <= first && last <= high);
    let inside: Vec<_> = inside
        .map(|((first, last), _)| Range::v4(first, last).unwrap().to_string())
        .collect();
    let (mut cursor, mut seen) = ("0".to_owned(), Vec::new());
    loop {
        let page: Vec<Vec<String>>;
        (cursor, page) = client.get(&format!(
            "IPRANGE.SCAN t {cursor} WITHIN {low}-{high} COUNT 3"
        ));
        seen.extend(page.into_iter().map(|record| record[1].clone()));
        if cursor == "0" {
            break;
        }
    }
    assert_eq!(seen, inside);
    assert_eq!(
        client.int(&format!("IPRANGE.DEL t WITHIN {low}-{high}")),
        inside.len() as i64
    );
    assert_eq!(client.int("EXISTS t"), i64::from(!model.is_empty()));
}

#[test]
fn random_commands_agree_with_a_plain_map() {
    let primary = Server::start();
    let replica = primary.start_replica(Config::default());
    let (client, mut model, mut random) = (&mut primary.client(), Model::new(), Rng::with_seed(1));
    for step in 1..=4000 {
        let first = random.u32(..30);
        set(
            client,
            &mut model,
            (first, first + random.u32(..4)),
            &mut random,
        );
        look_up(client, &model, random.u32(..35));
        if step % 70 == 0 {
            let outer = random
                .choice([(first, first + 9), (0, first + 15)])
                .unwrap();
            scan_and_delete(client, &mut model, outer);
        }
    }
    replica.await_sync_with(&primary);
    assert_eq!(replica.client().digest(), client.digest());
}
