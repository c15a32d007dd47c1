//! LogiRE's rule generator for one relation: an autoregressive model of rule bodies.
//!
//! The distribution of the next atom mixes the atoms that followed the whole prefix with those that
//! followed its last atom, so the model can propose bodies that it has not seen. Both are weighted
//! counts, so training is counting.

use crate::random::Random;
use rand::Rng;
use relweave_engine::rules::Atom;
use std::collections::BTreeMap;

/// The weight, in that mixture, of the counts that depend on the last atom only.
const BACK_OFF: f32 = 0.1;
/// How far one M-step moves the counts.
const LEARNING_RATE: f32 = 0.1;

/// The weight of each possible next atom. `None` ends the body.
type Choices = BTreeMap<Option<Atom>, f32>;

#[derive(Default)]
pub struct Generator {
    by_prefix: BTreeMap<Vec<Atom>, Choices>,
    by_last: BTreeMap<(usize, Option<Atom>), Choices>,
}

impl Generator {
    pub fn fit<'a>(bodies: impl IntoIterator<Item = (&'a [Atom], f32)>) -> Self {
        let bodies: Vec<_> = bodies
            .into_iter()
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        let total: f32 = bodies.iter().map(|(_, weight)| weight).sum();
        Self::default().moved_towards(
            bodies
                .into_iter()
                .map(|(body, weight)| (body, weight / total)),
        )
    }

    /// The M-step. Earlier counts decay but are not replaced, because a posterior covers only the
    /// bodies that were drawn.
    pub fn moved_towards<'a>(
        mut self,
        posterior: impl IntoIterator<Item = (&'a [Atom], f32)>,
    ) -> Self {
        for choices in self.by_prefix.values_mut().chain(self.by_last.values_mut()) {
            choices
                .values_mut()
                .for_each(|weight| *weight *= 1.0 - LEARNING_RATE);
        }
        for (body, share) in posterior.into_iter().filter(|&(_, share)| share > 0.0) {
            for length in 0..=body.len() {
                let prefix = &body[..length];
                let next = body.get(length).copied();
                *self
                    .by_prefix
                    .entry(prefix.to_vec())
                    .or_default()
                    .entry(next)
                    .or_default() += LEARNING_RATE * share;
                *self
                    .by_last
                    .entry((length, prefix.last().copied()))
                    .or_default()
                    .entry(next)
                    .or_default() += LEARNING_RATE * share;
            }
        }
        self
    }

    fn choices(&self, prefix: &[Atom]) -> Choices {
        let exact = self.by_prefix.get(prefix);
        let back_off = if exact.is_some() { BACK_OFF } else { 1.0 };
        let mut mixed = Choices::new();
        for (choices, share) in [
            (exact, 1.0 - back_off),
            (
                self.by_last.get(&(prefix.len(), prefix.last().copied())),
                back_off,
            ),
        ] {
            let total: f32 = choices.iter().flat_map(|choices| choices.values()).sum();
            for (&next, weight) in choices.into_iter().flatten() {
                *mixed.entry(next).or_default() += share * weight / total;
            }
        }
        mixed
    }

    pub fn probability(&self, body: &[Atom]) -> f32 {
        let step = |length: usize| {
            self.choices(&body[..length])
                .get(&body.get(length).copied())
                .copied()
                .unwrap_or(0.0)
        };
        (0..=body.len()).map(step).product()
    }

    /// Samples a body. It is empty if the generator was fitted to nothing.
    pub fn draw(&self, random: &mut Random) -> Vec<Atom> {
        let mut body = Vec::new();
        loop {
            let mut remaining: f32 = random.random();
            let drawn = self.choices(&body).into_iter().find(|(_, probability)| {
                remaining -= probability;
                remaining < 0.0
            });
            match drawn {
                Some((Some(atom), _)) => body.push(atom),
                _ => return body,
            }
        }
    }
}
