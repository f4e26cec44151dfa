//! Where things are, and which files a project may lead us to.

mod gate;
mod places;
mod private;
mod root;

pub use places::Paths;
pub use private::{create_private, open_regular, update_private, write_private};
