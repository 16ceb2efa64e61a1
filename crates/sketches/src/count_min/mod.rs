//! Count-min sketches: about how often each item came.
