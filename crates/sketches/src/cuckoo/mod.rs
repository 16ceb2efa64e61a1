//! Cuckoo filters: sets whose items can be deleted.
