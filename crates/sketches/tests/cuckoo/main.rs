mod chunks;
mod classic;
mod model;
mod nested;
mod support;
