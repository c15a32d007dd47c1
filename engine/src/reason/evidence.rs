//! Chooses the sentences that a score rests on.

use super::encoding::Encodings;
use super::route::Route;
use crate::corpus::{EntityId, WindowId};
use crate::plan::{Bridge, Slot, Window, WindowIndex};
use crate::scored_triple::Citation;
use crate::sigmoid;

/// The paths that are cited for one statement.
const MOST_CITED_PATHS: usize = 3;
/// The sentences that are cited in one window for naming both ends.
const MOST_SHARED: usize = 3;
/// A sentence comes near the weightiest if it has this much of its weight.
const NEAR_SHARE: f32 = 0.4;

/// One relation's scores on one path.
pub(super) struct PathScores<'a> {
    pub route: &'a Route,
    pub combined: f32,
    pub local: f32,
    /// The lowest score without the path, the head or the tail.
    pub without_unit: f32,
    /// The bridge whose removal lowers the score most, and the score without it.
    pub without_bridge: Option<(Bridge, f32)>,
}

/// Cites the best path, and the next ones that state the relation by themselves.
pub(super) fn citations(
    window_index: &WindowIndex,
    encodings: &Encodings,
    mut paths: Vec<PathScores>,
) -> Vec<Citation> {
    paths.sort_by(|a, b| b.combined.total_cmp(&a.combined));
    let stating = 1 + paths
        .iter()
        .skip(1)
        .take_while(|path| path.combined > 0.0)
        .count();
    let mut cited = Vec::new();
    for path in paths.iter().take(stating.min(MOST_CITED_PATHS)) {
        let Route { head, tail, .. } = path.route;
        let mut cite = |id: WindowId, ends: [Slot; 2], treated: f32, bridge: Option<EntityId>| {
            let window = window_index.window(id);
            let effect = (sigmoid(path.local) - sigmoid(treated)).max(0.0);
            let chosen = evidence_sentences(
                window,
                ends,
                encodings.weights(path.route, id, window, ends),
            );
            cited.extend(chosen.into_iter().map(|(sentence, share)| Citation {
                document: window.document,
                span: window.sentences[sentence].span,
                effect: effect * share,
                bridge,
            }));
        };
        match path.without_bridge {
            Some((bridge, treated)) if !path.route.is_within() => {
                cite(
                    head.window,
                    [head.slot, bridge.near_head],
                    treated,
                    Some(bridge.entity),
                );
                cite(
                    tail.window,
                    [bridge.near_tail, tail.slot],
                    treated,
                    Some(bridge.entity),
                );
            }
            _ => cite(head.window, [head.slot, tail.slot], path.without_unit, None),
        }
    }
    cited.sort_by(|a, b| {
        (a.document, a.span)
            .cmp(&(b.document, b.span))
            .then(b.effect.total_cmp(&a.effect))
    });
    cited.dedup_by_key(|citation| (citation.document, citation.span));
    cited
}

/// The sentences that name both ends or, where none does, the first that names each; and the one with
/// the most weight, unless one that names both comes near it. Each has its share of the weight.
fn evidence_sentences(window: &Window, ends: [Slot; 2], weights: &[f32]) -> Vec<(usize, f32)> {
    let mut ranked: Vec<usize> = (0..weights.len()).collect();
    ranked.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let names = |sentence: usize, end: Slot| {
        let tokens = &window.sentences[sentence].tokens;
        window.markers_of(end).any(|token| tokens.contains(&token))
    };
    let shared = ranked
        .iter()
        .copied()
        .filter(|&sentence| ends.iter().all(|&end| names(sentence, end)));
    let mut chosen: Vec<usize> = shared.take(MOST_SHARED).collect();
    let is_near = |&sentence: &usize| weights[sentence] >= NEAR_SHARE * weights[ranked[0]];
    let stated = chosen.first().is_some_and(is_near);
    if chosen.is_empty() {
        let first = |end| (0..weights.len()).find(|&sentence| names(sentence, end));
        chosen.extend(ends.into_iter().filter_map(first));
    }
    chosen.extend(ranked.first().filter(|_| !stated));
    let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    chosen
        .into_iter()
        .map(|sentence| (sentence, weights[sentence] / total))
        .collect()
}
