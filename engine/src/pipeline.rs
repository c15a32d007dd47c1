//! The stages in order: plan, encode, reason, apply rules.

use crate::corpus::{Corpus, Document, EntityId, EntityKind, Mention, Triple};
use crate::error::Error;
use crate::model::{Kind, Model};
use crate::plan::{Atlas, Cutter, Framing, Question};
use crate::progress::{Progress, Stage};
use crate::reading::Reading;
use crate::reason::encoding::Encoding;
use crate::reason::route::Route;
use crate::reason::{LOWEST_SCORE, Memo, Reasoner, Shelf};
use crate::rules::{Demand, Fact, RuleTable};
use crate::runtime::{Device, Graph, Graphs};
use rustc_hash::FxHashSet;

#[cfg(test)]
mod tests;

/// The bytes of vectors that wait in memory for pairs with several windows.
const VECTOR_BUDGET: usize = 256 << 20;

/// What to extract. The default is every fact that the model is sure enough of.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// Only these pairs. Otherwise the engine chooses.
    pub questions: Option<&'a [Question]>,
    /// The user's own triples, which rules take as certain.
    pub known: &'a [Triple],
    /// In place of the model's threshold.
    pub min_confidence: Option<f32>,
    pub no_rules: bool,
    /// Also what rules derive from `known` alone.
    pub complete: bool,
    /// What an earlier request read.
    pub memo: Option<&'a Memo>,
    pub shelf: Option<&'a dyn Shelf>,
    /// The bytes of waiting vectors beyond which they go to a temporary file, in place of the default.
    pub vector_budget: Option<usize>,
    /// A triple that this refuses is neither a fact nor a premise.
    pub admits: Option<&'a (dyn Fn(Triple) -> bool + Sync)>,
}

pub struct Extraction {
    /// Ordered by triple.
    pub facts: Vec<Fact>,
    pub reading: Reading,
    /// For the next request, to read only what has changed.
    pub memo: Memo,
}

/// A model, ready to run. It works on the rayon pool that it is called from.
pub struct Engine {
    model: Model,
    /// A model that has only rules has none.
    network: Option<(Cutter, Graphs)>,
}

impl Engine {
    /// The first engine of a process starts ONNX Runtime, and sets `ORT_DISABLE_TELEMETRY=1` unless
    /// that is set. A program whose C threads read the environment should set it at its own start.
    pub fn new(model: Model, device: Device) -> Result<Self, Error> {
        let network = match model.manifest().framing {
            Some(framing) => {
                let cutter = Cutter::new(model.tokenizer()?, framing)?;
                let graphs = Graphs::new(&model, device, |graph| {
                    try_out(graph, &cutter, model.manifest().kind)
                })?;
                Some((cutter, graphs))
            }
            None => None,
        };
        Ok(Self { model, network })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// A model that has only rules has none.
    pub fn cutter(&self) -> Option<&Cutter> {
        self.network.as_ref().map(|(cutter, _)| cutter)
    }

    /// Where the model runs, in words.
    pub fn placement(&self) -> &str {
        self.network
            .as_ref()
            .map_or("the CPU", |(_, graphs)| &graphs.placement)
    }

    /// Cuts a corpus into windows. One atlas serves any number of requests.
    pub fn atlas(&self, corpus: &Corpus, progress: &dyn Progress) -> Result<Atlas, Error> {
        match &self.network {
            Some((cutter, _)) => cutter.atlas(corpus, progress),
            None => Ok(Atlas::new(Vec::new(), &corpus.entities)),
        }
    }

    pub fn extract(
        &self,
        atlas: &Atlas,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Extraction, Error> {
        // With no rules to stand on them, premises need not be read.
        let no_rules = request.no_rules || self.model.rules().rules.is_empty();
        let (reading, memo) = self.read(
            atlas,
            &Request {
                no_rules,
                ..*request
            },
            progress,
        )?;
        progress.begin(Stage::Rules, 0);
        let decision = self.model.manifest().decision;
        let plain;
        let table = if request.no_rules {
            plain = RuleTable::scaled(
                self.model.manifest().relations.len(),
                decision.scale,
                decision.shift,
            );
            &plain
        } else {
            self.model.rules()
        };
        let asked: Option<FxHashSet<(EntityId, EntityId)>> = request.questions.map(|questions| {
            questions
                .iter()
                .map(|question| (question.head, question.tail))
                .collect()
        });
        let wanted = |triple: Triple| {
            asked
                .as_ref()
                .is_none_or(|asked| asked.contains(&(triple.head, triple.tail)))
                && self.admits(atlas, request, triple)
        };
        let is_close = |triple: Triple| atlas.is_close(triple.head, triple.tail);
        let least_confidence = request.min_confidence.unwrap_or(self.threshold(request));
        let facts = table.conclude(
            &reading,
            request.known,
            &Demand {
                least_confidence,
                complete: request.complete || self.network.is_none(),
                wanted: &wanted,
                is_close: asked.is_none().then_some(&is_close),
            },
        );
        Ok(Extraction {
            facts,
            reading,
            memo,
        })
    }

    /// LGCR alone: the statements that [`Self::extract`] hands to the rules.
    pub fn read(
        &self,
        atlas: &Atlas,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<(Reading, Memo), Error> {
        let Some((_, graphs)) = &self.network else {
            return Ok((Reading::new(atlas, &[], Vec::new()), Memo::default()));
        };
        let pairs = match request.questions {
            Some(questions) => atlas.asked_pairs(questions, !request.no_rules),
            None => atlas.chosen_pairs(),
        };
        let manifest = self.model.manifest();
        // The gate is set for the model's own threshold, and would hide the facts below it.
        let eager = request
            .min_confidence
            .is_some_and(|least| least < self.threshold(request));
        let gate = if eager {
            LOWEST_SCORE
        } else {
            manifest.decision.gate
        };
        let reasoner = Reasoner {
            atlas,
            graphs,
            relations: manifest.relations.len(),
            gate,
            vector_budget: request.vector_budget.unwrap_or(VECTOR_BUDGET),
            joint: manifest
                .framing
                .filter(|_| manifest.kind == Kind::Joint)
                .map(|framing| framing.most_tokens),
            shelf: request.shelf,
            progress,
        };
        let (mut statements, memo) = reasoner.statements(
            &pairs,
            self.model.id(),
            request.memo.unwrap_or(&Memo::default()),
        )?;
        let refused = statements.extract_if(.., |statement| {
            !self.admits(atlas, request, statement.triple)
        });
        let refused = refused
            .filter(|statement| statement.score > 0.0)
            .map(|statement| statement.triple)
            .collect();
        let mut reading = Reading::new(atlas, &pairs, statements);
        reading.refused = refused;
        Ok((reading, memo))
    }

    /// The least confidence that the model asks for.
    pub fn threshold(&self, request: &Request) -> f32 {
        let decision = self.model.manifest().decision;
        if request.no_rules {
            decision.threshold_without_rules
        } else {
            decision.threshold
        }
    }

    /// A value is no head, and is a tail only where the relation takes its kind. An annotation may
    /// give a date an IRI, so a named tail is the caller's to judge.
    fn admits(&self, atlas: &Atlas, request: &Request, triple: Triple) -> bool {
        let [head, tail] = [triple.head, triple.tail].map(|entity| atlas.kind(entity));
        let tails = &self.model.manifest().relations[triple.relation.index()].tails;
        head == EntityKind::Named
            && (tail == EntityKind::Named || tails.contains(&tail))
            && request.admits.is_none_or(|admits| admits(triple))
    }
}

/// Encodes two names.
fn try_out(graph: &Graph, cutter: &Cutter, kind: Kind) -> Result<(), Error> {
    let mentions = [0, 1].map(|index| Mention {
        span: (2 * index..2 * index + 1).into(),
        entity: EntityId::new(index),
    });
    let documents = vec![Document {
        text: "A B".into(),
        mentions: mentions.into(),
        topic: None,
    }];
    let atlas = cutter.atlas(
        &Corpus {
            documents,
            entities: vec![EntityKind::Named; 2],
        },
        &(),
    )?;
    for route in atlas
        .chosen_pairs()
        .iter()
        .flat_map(|pair| Route::all(&atlas, pair))
    {
        match kind {
            Kind::Joint => drop(Encoding::joint(
                graph,
                &atlas,
                &route,
                Framing::FEWEST_TOKENS,
            )?),
            _ => drop(Encoding::batch(graph, &[atlas.window(route.head.window)])?),
        }
    }
    Ok(())
}
