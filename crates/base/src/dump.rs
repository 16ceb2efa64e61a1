//! The payloads of `DUMP` and `RESTORE`.
//!
//! ```text
//! u8 7 (a module's value), the type's id, each field after a byte that gives its kind, u8 0,
//! u16 RDB version, u64 CRC-64 of all before it
//! ```
//!
//! A module's value is written alike in every RDB version, but a server refuses a version that it
//! does not know. So ours bear the oldest that any supported server writes.

use crc::{CRC_64_REDIS, Crc, Table};

use crate::catalog::StoredType;
use crate::rdb::RdbWriter;
use crate::value::Value;

const MODULE_VALUE: u8 = 7;
const OLDEST_VERSION: u16 = 9;
const FOOTER_BYTES: usize = 10;

const END: u8 = 0;
const UNSIGNED: u8 = 2;
const DOUBLE: u8 = 4;
const STRING: u8 = 5;

static CRC: Crc<u64, Table<16>> = Crc::<u64, Table<16>>::new(&CRC_64_REDIS);

/// What any server with the value's module takes in `RESTORE`.
pub fn payload(value: &impl Value) -> Vec<u8> {
    let mut fields = Fields(vec![MODULE_VALUE]);
    fields.length(type_id(value.stored_type()));
    value.save(&mut fields);
    fields.0.push(END);
    seal(fields.0)
}

/// A server's payload of a module's value, as any other server takes it. `None` for anything else.
pub fn restamp(mut payload: Vec<u8>) -> Option<Vec<u8>> {
    payload.truncate(payload.len().checked_sub(FOOTER_BYTES)?);
    (payload.first() == Some(&MODULE_VALUE)).then(|| seal(payload))
}

fn seal(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(OLDEST_VERSION.to_le_bytes());
    body.extend(CRC.checksum(&body).to_le_bytes());
    body
}

/// Six bits for each character of the name, then ten for the version.
fn type_id(stored: &StoredType) -> u64 {
    const CHARACTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let digits = stored.name.chars().filter_map(|c| CHARACTERS.find(c));
    digits.fold(0, |id, digit| id << 6 | digit as u64) << 10 | u64::from(stored.version)
}

struct Fields(Vec<u8>);

impl Fields {
    /// The first byte's top bits say how long the number is.
    fn length(&mut self, number: u64) {
        match number {
            ..0x40 => self.0.push(number as u8),
            0x40..0x4000 => self.0.extend((0x4000 | number as u16).to_be_bytes()),
            _ => {
                self.0.push(0x81);
                self.0.extend(number.to_be_bytes());
            }
        }
    }
}

impl RdbWriter for Fields {
    fn unsigned(&mut self, number: u64) {
        self.0.push(UNSIGNED);
        self.length(number);
    }

    fn double(&mut self, number: f64) {
        self.0.push(DOUBLE);
        self.0.extend(number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.0.push(STRING);
        self.length(bytes.len() as u64);
        self.0.extend(bytes);
    }
}
