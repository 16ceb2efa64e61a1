//! The `bloomrange` command.

fn main() {}
