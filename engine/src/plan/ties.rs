//! Which windows are read together when nobody asks about a pair. This only bounds the work: whether
//! two windows add up to a fact is for the model to say.

use super::WindowIndex;
use crate::corpus::{EntityId, EntityKind, WindowId};

/// A bridge is *rare* while at most this many windows mention it.
const MOST_RARE_HOMES: usize = 4;
/// A bridge that a window is about ties it to others while at most this many mention it.
pub const MOST_HOMES_OF_LEAD: usize = 32;

impl WindowIndex {
    pub(crate) fn is_rare(&self, entity: EntityId) -> bool {
        self.kind(entity) == EntityKind::Named && self.spread(entity) <= MOST_RARE_HOMES
    }

    /// The windows that share a bridge with `near` which is rare, or which one of the two is about.
    pub(super) fn tied_to(&self, near: WindowId) -> &[WindowId] {
        self.ties[near.index()].get_or_init(|| {
            let is_about = |window, bridge| {
                let window = self.window(window);
                [window.topic, window.lead()].contains(&Some(bridge))
            };
            let mut tied = Vec::new();
            for &bridge in &self.window(near).entities {
                if self.kind(bridge) == EntityKind::Named
                    && self.spread(bridge) <= MOST_HOMES_OF_LEAD
                {
                    let ties_all = self.is_rare(bridge) || is_about(near, bridge);
                    let homes = self.homes(bridge).iter().copied();
                    tied.extend(
                        homes.filter(|&far| far != near && (ties_all || is_about(far, bridge))),
                    );
                }
            }
            tied.sort_unstable();
            tied.dedup();
            tied
        })
    }
}
