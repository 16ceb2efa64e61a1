//! The `IPRANGE.*` commands.

mod chunks;
mod commands;
mod inspect;
mod lookup;
mod syntax;
mod value;
mod write;

use bloomrange_host::{Family, Type};

pub static FAMILY: Family = Family {
    category: c"iprange",
    commands: commands::COMMANDS,
    types: &[Type::of::<value::Ranges, 0>().with_upkeep(write::upkeep)],
    counters: &[&write::EXPIRED],
    ..Family::EMPTY
};
