//! Encodes an example's windows, and adds the auxiliary losses on the encoder's outputs.

use super::{Pass, Routed};
use crate::class::Class;
use crate::example::Question;
use crate::fit::loss::cross_entropy_gradient;
use crate::network::Ops;
use crate::tensors::values;
use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::corpus::WindowId;
use relweave_engine::encode::window_inputs;
use relweave_engine::network::Port;
use relweave_engine::reason::joint::joint_inputs;
use relweave_engine::reason::route::Route;

/// The weights of the auxiliary losses, against 1 for the loss on a pair's relations.
const EVIDENCE_WEIGHT: f32 = 2.0;
const CLASS_WEIGHT: f32 = 0.5;
/// The weight of the squared distance between a word's vector and the frozen encoder's.
const WORD_WEIGHT: f32 = 0.04;
/// Only windows of up to this many tokens get that loss, because it costs a pass of the frozen
/// encoder.
const MOST_ANCHORED_TOKENS: usize = 160;

impl Pass<'_> {
    /// Encodes each route with a joint model, and returns its table and its number of tokens.
    pub(super) fn joint_tables(&self, routed: &mut [Routed]) -> Result<Vec<(Tensor, usize)>> {
        let most_tokens = self.objective.learner.encoder.framing.most_tokens;
        let encode = |(index, route): (usize, &mut Route)| {
            route.table = Some(WindowId::new(index));
            self.with_network(
                joint_inputs(&self.example.window_index, route, most_tokens),
                None,
                |network| {
                    let tokens = network.ops.input(Port::Tokens, 1)?;
                    Ok((network.window()?.table, tokens.elem_count()))
                },
            )
        };
        routed
            .iter_mut()
            .flat_map(|(_, routes)| routes)
            .enumerate()
            .map(encode)
            .collect()
    }

    /// Encodes a window, and adds its auxiliary losses: on evidence sentences, entity classes and
    /// word vectors. Returns its table and its number of tokens.
    pub(super) fn window(&self, id: WindowId, routed: &[Routed]) -> Result<(Tensor, usize)> {
        let window = self.example.window_index.window(id);
        let (outputs, classes) = self.with_network(window_inputs(&[window]), None, |network| {
            let outputs = network.window()?;
            let shape = [network.shape.encoder.hidden_size, Class::COUNT];
            let classes = network.linear("classes", &outputs.entities, shape)?;
            Ok((outputs, network.ops.softmax(&classes)?))
        })?;
        self.anchor_words(&window.tokens, outputs.words.as_ref())?;
        self.add_loss(&classes, |shares, gradient| {
            let rows = shares
                .chunks(Class::COUNT)
                .zip(gradient.chunks_mut(Class::COUNT));
            for (entity, (shares, gradient)) in window.entities.iter().zip(rows) {
                let class = self.example.classes.get(entity.index()).copied().flatten();
                cross_entropy_gradient(
                    shares,
                    class.map(|class| class as usize).as_slice(),
                    CLASS_WEIGHT,
                    gradient,
                );
            }
        })?;
        self.add_loss(&outputs.attention, |shares, gradient| {
            for (Question { target, .. }, routes) in routed {
                let cited = |&index: &usize| {
                    target.evidence.iter().any(|&(document, span)| {
                        document == window.document && span.overlaps(window.sentences[index].span)
                    })
                };
                for route in routes
                    .iter()
                    .filter(|route| route.is_within() && route.head.window == id)
                {
                    let wanted: Vec<usize> = (0..window.sentences.len()).filter(cited).collect();
                    let start = (route.head.slot.0 * window.entities.len() + route.tail.slot.0)
                        * window.sentences.len();
                    cross_entropy_gradient(
                        &shares[start..],
                        &wanted,
                        EVIDENCE_WEIGHT,
                        &mut gradient[start..],
                    );
                }
            }
        })?;
        Ok((outputs.table, window.tokens.len()))
    }

    /// Adds a loss that keeps the vectors of a window's words near those of the frozen encoder.
    fn anchor_words(&self, tokens: &[u32], words: Option<&Tensor>) -> Result<()> {
        let short = words.filter(|_| tokens.len() <= MOST_ANCHORED_TOKENS);
        let Some((descriptions, words)) = self.objective.descriptions.zip(short) else {
            return Ok(());
        };
        let states = descriptions.token_states(tokens)?;
        let states = Tensor::from_vec(states, (tokens.len(), ()), words.device())?;
        let wanted =
            values(&self.with_network(Vec::new(), None, |network| network.narrowed(&states))?)?;
        self.add_loss(words, |values, gradient| {
            for ((slope, value), wanted) in gradient.iter_mut().zip(values).zip(wanted) {
                *slope = 2.0 * WORD_WEIGHT * (value - wanted);
            }
        })
    }
}
