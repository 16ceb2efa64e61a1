//! Records in replies.

use bloomrange_host::Call;
use bloomrange_iptable::{EXPIRES_AT_FIELD, Entry, RANGE_FIELD, Selection};

/// Nil in a gap, or else the chosen values. Choosing none asks for the whole record.
#[inline(always)]
pub fn found<'a>(call: &Call, entry: Option<Entry<'a>>, selection: &mut Selection<'a>) {
    match entry {
        None => call.reply_nil(),
        Some(entry) if selection.is_empty() => record(call, &entry),
        Some(entry) => {
            call.reply_array(selection.len());
            selection.each(&entry, |value| match value {
                Some(value) => call.reply_bytes(value),
                None => call.reply_nil(),
            });
        }
    }
}

pub fn record(call: &Call, entry: &Entry<'_>) {
    // Printed first, because the record may still be on its way from memory.
    let range = entry.range.text();
    call.reply_map(1 + usize::from(entry.expires_at.is_some()) + entry.fields.clone().count());
    call.reply_bytes(RANGE_FIELD.as_bytes());
    call.reply_bytes(range.as_bytes());
    if let Some(time) = entry.expires_at {
        call.reply_bytes(EXPIRES_AT_FIELD.as_bytes());
        // As text, like every other value, so that clients can read a record as a map of strings.
        call.reply_bytes(itoa::Buffer::new().format(time).as_bytes());
    }
    for (name, value) in entry.fields.clone() {
        call.reply_bytes(name);
        call.reply_bytes(value);
    }
}
