//! Long runs, outside CI: `cargo test --test soak -- --ignored --nocapture --test-threads 1`.
#![cfg(target_os = "linux")]

mod bgsave;
mod mixed;

/// A `WIDTH 8` payload of these numbers.
fn payload(numbers: std::ops::Range<u64>) -> Vec<u8> {
    let mut payload = Vec::new();
    numbers.for_each(|number| payload.extend_from_slice(&number.to_le_bytes()));
    payload
}
