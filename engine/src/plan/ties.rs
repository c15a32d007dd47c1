//! Decides which windows are tied, and so read together even if the user asks about no pair in
//! them. This only bounds the work: the model decides whether two windows add up to a fact.

use super::window_index::WindowIndex;
use crate::corpus::{EntityId, EntityKind, WindowId};

/// A bridge is *rare* if at most this many windows mention it.
const MAX_RARE_FREQUENCY: usize = 4;
/// A window is *about* its document's topic and the entity that it mentions first. Such an entity
/// ties it to other windows if at most this many mention the entity.
pub const MAX_TIE_FREQUENCY: usize = 32;

impl WindowIndex {
    pub(crate) fn is_rare(&self, entity: EntityId) -> bool {
        self.kind(entity) == EntityKind::Named
            && self.window_frequency(entity) <= MAX_RARE_FREQUENCY
    }

    /// The windows that share a bridge with `near`, where the bridge is rare or one of the two
    /// windows is about it.
    pub(super) fn tied_to(&self, near: WindowId) -> &[WindowId] {
        self.ties[near.index()].get_or_init(|| {
            let is_about = |window, bridge| {
                let window = self.window(window);
                [window.topic, window.lead()].contains(&Some(bridge))
            };
            let mut tied = Vec::new();
            for &bridge in &self.window(near).entities {
                if self.kind(bridge) == EntityKind::Named
                    && self.window_frequency(bridge) <= MAX_TIE_FREQUENCY
                {
                    let ties_all = self.is_rare(bridge) || is_about(near, bridge);
                    let postings = self.postings(bridge).iter().copied();
                    tied.extend(
                        postings.filter(|&far| far != near && (ties_all || is_about(far, bridge))),
                    );
                }
            }
            tied.sort_unstable();
            tied.dedup();
            tied
        })
    }
}
