//! Room for a command's numbers, which are all read before any is acted on.

/// A usual batch needs no allocation. It is too large to return cheaply, so it is filled in place.
pub type Numbers<N> = smallvec::SmallVec<[N; 128]>;
