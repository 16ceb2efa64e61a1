//! A filter's stored forms. In chunks, ours and RedisBloom's, it is a header and then the links'
//! bytes, one link after another.

mod dump;
mod native;
mod redisbloom;
mod stream;
mod upload;
mod value;

pub use upload::{Loaded, Upload};
