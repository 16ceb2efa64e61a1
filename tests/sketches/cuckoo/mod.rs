mod chunks;
mod commands;
mod followers;
mod limits;
mod live_redisbloom;
mod recordings;
mod support;
