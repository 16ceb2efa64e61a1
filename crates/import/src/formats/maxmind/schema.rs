//! The fields that MaxMind's databases give, and where each format has them.

/// The language that has every name, and stands in where another lacks one.
pub const ENGLISH: &str = "en";

/// A field, its path in a MaxMind DB record, and its column in the CSV files.
/// A path that ends in `names` goes on with the language.
pub type Schema = [(&'static str, &'static str, &'static str)];

pub const CITY: &Schema = &[
    ("country_code", "country.iso_code", "country_iso_code"),
    ("country", "country.names", "country_name"),
    ("region", "subdivisions.0.names", "subdivision_1_name"),
    ("city", "city.names", "city_name"),
    ("postal_code", "postal.code", "postal_code"),
    ("latitude", "location.latitude", "latitude"),
    ("longitude", "location.longitude", "longitude"),
    ("time_zone", "location.time_zone", "time_zone"),
];

pub const ASN: &Schema = &[
    ("asn", AS_NUMBER, AS_NUMBER),
    ("as_organization", AS_ORGANIZATION, AS_ORGANIZATION),
];
pub const AS_NUMBER: &str = "autonomous_system_number";
pub const AS_ORGANIZATION: &str = "autonomous_system_organization";
