//! The stages in order: plan, encode, reason, apply rules.

use crate::corpus::{Corpus, Document, DocumentId, EntityId, EntityKind, Triple};
use crate::error::{Error, ModelError};
use crate::model::{Model, files};
use crate::plan::{Atlas, Cutter, Question};
use crate::progress::{Progress, Stage};
use crate::reading::Reading;
use crate::reason::{LOWEST_SCORE, Memo, Reasoner, Shelf};
use crate::rules::{Candidate, Demand, Fact, RuleTable, Setting};
use crate::runtime::{Device, Graphs};
use crate::sigmoid;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tokenizers::Tokenizer;

/// The threshold was chosen on pairs from one article. A fact that nobody asked about, between texts
/// that may be strangers, needs this confidence; and if no path was read, a chain with this score.
const SURE: f32 = 0.95;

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
    cutter: Cutter,
    graphs: Graphs,
}

impl Engine {
    /// The first engine of a process starts ONNX Runtime, and sets `ORT_DISABLE_TELEMETRY=1` unless
    /// that is set. A program whose C threads read the environment should set it at its own start.
    pub fn new(model: Model, device: Device) -> Result<Self, Error> {
        let graphs = Graphs::new(&model, device)?;
        let tokenizer = Tokenizer::from_bytes(model.file(files::TOKENIZER)).map_err(|error| {
            ModelError::Damaged {
                file: files::TOKENIZER,
                cause: error.to_string(),
            }
        })?;
        Ok(Self {
            cutter: Cutter::new(tokenizer, model.manifest().framing)?,
            model,
            graphs,
        })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Where the model runs, in words.
    pub fn placement(&self) -> &str {
        &self.graphs.placement
    }

    /// Cuts a corpus into windows. One atlas serves any number of requests.
    pub fn atlas(&self, corpus: &Corpus, progress: &dyn Progress) -> Result<Atlas, Error> {
        progress.begin(Stage::Plan, corpus.documents.len());
        let cut = |(index, document): (usize, &Document)| {
            progress.advance(1)?;
            self.cutter.windows(DocumentId::new(index), document)
        };
        let windows = corpus
            .documents
            .par_iter()
            .enumerate()
            .map(cut)
            .collect::<Result<Vec<_>, Error>>()?;
        Ok(Atlas::new(
            windows.into_iter().flatten().collect(),
            &corpus.entities,
        ))
    }

    pub fn extract(
        &self,
        atlas: &Atlas,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Extraction, Error> {
        let (reading, memo) = self.read(atlas, request, progress)?;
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
        let wanted = |candidate: &Candidate| {
            let Triple { head, tail, .. } = candidate.triple;
            let confidence = || sigmoid(table.score(candidate));
            let chosen = || match candidate.setting {
                _ if request.min_confidence.is_some() => true,
                Setting::Within => true,
                Setting::Across => confidence() >= SURE || atlas.is_close(head, tail),
                Setting::Unread => {
                    table.has_chain(candidate, SURE) && (request.complete || confidence() >= SURE)
                }
            };
            asked
                .as_ref()
                .map_or_else(chosen, |asked| asked.contains(&(head, tail)))
                && self.admits(atlas, request, candidate.triple)
        };
        let least_confidence = request.min_confidence.unwrap_or(self.threshold(request));
        let facts = table.conclude(
            &reading,
            request.known,
            &Demand {
                least_confidence,
                complete: request.complete,
                wanted: &wanted,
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
            graphs: &self.graphs,
            relations: manifest.relations.len(),
            gate,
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

    fn threshold(&self, request: &Request) -> f32 {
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
