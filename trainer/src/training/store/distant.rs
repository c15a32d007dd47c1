//! Distant supervision: examples whose labels are a store's triples and verdicts, and, where the
//! store says little, what the [`Baseline`] reads.

use super::Survey;
use super::baseline::Baseline;
use super::held_out::{Dev, Readable, with_pairs};
use crate::data::Graph;
use crate::example::{Example, Hint, Question, Target, soft_label};
use crate::random::Random;
use anyhow::Result;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use relweave_engine::corpus::{EntityId, RelationId, Triple, WindowId};
use relweave_engine::model::Kind;
use relweave_engine::plan::{Pair, Path, WindowIndex};
use relweave_engine::reason::LOWEST_SCORE;
use relweave_engine::sigmoid;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// How likely the graph is to lack a triple that the text states: where the head or tail has another
/// of that relation, and where the graph knows nothing of either.
const MISSED: [f32; 2] = [0.03, 0.15];
/// How likely a known triple is to rest on its paths outside an example, were they all outside.
const ELSEWHERE: f32 = 0.5;
/// A verdict counts as this many labels, and its window comes up this often in an epoch.
const VERDICT_WEIGHT: f32 = 4.0;
const VERDICT_COPIES: usize = 2;
/// For a relation with verdicts, the starting model's word counts only this far from its threshold.
/// Nearer, it would teach the very mistakes that the verdicts correct.
const SURE: f32 = 2.0;
/// The share of windows that are joined by another path of one of their facts.
const WITH_OTHER_PATH: f64 = 0.3;

/// Beside its examples, a joint example has this many pairs, since each costs an encoder pass.
const JOINT_PAIRS: usize = 4;

/// For a new relation with this many examples, the baseline's scores count half. With more they count less.
const HALF_TRUST: f32 = 50.0;
/// The most pairs of an example that are taught to keep the meanings that the starting model gives them.
const KEPT_MEANINGS: usize = 48;

pub struct Supervisor<'a> {
    graph: &'a Graph,
    readable: &'a Readable,
    dev: &'a Dev,
    /// The relations whose labels are the graph's triples.
    surveyed: &'a BTreeSet<RelationId>,
    baseline: Option<&'a Baseline>,
    /// How many of the first relations are the starting model's.
    old: usize,
    /// For each relation, how many examples it has.
    counts: Vec<usize>,
    kind: Kind,
    reviewed: BTreeSet<RelationId>,
    /// The relations that the graph has in both directions for some pair.
    mutual: BTreeSet<RelationId>,
    /// The heads, and the tails, that have a triple of a relation.
    covered: [FxHashSet<(EntityId, RelationId)>; 2],
    /// For each window of training, the examples that have a path from it.
    examples: FxHashMap<WindowId, Vec<Triple>>,
}

impl<'a> Supervisor<'a> {
    pub fn new(survey: &'a Survey, dev: &'a Dev, baseline: Option<&'a Baseline>) -> Self {
        let graph = &*survey.graph;
        let mut counts = vec![0; graph.relations.len()];
        for example in &survey.examples {
            counts[example.relation.index()] += 1;
        }
        let mut supervisor = Self {
            graph,
            readable: &survey.readable,
            dev,
            surveyed: &survey.surveyed,
            baseline,
            old: survey.old,
            counts,
            kind: survey.learner.shape.kind,
            reviewed: graph.verdicts().map(|verdict| verdict.relation).collect(),
            mutual: (graph.known.iter())
                .filter(|&&fact| graph.known.contains(&reversed(fact)))
                .map(|fact| fact.relation)
                .collect(),
            covered: [
                graph
                    .known
                    .iter()
                    .map(|fact| (fact.head, fact.relation))
                    .collect(),
                graph
                    .known
                    .iter()
                    .map(|fact| (fact.tail, fact.relation))
                    .collect(),
            ],
            examples: FxHashMap::default(),
        };
        for &example in survey
            .examples
            .iter()
            .filter(|example| !dev.pairs.contains(&(example.head, example.tail)))
        {
            for path in supervisor.paths(example) {
                supervisor
                    .examples
                    .entry(path.head)
                    .or_default()
                    .push(example);
            }
        }
        supervisor
    }

    fn trains(&self, window: WindowId) -> bool {
        self.dev.windows.get(window.index()) == Some(&false)
    }

    fn paths(&self, triple: Triple) -> Vec<Path> {
        let paths = self
            .readable
            .paths(triple.head, triple.tail)
            .iter()
            .copied();
        paths
            .filter(|path| self.trains(path.head) && self.trains(path.tail))
            .collect()
    }

    fn has_verdict(&self, triple: &Triple) -> bool {
        self.graph.accepted.contains(triple) || self.graph.rejected.contains(triple)
    }

    /// The windows of each example: all that have an example, and up to as many others.
    pub fn epoch(&self, random: &mut Random) -> Vec<Vec<WindowId>> {
        let all = (0..self.dev.windows.len())
            .map(WindowId::new)
            .filter(|&window| self.trains(window));
        let (mut windows, others): (Vec<_>, Vec<_>) =
            all.partition(|window| self.examples.contains_key(window));
        let reviewed = windows.iter().copied().filter(|window| {
            self.examples[window]
                .iter()
                .any(|example| self.has_verdict(example))
        });
        windows.extend(reviewed.collect::<Vec<_>>().repeat(VERDICT_COPIES - 1));
        windows.extend(others.choose_multiple(random, windows.len()));
        windows.shuffle(random);
        let mut examples = Vec::new();
        while let Some(window) = windows.pop() {
            let mut example = vec![window];
            example.extend(self.companion(window, random).or_else(|| windows.pop()));
            example.sort_unstable();
            example.dedup();
            examples.push(example);
        }
        examples
    }

    /// The far end of an example's path across windows, or at times another window that has the example.
    fn companion(&self, window: WindowId, random: &mut Random) -> Option<WindowId> {
        let paths = self.paths(*self.examples.get(&window)?.choose(random)?);
        let across = paths
            .iter()
            .find(|path| path.head == window && !path.is_within());
        let other = across.or_else(|| {
            paths
                .choose(random)
                .filter(|_| random.random_bool(WITH_OTHER_PATH))
        })?;
        Some(other.tail).filter(|&other| other != window)
    }

    /// `gaps` is the share of examples that take a missing triple as a hint, where the graph knows neither end.
    pub fn example(&self, windows: &[WindowId], gaps: f32, random: &mut Random) -> Result<Example> {
        let (window_index, entities) = self.readable.window_index.part(windows);
        let pairs = self.pairs(windows, &window_index, &entities, random);
        let (mut opinions, mut meanings) = (FxHashMap::default(), FxHashMap::default());
        if let Some(baseline) = self.baseline {
            let alone = pairs.iter().filter(|pair| pair.sole_window().is_some());
            let alone = alone.map(|pair| (pair.head, pair.tail));
            let kept = alone.choose_multiple(random, KEPT_MEANINGS);
            meanings = baseline.meanings(&window_index, &kept, self.kind)?;
            opinions = baseline.opinions(&window_index, &pairs)?;
        }
        let gaps = gaps >= 1.0 || random.random_bool(gaps.into());
        let question = |pair: Pair| {
            let ends = (pair.head, pair.tail);
            let opinions = opinions.remove(&ends).unwrap_or_default();
            let in_store = [pair.head, pair.tail].map(|entity| entities[entity.index()]);
            let mut question = self.question(in_store, pair, &opinions, gaps)?;
            question.target.meaning = meanings.remove(&ends);
            Some(question)
        };
        let questions = pairs.into_iter().filter_map(question).collect();
        Ok(Example {
            window_index,
            questions,
            classes: Vec::new(),
            sparse: false,
        })
    }

    /// The pairs that a job would read in `windows`, and their examples. `window index` has only these
    /// windows, and `entities` gives the store's number for each of its entities.
    fn pairs(
        &self,
        windows: &[WindowId],
        window_index: &WindowIndex,
        entities: &[EntityId],
        random: &mut Random,
    ) -> Vec<Pair> {
        let mut pairs = window_index.chosen_pairs();
        if self.kind == Kind::Joint {
            pairs = pairs
                .choose_multiple(random, JOINT_PAIRS)
                .cloned()
                .collect();
        }
        let local = |entity| entities.binary_search(&entity).ok().map(EntityId::new);
        let examples = windows
            .iter()
            .filter_map(|window| self.examples.get(window))
            .flatten();
        let ends = examples.filter_map(|example| local(example.head).zip(local(example.tail)));
        with_pairs(pairs, window_index, ends)
    }

    fn question(
        &self,
        [head, tail]: [EntityId; 2],
        pair: Pair,
        opinions: &[(RelationId, f32)],
        gaps: bool,
    ) -> Option<Question> {
        let everywhere = self.readable.paths(head, tail);
        // A job reads such a pair only in the windows that name both.
        let misplaced = !pair.paths.first()?.is_within()
            && everywhere.first().is_some_and(|path| path.is_within());
        if misplaced || self.dev.pairs.contains(&(head, tail)) {
            return None;
        }
        let mut target = self.taught_by(opinions);
        let mut weight = 1.0;
        let absent = 1.0 - (pair.paths.len() as f32 / everywhere.len() as f32).min(1.0);
        let known = Hint {
            if_stated: 1.0,
            if_not: ELSEWHERE * absent,
        };
        for &relation in self.surveyed.union(&self.reviewed) {
            let triple = Triple {
                head,
                tail,
                relation,
            };
            if self.has_verdict(&triple) {
                weight = VERDICT_WEIGHT;
            }
            let hint = if self.graph.rejected.contains(&triple) {
                Some(Hint::NOT_STATED)
            } else if self.graph.accepted.contains(&triple) || self.graph.known.contains(&triple) {
                Some(known)
            } else {
                let hint = self.missing(triple, gaps);
                hint.map(|hint| self.with_description(hint, relation, opinions))
            };
            target.hints.extend(hint.map(|hint| (relation, hint)));
        }
        Some(Question {
            pair,
            target,
            weight,
        })
    }

    fn taught_by(&self, opinions: &[(RelationId, f32)]) -> Target {
        let mut target = Target::default();
        for &(relation, score) in opinions.iter().filter(|(own, _)| own.index() < self.old) {
            if let Some(label) = soft_label(score) {
                target.labels.insert(relation, label);
            }
            if self.reviewed.contains(&relation) && score.abs() < SURE {
                target.hints.insert(relation, Hint::NONE);
            }
        }
        target
    }

    /// Adds to a hint about a new relation what the baseline reads from its description.
    fn with_description(
        &self,
        hint: Hint,
        relation: RelationId,
        opinions: &[(RelationId, f32)],
    ) -> Hint {
        if relation.index() < self.old || !self.baseline.is_some_and(|baseline| baseline.describes)
        {
            return hint;
        }
        let own = opinions.iter().find(|(own, _)| *own == relation);
        let score = own.map_or(LOWEST_SCORE, |(_, score)| score.min(-LOWEST_SCORE));
        let trust = HALF_TRUST / (HALF_TRUST + self.counts[relation.index()] as f32);
        let stated = sigmoid(trust * score);
        Hint {
            if_stated: hint.if_stated * stated,
            if_not: hint.if_not * (1.0 - stated),
        }
    }

    /// What the lack of a triple says. For an old relation it outweighs the starting model only
    /// where the head has another value.
    fn missing(&self, triple: Triple, gaps: bool) -> Option<Hint> {
        let Triple {
            head,
            tail,
            relation,
        } = triple;
        let [has_head, has_tail] = [(0, head), (1, tail)]
            .map(|(end, entity)| self.covered[end].contains(&(entity, relation)));
        let is_old = relation.index() < self.old;
        // A softer hint would let the model settle on stating a one-way relation both ways.
        if !is_old
            && !self.mutual.contains(&relation)
            && self.graph.known.contains(&reversed(triple))
        {
            return Some(Hint::NOT_STATED);
        }
        let unknown = !(has_head || has_tail);
        let if_stated = if unknown && !gaps {
            1.0
        } else {
            MISSED[usize::from(is_old || unknown)]
        };
        (self.surveyed.contains(&relation) && (has_head || !is_old) && self.graph.admits(triple))
            .then_some(Hint {
                if_stated,
                if_not: 1.0,
            })
    }
}

fn reversed(triple: Triple) -> Triple {
    Triple {
        head: triple.tail,
        tail: triple.head,
        ..triple
    }
}
