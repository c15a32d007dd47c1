//! Trains the network to match paths with descriptions. Each example is scored against the
//! relations that it is labelled for, and against a random sample of others.

use super::loss::best_path_loss;
use crate::data::Catalogue;
use crate::example::{Example, Hint, Question, Truth};
use crate::network::{BASIS, CENTRE, WORD_LAYER};
use crate::parameters::Weights;
use crate::random::Random;
use anyhow::Result;
use candle_core::{Device, Tensor};
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use relweave_engine::Model;
use relweave_engine::corpus::{EntityId, RelationId};
use relweave_engine::describe::MOST_DESCRIPTION_TOKENS;
use relweave_engine::encode::description_inputs;
use relweave_engine::model::files::DESCRIPTION;
use relweave_engine::network::Array;
use relweave_engine::plan::Cutter;
use relweave_engine::reason::described::dot;
use relweave_engine::reason::encoding::Encodings;
use relweave_engine::runtime::Graph;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many random relations each example is scored against.
const DRAWN: usize = 1536;
/// A text that was labelled for at most this many relations is always scored against all of them.
const FEW_CHECKED: usize = 16;
/// Two relations whose descriptions have at least this cosine may be synonyms, so one is not used
/// as a negative for the other.
const SYNONYMOUS: f32 = 0.6;
/// The upper limit on the probability that a true fact has no label. It is low because most
/// described relations are rare.
const MOST_DOUBT: f32 = 0.05;

/// The frozen encoder's embeddings of all descriptions that training knows.
pub struct Descriptions {
    graph: Graph,
    /// For each relation, an embedding of each wording.
    embeddings: Vec<Vec<Vec<f32>>>,
    /// For each relation, the mean of those embeddings, scaled to length 1.
    centres: Vec<Vec<f32>>,
}

/// The relations that one example is scored against.
pub struct Draw {
    relations: Vec<RelationId>,
    /// A row for each relation, from one of its wordings.
    pub embeddings: Array<f32>,
    /// For two entities in ascending order, the columns whose relations may be synonyms of one that
    /// holds between them.
    synonyms: FxHashMap<[EntityId; 2], BTreeSet<usize>>,
}

impl Descriptions {
    /// Embeds the descriptions with the frozen encoder of `model`.
    pub fn new(catalogue: &Catalogue, model: &Model, cutter: &Cutter) -> Result<Self> {
        let graph = Graph::new(model, DESCRIPTION, false)?;
        let embed = |text: &String| {
            let inputs = description_inputs(&cutter.plain_tokens(text, MOST_DESCRIPTION_TOKENS)?);
            let [_, embedding] = graph.run(inputs, &Encodings::default())?;
            Ok(embedding.values)
        };
        let wordings = catalogue.wordings.par_iter();
        let embeddings: Vec<Vec<Vec<f32>>> = wordings
            .map(|wordings| wordings.iter().map(embed).collect())
            .collect::<Result<_>>()?;
        Ok(Self {
            centres: embeddings.iter().map(|vectors| centre(vectors)).collect(),
            embeddings,
            graph,
        })
    }

    /// The parameters that project an embedding to `width` dimensions: the mean and the principal
    /// components of these descriptions' embeddings.
    pub fn basis(&self, width: usize) -> Result<Weights> {
        let rows: Vec<&[f32]> = self
            .embeddings
            .iter()
            .flatten()
            .map(Vec::as_slice)
            .collect();
        let all = Tensor::from_vec(rows.concat(), (rows.len(), ()), &Device::Cpu)?;
        let centre = all.mean_keepdim(0)?;
        let basis = principal_directions(&all.broadcast_sub(&centre)?, width)?;
        Ok(vec![
            (CENTRE.into(), centre),
            (format!("{WORD_LAYER}.weight"), basis.clone()),
            (BASIS.into(), basis),
        ])
    }

    /// The frozen encoder's output for each of the tokens, one row after another.
    pub fn token_states(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let [_, _, states] = self
            .graph
            .run(description_inputs(tokens), &Encodings::default())?;
        Ok(states.values)
    }

    pub fn draw(&self, example: &Example, random: &mut Random) -> Draw {
        let all = self.embeddings.len();
        let drawn = rand::seq::index::sample(random, all, DRAWN.min(all));
        let mut relations: BTreeSet<RelationId> = drawn.into_iter().map(RelationId::new).collect();
        for Question { target, .. } in &example.questions {
            relations.extend(target.likely());
            let checked = target.coverage.iter().map(|coverage| coverage.checked());
            relations.extend(
                checked
                    .filter(|checked| checked.len() <= FEW_CHECKED)
                    .flatten(),
            );
        }
        let (relations, rows): (Vec<RelationId>, Vec<&[f32]>) = (relations.into_iter())
            .filter_map(|relation| {
                Some((
                    relation,
                    &self.embeddings[relation.index()].choose(random)?[..],
                ))
            })
            .unzip();
        let mut near = FxHashMap::<RelationId, Vec<usize>>::default();
        let mut synonyms = FxHashMap::<_, BTreeSet<usize>>::default();
        for question in &example.questions {
            for label in question.target.likely() {
                let is_near = |&column: &usize| {
                    let [a, b] = [label, relations[column]].map(|one| &self.centres[one.index()]);
                    dot(a, b) >= SYNONYMOUS
                };
                let near = near
                    .entry(label)
                    .or_insert_with(|| (0..relations.len()).filter(is_near).collect());
                synonyms.entry(ends(question)).or_default().extend(&*near);
            }
        }
        let values = rows.concat();
        Draw {
            embeddings: Array {
                shape: vec![rows.len(), values.len() / rows.len()],
                values,
            },
            relations,
            synonyms,
        }
    }
}

impl Draw {
    pub fn columns(&self) -> usize {
        self.relations.len()
    }

    /// The loss of a pair, whose gradient is added to `gradient`. `scores` has a row for each path.
    pub fn loss(&self, scores: &[f32], question: &Question, gradient: &mut [f32]) -> f32 {
        let synonyms = self.synonyms.get(&ends(question));
        let truth = |(column, &relation)| match question.target.truth(relation) {
            Truth::Unchecked(_) if synonyms.is_some_and(|all| all.contains(&column)) => {
                Truth::Hint(Hint::NONE)
            }
            Truth::Unchecked(doubt) => Truth::Unchecked(doubt.min(MOST_DOUBT)),
            truth => truth,
        };
        let truths = Vec::from_iter(self.relations.iter().enumerate().map(truth));
        best_path_loss(scores, &truths, question.weight, gradient)
    }
}

fn ends(Question { pair, .. }: &Question) -> [EntityId; 2] {
    [pair.head.min(pair.tail), pair.head.max(pair.tail)]
}

/// The direction of the vectors' sum, at length 1.
fn centre(vectors: &[Vec<f32>]) -> Vec<f32> {
    let width = vectors.first().map_or(0, Vec::len);
    let sum = Vec::from_iter((0..width).map(|at| vectors.iter().map(|vector| vector[at]).sum()));
    let length = dot(&sum, &sum).sqrt();
    sum.into_iter().map(|x| x / length).collect()
}

/// Orthonormal columns that span the `count` directions in which the rows vary most, by subspace iteration.
fn principal_directions(rows: &Tensor, count: usize) -> Result<Tensor> {
    const ROUNDS: usize = 30;
    let identity = Tensor::eye(rows.dim(1)?, rows.dtype(), rows.device())?;
    // The small diagonal keeps the directions independent where there are fewer rows than `count`.
    let covariance = (rows.t()?.matmul(rows)? + (&identity * 0.01)?)?;
    let mut directions = identity.narrow(0, 0, count)?;
    for _ in 0..ROUNDS {
        let mut done: Vec<Vec<f32>> = Vec::new();
        for mut direction in directions.matmul(&covariance)?.to_vec2::<f32>()? {
            for earlier in &done {
                let overlap = dot(&direction, earlier);
                direction
                    .iter_mut()
                    .zip(earlier)
                    .for_each(|(x, y)| *x -= overlap * y);
            }
            done.push(centre(&[direction]));
        }
        directions = Tensor::new(done, rows.device())?;
    }
    Ok(directions.t()?.contiguous()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_principal_direction_is_the_one_of_most_variance() {
        let rows = [
            [3.0_f32, 4.0, 0.0],
            [-3.0, -4.0, 0.0],
            [0.0, 0.0, 1.0],
            [0.0, 0.0, -1.0],
        ];
        let rows = Tensor::new(&rows, &Device::Cpu).unwrap();
        let directions = principal_directions(&rows, 1).unwrap();
        crate::assert_close(
            &directions.flatten_all().unwrap().to_vec1().unwrap(),
            &[0.6, 0.8, 0.0],
            1e-3,
        );
    }
}
