//! How a pair of entities was read.

use serde::{Deserialize, Serialize};

/// Whether a pair is read in one window or across two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Setting {
    /// One window mentions both entities.
    Within,
    /// The entities are read in different windows.
    Across,
    /// The network did not read the pair.
    Unread,
}
