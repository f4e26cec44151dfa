//! The calls to a selector that runs in the background.
