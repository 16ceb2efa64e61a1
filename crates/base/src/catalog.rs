//! Every type that bloomrange stores. The module registers these, and the command line reads them.

/// A type as servers know it.
#[derive(Debug, PartialEq, Eq)]
pub struct StoredType {
    /// What `TYPE` replies: exactly nine characters.
    pub name: &'static str,
    /// Of the format that is saved now.
    pub version: u32,
    /// Starts the names of the type's fields in `INFO`.
    pub label: &'static str,
    /// What its commands' names have before the dot.
    pub prefix: &'static str,
    /// Whether those include `SCANDUMP` and `LOADCHUNK`.
    pub has_chunks: bool,
}

impl StoredType {
    /// Whether RedisBloom has this type too.
    pub fn is_redisblooms(&self) -> bool {
        !self.name.starts_with("br-")
    }
}

const fn whole(
    name: &'static str,
    version: u32,
    label: &'static str,
    prefix: &'static str,
) -> StoredType {
    StoredType {
        name,
        version,
        label,
        prefix,
        has_chunks: false,
    }
}

const fn chunked(
    name: &'static str,
    version: u32,
    label: &'static str,
    prefix: &'static str,
) -> StoredType {
    StoredType {
        has_chunks: true,
        ..whole(name, version, label, prefix)
    }
}

pub static BLOCKED_FILTER: StoredType = chunked("br-filter", 1, "blocked_filter", "BF");
pub static FILTER_UPLOAD: StoredType = chunked("br-upload", 1, "filter_upload", "BF");
pub static IP_TABLE: StoredType = chunked("br-ranges", 1, "ip_table", "IPRANGE");
pub static CUCKOO: StoredType = chunked("br-cuckoo", 1, "cuckoo_filter", "CF");
pub static CUCKOO_UPLOAD: StoredType = chunked("br-cfload", 1, "cuckoo_upload", "CF");

// These are RedisBloom's, which refuses any higher version.
pub static CLASSIC_FILTER: StoredType = chunked("MBbloom--", 4, "classic_filter", "BF");
pub static CLASSIC_CUCKOO: StoredType = chunked("MBbloomCF", 4, "classic_cuckoo_filter", "CF");
pub static COUNT_MIN: StoredType = whole("CMSk-TYPE", 0, "count_min_sketch", "CMS");
pub static TOP_K: StoredType = whole("TopK-TYPE", 0, "top_k", "TOPK");
pub static T_DIGEST: StoredType = whole("TDIS-TYPE", 0, "t_digest", "TDIGEST");

pub static ALL: [&StoredType; 10] = [
    &BLOCKED_FILTER,
    &CLASSIC_FILTER,
    &FILTER_UPLOAD,
    &IP_TABLE,
    &CUCKOO,
    &CLASSIC_CUCKOO,
    &CUCKOO_UPLOAD,
    &COUNT_MIN,
    &TOP_K,
    &T_DIGEST,
];

/// The type of a key, from the reply to `TYPE`.
pub fn named(name: &str) -> Option<&'static StoredType> {
    ALL.into_iter().find(|stored| stored.name == name)
}
