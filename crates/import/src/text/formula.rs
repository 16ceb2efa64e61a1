//! The `'` that keeps a spreadsheet from running a value as a formula.

/// Whether a spreadsheet would run the value. A plain number such as `-33.9` it would not.
///
/// A value that only looks guarded needs a guard too, so that [`unguarded`] gives it back.
#[inline]
pub fn needs_guard(mut value: &[u8]) -> bool {
    while let [b'\'', rest @ ..] = value {
        value = rest;
    }
    match value.trim_ascii_start() {
        [b'-' | b'+', rest @ ..] => !rest.iter().all(|&it| it.is_ascii_digit() || it == b'.'),
        [b'=' | b'@', ..] => true,
        _ => false,
    }
}

#[inline]
pub fn unguarded(cell: &[u8]) -> &[u8] {
    match cell {
        [b'\'', value @ ..] if needs_guard(value) => value,
        _ => cell,
    }
}
