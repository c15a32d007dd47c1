//! The plan stage: documents become windows, and mentions become pairs with reasoning paths.

mod cuts;
mod pairs;
mod paths;
mod setting;
mod ties;
mod window;
mod window_index;

pub use pairs::Question;
pub use paths::{Bridge, MOST_HOMES, MOST_PATHS, Pair, Path};
pub use setting::Setting;
pub use ties::MOST_HOMES_OF_LEAD;
pub use window::{Cutter, Framing, Marker, Role, Sentence, Slot, Window};
pub use window_index::WindowIndex;

#[cfg(test)]
mod tests;
