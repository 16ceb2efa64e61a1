//! Bulk lookups and chosen fields, against single lookups of whole records.

use bloomrange_iptable::{
    Address, BulkError, CLIENT, Entry, Family, Framing, MAX_BULK_ADDRESSES, MAX_BULK_REPLY, Table,
};

use crate::naive::{Source, borrowed};

fn line(entry: Option<Entry<'_>>, names: &[&str]) -> Vec<u8> {
    let Some(entry) = entry else {
        return b"0\n".to_vec();
    };
    let mut line = b"1".to_vec();
    for &name in names {
        let stored = entry
            .fields
            .clone()
            .find(|field| field.0 == name.as_bytes());
        let value = match name {
            "range" => entry.range.to_string().into_bytes(),
            "expires-at" => entry
                .expires_at
                .map_or(vec![], |time| time.to_string().into()),
            _ => stored.map_or(vec![], |field| field.1.to_vec()),
        };
        line.push(b'\t');
        line.extend(value.into_iter().flat_map(|byte| match byte {
            b'\t' | b'\n' | b'\r' | b'\\' => byte.escape_ascii().collect(),
            _ => vec![byte],
        }));
    }
    line.push(b'\n');
    line
}

#[test]
fn every_framing_gives_the_lines_of_single_lookups() {
    const NAMES: [&str; 8] = ["", "a", "b", "city", "rare7", "none", "range", "expires-at"];
    for seed in 0..40 {
        let (mut source, mut table) = (Source::new(seed, 3000, 3), Table::default());
        let ranges: Vec<_> = (0..1500).map(|_| source.range()).collect();
        for &range in &ranges {
            let (expiry, record) = (source.expiry(0), source.record());
            table
                .set(range, expiry, &borrowed(&record), 0, &CLIENT)
                .unwrap();
        }
        let names: Vec<_> = (0..seed % 12)
            .map(|_| source.random.choice(NAMES).unwrap())
            .collect();
        let [mut text, mut narrow, mut wide] = [(); 3].map(|()| (Vec::new(), Vec::new()));
        let add = |(payload, reply): &mut (Vec<u8>, Vec<u8>), bytes: &[u8], line: &[u8]| {
            payload.extend(bytes);
            reply.extend(line);
        };
        for &range in &ranges {
            if source.random.u8(..) < 9 {
                let bad = source
                    .random
                    .choice(["\n", "\r\n", "1.2.3\n", "01.2.3.4\n"])
                    .unwrap();
                add(&mut text, bad.as_bytes(), b"!\n");
            }
            let address = source.address_near(range);
            let line = line(table.get(address, 1000), &names);
            let ending = source.random.choice(["\n", "\n", "\r\n"]).unwrap();
            add(&mut text, format!("{address}{ending}").as_bytes(), &line);
            let mut bits = address.bits();
            if address.family() == Family::V4 {
                add(&mut narrow, &(bits as u32).to_be_bytes(), &line);
                bits |= 0xffff << 32;
            }
            add(&mut wide, &bits.to_be_bytes(), &line);
        }
        text.0.truncate(text.0.len() - seed as usize % 2);
        let framed = [
            (Framing::Lines, text),
            (Framing::Width4, narrow),
            (Framing::Width16, wide),
        ];
        for (framing, (payload, reply)) in framed {
            assert!(
                table.get_bulk(framing, &payload, &names, 1000) == Ok(reply),
                "{framing:?}"
            );
        }
    }
}

#[test]
fn a_payload_or_a_reply_past_its_limit_is_refused() {
    let mut table = Table::default();
    let get = |table: &Table, framing, payload: &[u8]| {
        table
            .get_bulk(framing, payload, &["v"], 0)
            .map(|reply| reply.len())
    };
    let mut lines = vec![b'\n'; MAX_BULK_ADDRESSES];
    assert_eq!(
        get(&table, Framing::Lines, &lines),
        Ok(2 * MAX_BULK_ADDRESSES)
    );
    lines.push(b'1');
    assert_eq!(
        get(&table, Framing::Lines, &lines),
        Err(BulkError::TooManyAddresses)
    );
    assert_eq!(
        get(&table, Framing::Width16, &[0; 20]),
        Err(BulkError::Ragged(16))
    );

    let (range, value) = (Address::v4(0).into(), [b'x'; (1 << 15) - 3]);
    table
        .set(range, None, &[(b"v", &value)], 0, &CLIENT)
        .unwrap();
    let most = MAX_BULK_REPLY >> 15;
    assert_eq!(
        get(&table, Framing::Width4, &vec![0; 4 * most]),
        Ok(MAX_BULK_REPLY)
    );
    let one_more = vec![0; 4 * most + 4];
    assert_eq!(
        get(&table, Framing::Width4, &one_more),
        Err(BulkError::ReplyTooLarge)
    );
}
