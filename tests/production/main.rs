//! The module inside a database that replicates, crashes, reshards and runs out of memory.

mod aof;
mod cluster;
mod damage;
mod families;
mod formats;
mod limits;
mod load;
mod memory;
mod redis_rs;
mod replication;
mod script;
mod support;
mod traps;
