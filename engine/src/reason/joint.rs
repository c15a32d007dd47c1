//! The inputs of the LGCR paper's joint encoder, which reads the snippets around a path's head and
//! tail as one sequence.
//!
//! The window graph of a joint model takes one path. Its table has a row for each unit: the first
//! token's vector for the path, and then the mean of the tokens of the head, the tail and each
//! bridge.

use super::route::Route;
use crate::network::{Array, Input, Inputs, Port};
use crate::plan::{Role, Slot, Window, WindowIndex};
use std::ops::Range;

/// The rows of a joint table. The bridges follow, in the route's order.
pub(super) const PATH: usize = 0;
pub(super) const HEAD: usize = 1;
pub(super) const TAIL: usize = 2;
pub(super) const BRIDGES: usize = 3;

#[derive(Default)]
struct Sequence {
    tokens: Vec<u32>,
    roles: Vec<Role>,
    /// Pairs of a table row and a token. A row is the mean of its tokens.
    members: Vec<(usize, usize)>,
    /// Pairs of a token and its sentence. The sentences of the tail's window are numbered after
    /// those of the head's.
    sentences: Vec<(usize, usize)>,
    sentence_count: usize,
}

/// The inputs of a joint model's window graph.
pub fn joint_inputs(window_index: &WindowIndex, route: &Route, most_tokens: usize) -> Inputs {
    let ends = [route.head, route.tail];
    let ends = &ends[..if route.is_within() { 1 } else { 2 }];
    let mut sequence = Sequence::default();
    sequence.push(
        window_index.window(route.head.window).tokens[0],
        Role::Plain,
    );
    sequence.members.push((PATH, 0));
    for end in ends {
        let window = window_index.window(end.window);
        let room = (most_tokens - 1) / ends.len() - 1;
        sequence.append(window, snippet(window, end.slot, room), route);
    }
    sequence.inputs(BRIDGES + route.bridges.len())
}

/// Up to `room` tokens around an entity's first mention, without the window's start and end tokens.
fn snippet(window: &Window, around: Slot, room: usize) -> Range<usize> {
    let last = window.tokens.len() - 1;
    let centre = window.markers_of(around).next().unwrap_or(0);
    let start = centre
        .saturating_sub(room / 2)
        .min(last.saturating_sub(room))
        .max(1);
    start..last.min(start + room)
}

impl Sequence {
    fn push(&mut self, token: u32, role: Role) {
        self.tokens.push(token);
        self.roles.push(role);
    }

    /// Appends a snippet. Only the route's own entities keep their markers, and each marker's role
    /// says whether it is of the head, the tail or a bridge.
    fn append(&mut self, window: &Window, snippet: Range<usize>, route: &Route) {
        let unit = |slot: Slot| match window.entities[slot.0] {
            entity if entity == route.head.entity => Some((HEAD, Role::LeadMarker)),
            entity if entity == route.tail.entity => Some((TAIL, Role::FirstMarker)),
            entity => {
                let rank = route.bridges.iter().position(|one| one.entity == entity)?;
                Some((BRIDGES + rank, Role::LaterMarker))
            }
        };
        let (mut open, mut after_marker) = (Vec::new(), false);
        for at in snippet {
            let marker = window.markers.iter().find(|marker| marker.token == at);
            let mut role = window.roles[at];
            if role != Role::InMention && !after_marker {
                open.clear();
            }
            after_marker = marker.is_some();
            match marker.map(|marker| unit(marker.slot)) {
                Some(None) => continue,
                Some(Some((row, marker))) => {
                    open.push(row);
                    role = marker;
                }
                None => {}
            }
            let here = self.tokens.len();
            self.members.extend(open.iter().map(|&row| (row, here)));
            let sentence = window
                .sentences
                .iter()
                .position(|one| one.tokens.contains(&at));
            self.sentences
                .extend(sentence.map(|sentence| (here, self.sentence_count + sentence)));
            self.push(window.tokens[at], role);
        }
        self.push(window.tokens[window.tokens.len() - 1], Role::Plain);
        self.sentence_count += window.sentences.len();
    }

    fn inputs(self, rows: usize) -> Inputs {
        let length = self.tokens.len();
        let members = self
            .members
            .into_iter()
            .map(|(row, token)| ([0, row, token], 1.0));
        let sentences = self
            .sentences
            .into_iter()
            .map(|(token, sentence)| ([0, token, sentence], 1.0));
        let mut inputs = crate::encode::token_inputs(&[(&self.tokens, &self.roles)]);
        inputs.extend([
            (
                Port::Members,
                Input::Values(Array::with([1, rows, length], members)),
            ),
            (
                Port::Sentences,
                Input::Values(Array::with([1, length, self.sentence_count], sentences)),
            ),
        ]);
        inputs
    }
}
