//! The built `bloomrange` command against real servers.

mod connecting;
mod copying;
mod filters;
mod inputs;
mod options;
mod rig;
mod swapping;
mod tables;
