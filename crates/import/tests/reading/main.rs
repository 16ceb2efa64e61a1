//! The importer on made-up files, with no server.

mod archives;
mod columns;
mod cut_files;
mod exclude;
mod expiry;
mod firewall;
mod inputs;
mod json;
mod layouts;
mod maxmind;
mod mmdb_writer;
mod options;
mod refusals;
mod rig;
mod saved_forms;
mod typed_ranges;
