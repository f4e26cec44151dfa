//! Sessions as the commands see them: starting one, attaching to it, and steering it from outside.

pub mod attach;
pub mod control;
pub mod launch;
pub mod liveness;
