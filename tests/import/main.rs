//! The files that `bloomrange import` reads.

mod inputs;
mod layouts;
mod maxmind;
mod mmdb_writer;
mod options;
mod refusals;
mod rig;
mod saved_forms;
mod typed_ranges;
