//! The plan stage: documents become windows, and mentions become pairs with reasoning paths.

mod atlas;
mod cuts;
mod pairs;
mod paths;
mod ties;
mod window;

pub use atlas::Atlas;
pub use pairs::Question;
pub use paths::{Bridge, MOST_HOMES, MOST_PATHS, Pair, Path};
pub use ties::MOST_HOMES_OF_LEAD;
pub use window::{Cutter, Framing, Marker, Role, Sentence, Slot, Window};

#[cfg(test)]
mod tests;
