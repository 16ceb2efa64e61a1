//! Writes small MaxMind DB files, after the format's public specification.

use std::net::{IpAddr, Ipv6Addr};

use serde_json::{Value, json};

#[derive(Clone, Copy)]
enum Link {
    Empty,
    Node(usize),
    Data(usize),
}

/// An IPv6 database with IPv4 at `::/96` and its three aliases. Networks must not overlap.
/// A key that ends in `32` gets a 32-bit float.
pub fn database(networks: &[(&str, Value)]) -> Vec<u8> {
    let (mut nodes, mut data) = (vec![[Link::Empty; 2]], Vec::new());
    let ipv4_root = Link::Node(nodes.len());
    nodes.push([Link::Empty; 2]);
    for (at, length) in [
        ("::", 96),
        ("::ffff:0:0", 96),
        ("2001::", 32),
        ("2002::", 16),
    ] {
        link(&mut nodes, at.parse().unwrap(), length, ipv4_root);
    }
    for (network, record) in networks {
        let (address, length) = network.split_once('/').unwrap();
        let (address, above) = match address.parse().unwrap() {
            IpAddr::V4(address) => (address.to_ipv6_compatible(), 96),
            IpAddr::V6(address) => (address, 0),
        };
        link(
            &mut nodes,
            address,
            above + length.parse::<u32>().unwrap(),
            Link::Data(data.len()),
        );
        encode("", record, &mut data);
    }
    let number = |link| match link {
        Link::Node(node) => node,
        Link::Empty => nodes.len(),
        Link::Data(offset) => nodes.len() + 16 + offset,
    };
    let links = nodes.iter().flatten();
    let mut file: Vec<u8> = links
        .flat_map(|&link| (number(link) as u32).to_be_bytes())
        .collect();
    file.extend([&[0; 16][..], &data, b"\xab\xcd\xefMaxMind.com"].concat());
    let metadata = json!({
        "binary_format_major_version": 2, "binary_format_minor_version": 0, "build_epoch": 1,
        "database_type": "Look-alike", "description": {}, "ip_version": 6,
        "languages": ["de", "en"], "node_count": nodes.len(), "record_size": 32,
    });
    encode("", &metadata, &mut file);
    file
}

fn link(nodes: &mut Vec<[Link; 2]>, address: Ipv6Addr, length: u32, target: Link) {
    let bit = |depth: u32| (address.to_bits() >> (127 - depth)) as usize & 1;
    let mut node = 0;
    for depth in 0..length - 1 {
        node = match nodes[node][bit(depth)] {
            Link::Node(next) => next,
            _ => {
                nodes[node][bit(depth)] = Link::Node(nodes.len());
                nodes.push([Link::Empty; 2]);
                nodes.len() - 1
            }
        };
    }
    nodes[node][bit(length - 1)] = target;
}

fn encode(key: &str, value: &Value, out: &mut Vec<u8>) {
    let mut plain = |kind: u8, size: usize, bytes: &[u8]| {
        out.push((if kind < 8 { kind << 5 } else { 0 }) | size.min(29) as u8);
        out.extend((kind >= 8).then(|| kind - 7));
        out.extend(size.checked_sub(29).map(|more| u8::try_from(more).unwrap()));
        out.extend(bytes);
    };
    match value {
        Value::String(text) => plain(2, text.len(), text.as_bytes()),
        Value::Bool(flag) => plain(14, (*flag).into(), &[]),
        Value::Number(number) => match (number.as_u64(), number.as_f64().unwrap()) {
            (Some(whole), _) if key == "build_epoch" => plain(9, 8, &whole.to_be_bytes()),
            (Some(whole), _) if key.ends_with("_version") || key == "record_size" => {
                plain(5, 2, &(whole as u16).to_be_bytes());
            }
            (Some(whole), _) => plain(6, 4, &(whole as u32).to_be_bytes()),
            (_, real) if key.ends_with("32") => plain(15, 4, &(real as f32).to_be_bytes()),
            (_, real) => plain(3, 8, &real.to_be_bytes()),
        },
        Value::Array(items) => {
            plain(11, items.len(), &[]);
            items.iter().for_each(|item| encode("", item, out));
        }
        Value::Object(members) => {
            plain(7, members.len(), &[]);
            for (key, value) in members {
                encode("", &json!(key), out);
                encode(key, value, out);
            }
        }
        Value::Null => panic!("the format has no null"),
    }
}
