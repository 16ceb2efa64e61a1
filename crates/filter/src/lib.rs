//! Scalable Bloom filter chains and time windows.
