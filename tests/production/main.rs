//! The module inside a database that replicates, crashes, reshards and runs out of memory.

mod admission;
mod aof;
mod cluster;
mod damage;
mod families;
mod formats;
mod limits;
mod load;
mod memory;
mod panics;
mod redis_rs;
mod replication;
mod script;
mod starting;
mod support;
mod traps;
mod upkeep;
