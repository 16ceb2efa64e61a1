#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| bloomrange_fuzz::chunks::check(input));
