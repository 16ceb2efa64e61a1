//! MaxMind's two formats, which give the same fields and answers.

pub mod csv;
pub mod mmdb;

use bloomrange_iptable::{Range, RecordId};

use super::rows::Rows;

/// The language that has every name, and stands in where another lacks one.
const ENGLISH: &str = "en";

/// A field, its path in a MaxMind DB record, and its column in the CSV files.
/// A path that ends in `names` goes on with the language.
type Schema = [(&'static str, &'static str, &'static str)];

const CITY: &Schema = &[
    ("country_code", "country.iso_code", "country_iso_code"),
    ("country", "country.names", "country_name"),
    ("region", "subdivisions.0.names", "subdivision_1_name"),
    ("city", "city.names", "city_name"),
    ("postal_code", "postal.code", "postal_code"),
    ("latitude", "location.latitude", "latitude"),
    ("longitude", "location.longitude", "longitude"),
    ("time_zone", "location.time_zone", "time_zone"),
];

const ASN: &Schema = &[
    ("asn", AS_NUMBER, AS_NUMBER),
    ("as_organization", AS_ORGANIZATION, AS_ORGANIZATION),
];
const AS_NUMBER: &str = "autonomous_system_number";
const AS_ORGANIZATION: &str = "autonomous_system_organization";

/// Joins neighbours with equal records, since MaxMind cuts each range into CIDRs.
#[derive(Default)]
struct Merger {
    pending: Option<(Range, RecordId)>,
}

impl Merger {
    #[inline]
    fn push(&mut self, range: Range, record: RecordId, rows: &mut Rows) {
        if let Some((pending, same)) = &mut self.pending
            && *same == record
            && pending.family() == range.family()
            && pending.last_bits().checked_add(1) == Some(range.first_bits())
            && let Ok(joined) =
                Range::from_bits(range.family(), pending.first_bits(), range.last_bits())
        {
            *pending = joined;
        } else {
            self.flush(rows);
            self.pending = Some((range, record));
        }
    }

    fn flush(&mut self, rows: &mut Rows) {
        if let Some((range, record)) = self.pending.take() {
            rows.push_range(range, record);
        }
    }
}
