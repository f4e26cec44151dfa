//! Settings: the user's file, with the project's laid over it.

mod agents;
mod confine;
mod load;
mod settings;

pub use load::switched_off;
pub use settings::*;
