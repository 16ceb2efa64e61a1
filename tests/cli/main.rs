//! The built `bloomrange` command against real servers.

mod connecting;
mod copying;
mod enriching;
mod exporting;
mod failover;
mod filters;
mod inputs;
mod merging;
mod options;
mod rig;
mod room;
mod running;
mod sharding;
mod status;
mod swapping;
mod tables;
mod vanishing;
