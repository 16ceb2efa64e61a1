use bloomrange_base::dump::restamp;
use bloomrange_testkit::Client;

/// Gives a module's value the footer of a `RESTORE` payload.
pub fn sealed(value: &[u8]) -> Vec<u8> {
    restamp([value, &[0; 10]].concat()).unwrap()
}

/// A field of a module's stored value.
pub enum Field<'a> {
    Unsigned(u64),
    Double(f64),
    Bytes(&'a [u8]),
}

/// A payload with these fields, of the type that `key` has.
pub fn forged(client: &mut Client, key: &str, fields: &[Field]) -> Vec<u8> {
    let number = |number: u64| [&[0x81][..], &number.to_be_bytes()].concat();
    let mut value = dump(client, key)[..10].to_vec();
    for field in fields {
        value.extend(match *field {
            Field::Unsigned(unsigned) => [vec![2], number(unsigned)].concat(),
            Field::Double(double) => [&[4][..], &double.to_le_bytes()].concat(),
            Field::Bytes(bytes) => [vec![5], number(bytes.len() as u64), bytes.into()].concat(),
        });
    }
    value.push(0);
    sealed(&value)
}

pub fn dump(client: &mut Client, key: &str) -> Vec<u8> {
    client.get(&format!("DUMP {key}"))
}

/// One number of a reply that has names and numbers in turn.
#[track_caller]
pub fn field(client: &mut Client, line: &str, name: &str) -> i64 {
    let mut fields: std::collections::HashMap<String, redis::Value> = client.get(line);
    redis::from_redis_value(fields.remove(name).expect(name)).unwrap()
}

/// The keys `mine` and `secret` exist. A user who may touch only the first cannot merge the second.
#[track_caller]
pub fn assert_sources_are_guarded(client: &mut Client, merge: &str) {
    let keys: Vec<String> = client.get(&format!("COMMAND GETKEYS {merge} mine 2 a secret"));
    assert_eq!(keys, ["mine", "a", "secret"]);
    client.run("ACL SETUSER limited on nopass +@all ~mine*");
    client.run("AUTH limited any");
    client.run(&format!("{merge} mine 1 mine"));
    let refusal = client.error(&format!("{merge} mine 1 secret"));
    assert!(refusal.starts_with("NOPERM"), "{refusal}");
}
