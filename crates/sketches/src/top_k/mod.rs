//! Top-k: the items that came most often.
