//! IP range tables beside what plain Redis offers, and beside the `maxminddb` crate.

mod bans;
mod checked;
mod city;
mod gateway;
mod lookups;
mod recipe;
mod scale;
mod shapes;
mod tables;
mod tor;

pub use bans::run as bans;
pub use city::{geolite2 as city, other as other_city};
pub use gateway::run as gateway;
pub use scale::run as scale;
pub use shapes::run as shapes;
pub use tor::run as tor;
