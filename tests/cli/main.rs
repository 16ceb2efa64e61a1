//! The built `bloomrange` command against real servers.

mod connecting;
mod copying;
mod filters;
mod inputs;
mod layouts;
mod maxmind;
mod mmdb_writer;
mod options;
mod refusals;
mod rig;
mod saved_forms;
mod swapping;
mod tables;
mod typed_ranges;
