//! Bloom filters and IP range tables for Redis and Valkey.
