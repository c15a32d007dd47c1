//! Builds the input arrays of the window graph, which encodes windows of text.

use crate::network::{Array, DISTANCES, Input, Inputs, Port};
use crate::plan::{Role, Window};

/// Added to the attention scores of padding tokens, to mask them. It is small enough to fit in half
/// precision.
const UNSEEN: f32 = -1e4;

/// The largest `count` of any of the windows.
pub(crate) fn most(windows: &[&Window], count: impl Fn(&Window) -> usize) -> usize {
    windows
        .iter()
        .map(|window| count(window))
        .max()
        .unwrap_or(0)
}

/// The token, position and role inputs of the encoder. Sequences are padded to the longest one.
pub(crate) fn token_inputs(sequences: &[(&[u32], &[Role])]) -> Inputs {
    let shape = [
        sequences.len(),
        sequences
            .iter()
            .map(|(tokens, _)| tokens.len())
            .max()
            .unwrap_or(0),
    ];
    let indices = |value: &dyn Fn(usize, usize) -> i64| {
        let cells = (0..shape[0])
            .flat_map(|row| (0..sequences[row].0.len()).map(move |at| ([row, at], value(row, at))));
        Input::Indices(Array::with(shape, cells))
    };
    vec![
        (
            Port::Tokens,
            indices(&|row, at| sequences[row].0[at].into()),
        ),
        (Port::Positions, indices(&|_, at| at as i64)),
        (Port::Roles, indices(&|row, at| sequences[row].1[at] as i64)),
    ]
}

/// The inputs of the description graph.
pub fn description_inputs(tokens: &[u32]) -> Inputs {
    token_inputs(&[(tokens, &vec![Role::Plain; tokens.len()])])
}

/// The inputs of the window graph, with each window padded to the largest. For more than one window
/// the graph also needs the padding masks.
pub fn window_inputs(windows: &[&Window]) -> Inputs {
    let (count, tokens) = (windows.len(), most(windows, |window| window.tokens.len()));
    let entities = most(windows, |window| window.entities.len());
    let markers = most(windows, |window| window.markers.len());
    let (mut places, mut members, mut buckets, mut sentences) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut names = Vec::new();
    for (row, window) in windows.iter().enumerate() {
        names.extend(name_shares(window).map(|([slot, token], share)| ([row, slot, token], share)));
        for (column, marker) in window.markers.iter().enumerate() {
            places.push(([row, column], (row * tokens + marker.token) as i64));
            members.push(([row, marker.slot.0, column], 1.0));
        }
        // A padding entity gets one marker, because the graph would otherwise take the logarithm of
        // zero.
        members.extend((window.entities.len()..entities).map(|slot| ([row, slot, 0], 1.0)));
        buckets.extend(distances(window).map(|([from, to], bucket)| ([row, from, to], bucket)));
        for (column, sentence) in window.sentences.iter().enumerate() {
            sentences.extend(
                sentence
                    .tokens
                    .clone()
                    .map(|token| ([row, token, column], 1.0)),
            );
        }
    }
    let mut inputs = token_inputs(
        &windows
            .iter()
            .map(|window| (&window.tokens[..], &window.roles[..]))
            .collect::<Vec<_>>(),
    );
    inputs.extend([
        (
            Port::Markers,
            Input::Indices(Array::with([count, markers], places)),
        ),
        (
            Port::Members,
            Input::Values(Array::with([count, entities, markers], members)),
        ),
        (
            Port::Names,
            Input::Values(Array::with([count, entities, tokens], names)),
        ),
        (
            Port::Distances,
            Input::Indices(Array::with([count, entities, entities], buckets)),
        ),
        (
            Port::Sentences,
            Input::Values(Array::with(
                [
                    count,
                    tokens,
                    most(windows, |window| window.sentences.len()),
                ],
                sentences,
            )),
        ),
    ]);
    inputs
}

/// The masks that tell a batched graph which tokens and entities are padding.
pub(crate) fn masks(windows: &[&Window]) -> Inputs {
    let tokens = most(windows, |window| window.tokens.len());
    let entities = most(windows, |window| window.entities.len());
    let rows = || windows.iter().enumerate();
    let unseen = rows().flat_map(|(row, window)| {
        (window.tokens.len()..tokens).map(move |at| ([row, 0, 0, at], UNSEEN))
    });
    let real = rows().flat_map(|(row, window)| {
        (0..window.entities.len()).map(move |slot| ([row, 0, slot, 0], 1.0))
    });
    vec![
        (
            Port::Unseen,
            Input::Values(Array::with([windows.len(), 1, 1, tokens], unseen)),
        ),
        (
            Port::Real,
            Input::Values(Array::with([windows.len(), 1, entities, 1], real)),
        ),
    ]
}

/// The weights that average the tokens of each entity's mentions, by entity slot and token.
fn name_shares(window: &Window) -> impl Iterator<Item = ([usize; 2], f32)> {
    let mut tokens = vec![Vec::new(); window.entities.len()];
    for marker in &window.markers {
        let following = marker.token + 1..window.tokens.len();
        tokens[marker.slot.0]
            .extend(following.take_while(|&token| window.roles[token] == Role::InMention));
    }
    tokens.into_iter().enumerate().flat_map(|(slot, tokens)| {
        let share = (tokens.len() as f32).recip();
        tokens.into_iter().map(move |token| ([slot, token], share))
    })
}

/// For each two entities, the distance in tokens between their nearest mentions, as a signed
/// logarithmic bucket.
fn distances(window: &Window) -> impl Iterator<Item = ([usize; 2], i64)> + use<> {
    let entities = window.entities.len();
    let mut nearest = vec![i64::MAX; entities * entities];
    for from in &window.markers {
        for to in &window.markers {
            let cell = &mut nearest[from.slot.0 * entities + to.slot.0];
            let distance = to.token as i64 - from.token as i64;
            if distance.abs() < cell.abs() {
                *cell = distance;
            }
        }
    }
    let middle = DISTANCES as i64 / 2;
    let bits = |distance: i64| i64::from(i64::BITS - distance.abs().leading_zeros());
    nearest
        .into_iter()
        .enumerate()
        .map(move |(cell, distance)| {
            (
                [cell / entities, cell % entities],
                middle + distance.signum() * bits(distance).min(middle),
            )
        })
}
