//! The `IPRANGE.*` commands.

mod chunks;
mod commands;
mod inspect;
mod lookup;
mod open;
mod remove;
mod reply;
mod set;

use bloomrange_host::{Family, Type};
use bloomrange_iptable::Stored;

pub static FAMILY: Family = Family {
    category: c"iprange",
    commands: commands::COMMANDS,
    types: &[Type::of::<Stored, 0>().with_upkeep(remove::upkeep)],
    counters: &[&remove::EXPIRED],
    ..Family::EMPTY
};
