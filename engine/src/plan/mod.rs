//! The plan stage: documents become windows, and mentions become pairs with reasoning paths.

mod pairs;
mod paths;
mod ties;
mod window;

pub use pairs::Question;
pub use paths::{Atlas, Bridge, MOST_HOMES, MOST_PATHS, Pair, Path};
pub use window::{Cutter, Framing, Marker, Role, Sentence, Slot, Window};

#[cfg(test)]
mod tests;
