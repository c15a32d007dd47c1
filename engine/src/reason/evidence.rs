//! Chooses the sentences that are cited as evidence for a scored triple.

use super::encoding::Encodings;
use super::route::Route;
use crate::corpus::{EntityId, WindowId};
use crate::plan::{Bridge, Slot, Window, WindowIndex};
use crate::scored_triple::Citation;
use crate::sigmoid;

/// The most paths that are cited for one scored triple.
const MOST_CITED_PATHS: usize = 3;
/// The most sentences of one window that are cited because they mention both entities.
const MOST_SHARED: usize = 3;
/// A sentence is *near* the one with the most attention if it has at least this share of that
/// attention.
const NEAR_SHARE: f32 = 0.4;

/// One relation's scores on one path.
pub(super) struct PathScores<'a> {
    pub route: &'a Route,
    pub combined: f32,
    pub local: f32,
    /// The lowest of the scores with the path, the head or the tail removed.
    pub without_unit: f32,
    /// The bridge whose removal lowers the score most, and the score without it.
    pub without_bridge: Option<(Bridge, f32)>,
}

/// Cites the best path, and the next best ones if their own score is positive.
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

/// The sentences to cite for two entities, each with its share of the attention `weights`.
///
/// They are the sentences that mention both entities or, if there is none, the first mention of
/// each. The sentence with the most attention is added, unless one that mentions both is near it.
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
