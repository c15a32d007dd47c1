//! [`Engine`], which runs the stages in order: plan, encode, reason, apply rules.

use crate::corpus::{Corpus, Document, EntityId, EntityKind, Mention, WindowId};
use crate::describe::{DescribedRelation, MOST_DESCRIPTION_TOKENS};
use crate::encode::description_inputs;
use crate::error::Error;
use crate::model::{Kind, Model};
use crate::plan::{Cutter, Framing, Pair, WindowIndex};
use crate::progress::{Progress, Stage};
use crate::reading::{ReadPair, Reading};
use crate::reason::described::{self, DescribedScorer, Meaning};
use crate::reason::encoding::{Encoding, Encodings};
use crate::reason::route::Route;
use crate::reason::{EncodingSpool, Reasoner, RowRequest, ScoreCache, ScoredTriple};
use crate::request::Request;
use crate::rules::{Fact, HypothesisFinder};
use crate::runtime::{Device, Graph, Graphs};
use rayon::prelude::*;
use std::sync::Arc;

#[cfg(test)]
mod tests;

/// How many bytes of encodings are kept in memory for the pairs that need several windows. The rest
/// go to a temporary file.
const VECTOR_BUDGET: usize = 256 << 20;

/// The result of [`Engine::extract`].
pub struct Extraction {
    /// Ordered by triple.
    pub facts: Vec<Fact>,
    pub reading: Reading,
    /// Give this to the next request, which then scores only the pairs that have changed.
    pub score_cache: ScoreCache,
}

/// A model that is ready to run. Its methods use the rayon thread pool that they are called from.
pub struct Engine {
    model: Model,
    /// `None` for a model that has only rules.
    network: Option<Arc<(Cutter, Graphs)>>,
    /// Scores the relations that [`Self::with_relations`] added, if any.
    described: Option<DescribedScorer>,
}

impl Engine {
    /// The first engine of a process starts ONNX Runtime, and sets `ORT_DISABLE_TELEMETRY=1` if
    /// that variable is unset. Changing the environment is not safe while C threads read it, so a
    /// program that has such threads should set the variable itself when it starts.
    #[tracing::instrument(name = "load_model", skip_all)]
    pub fn new(model: Model, device: Device) -> Result<Self, Error> {
        let network = match model.manifest().framing {
            Some(framing) => {
                let cutter = Cutter::new(model.tokenizer()?, framing)?;
                let graphs = Graphs::new(&model, device, |graph| {
                    smoke_test(graph, &cutter, model.manifest().kind)
                })?;
                Some(Arc::new((cutter, graphs)))
            }
            None => None,
        };
        Ok(Self {
            model,
            network,
            described: None,
        })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What cuts documents into windows. `None` for a model that has only rules.
    pub fn cutter(&self) -> Option<&Cutter> {
        self.network.as_deref().map(|(cutter, _)| cutter)
    }

    /// The device that the model runs on, as a phrase for messages.
    pub fn placement(&self) -> &str {
        self.network
            .as_deref()
            .map_or("the CPU", |(_, graphs)| &graphs.placement)
    }

    /// The vector of a relation, from its [`description_text`](crate::describe::description_text).
    pub fn description_vector(&self, text: &str) -> Result<Vec<f32>, Error> {
        let (cutter, graphs) = self.network.as_deref().ok_or(Error::CannotDescribe)?;
        let inputs = description_inputs(&cutter.plain_tokens(text, MOST_DESCRIPTION_TOKENS)?);
        let [vector] = graphs.description()?.run(inputs, &Encodings::default())?;
        Ok(vector.values)
    }

    /// For each head and tail, their meaning vector in each of the best windows that mention both.
    pub fn meanings(
        &self,
        window_index: &WindowIndex,
        pairs: &[(EntityId, EntityId)],
    ) -> Result<Vec<Vec<Meaning>>, Error> {
        let (_, graphs) = self.network.as_deref().ok_or(Error::CannotDescribe)?;
        let pair = |&(head, tail): &(EntityId, EntityId)| {
            let mut paths = window_index.retrieve(head, tail);
            paths.retain(|path| path.is_within());
            Pair { head, tail, paths }
        };
        described::meanings(
            graphs,
            window_index,
            &Vec::from_iter(pairs.iter().map(pair)),
        )
    }

    /// An engine that also extracts `relations`. They are numbered after the model's own, and its
    /// [`Self::model`] lists them all. `self` must have no described relations yet.
    pub fn with_relations(&self, relations: &[DescribedRelation]) -> Result<Self, Error> {
        assert!(self.described.is_none());
        let manifest = self.model.manifest();
        let described = match relations {
            [] => None,
            _ => Some(manifest.described.ok_or(Error::CannotDescribe)?),
        };
        let added = relations.iter().map(|described| described.relation.clone());
        Ok(Self {
            model: self.model.with_relations(added.collect()),
            network: self.network.clone(),
            described: described.map(|described| described.scorer(relations, manifest.decision)),
        })
    }

    /// Cuts a corpus into windows. One window index serves any number of requests.
    pub fn window_index(
        &self,
        corpus: &Corpus,
        progress: &dyn Progress,
    ) -> Result<WindowIndex, Error> {
        match self.network.as_deref() {
            Some((cutter, _)) => cutter.window_index(corpus, progress),
            None => Ok(WindowIndex::new(Vec::new(), &corpus.entities)),
        }
    }

    /// Runs the reason and rules stages, and returns the facts with their evidence.
    pub fn extract(
        &self,
        window_index: &WindowIndex,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Extraction, Error> {
        let (reading, score_cache) =
            self.read(window_index, &request.for_reading(&self.model), progress)?;
        let _span = tracing::info_span!("rules").entered();
        progress.begin(Stage::Rules, 0);
        let table = request.rules(&self.model);
        let finder = HypothesisFinder::new(&reading, request.known, &table.rules);
        let heads = finder.heads(request.completes(&self.model));
        let candidates = heads
            .into_par_iter()
            .flat_map_iter(|head| finder.hypotheses(head));
        let facts = request.facts(&self.model, window_index, &finder, candidates);
        Ok(Extraction {
            facts,
            reading,
            score_cache,
        })
    }

    /// Runs LGCR without the rules, and returns the scored triples that [`Self::extract`] gives to
    /// them.
    pub fn read(
        &self,
        window_index: &WindowIndex,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<(Reading, ScoreCache), Error> {
        let Some(reasoner) = self.reasoner(window_index, request, progress) else {
            return Ok((
                Reading::new(window_index, Vec::new(), Vec::new()),
                ScoreCache::default(),
            ));
        };
        let pairs = match request.questions {
            Some(questions) => window_index.asked_pairs(questions, !request.no_rules),
            None => window_index.chosen_pairs(),
        };
        let (mut scored_triples, score_cache) = reasoner.score_pairs(
            &pairs,
            request.score_cache.unwrap_or(&ScoreCache::default()),
        )?;
        let refused = request.remove_inadmissible(&self.model, window_index, &mut scored_triples);
        let pairs = pairs.par_iter().map(ReadPair::new);
        let mut reading = Reading::new(window_index, pairs.collect(), scored_triples);
        reading.refused = refused;
        Ok((reading, score_cache))
    }

    /// The first half of LGCR, for a corpus that is divided among cluster tasks. It encodes the
    /// windows, scores the `pairs` whose only path is one window, and keeps the table rows that
    /// `row_requests` ask for.
    pub fn encode(
        &self,
        window_index: &WindowIndex,
        request: &Request,
        pairs: &[Pair],
        row_requests: &[RowRequest],
    ) -> Result<(Vec<ScoredTriple>, EncodingSpool), Error> {
        match self.reasoner(window_index, request, &()) {
            Some(reasoner) => reasoner.encode(&Vec::from_iter(pairs), row_requests),
            None => Ok((Vec::new(), EncodingSpool::new(0, 0))),
        }
    }

    /// The second half of LGCR for a divided corpus. It scores the other pairs, from the rows that
    /// were requested for them.
    pub fn score(
        &self,
        window_index: &WindowIndex,
        request: &Request,
        pairs: &[Pair],
        encodings: Vec<(WindowId, Encoding)>,
    ) -> Result<Vec<ScoredTriple>, Error> {
        let Some(reasoner) = self.reasoner(window_index, request, &()) else {
            return Ok(Vec::new());
        };
        let spool = EncodingSpool::new(window_index.windows().len(), usize::MAX);
        for (window, encoding) in encodings {
            spool.put(window, encoding)?;
        }
        reasoner.score_waiting(&crate::reason::by_paths(pairs), &spool)
    }

    /// The reason stage for one request. `None` for a model that has only rules.
    pub fn reasoner<'a>(
        &'a self,
        window_index: &'a WindowIndex,
        request: &Request<'a>,
        progress: &'a dyn Progress,
    ) -> Option<Reasoner<'a>> {
        let (_, graphs) = self.network.as_deref()?;
        let manifest = self.model.manifest();
        let gate = request.gate(&self.model);
        let described = self.described.as_ref();
        Some(Reasoner {
            window_index,
            graphs,
            relations: manifest.relations.len() - described.map_or(0, |scorer| scorer.relations()),
            described,
            gate,
            setup: format!(
                "{} {} {gate} {}",
                env!("CARGO_PKG_VERSION"),
                self.model.id(),
                graphs.on_cuda(),
            ),
            vector_budget: request.vector_budget.unwrap_or(VECTOR_BUDGET),
            joint: manifest
                .framing
                .filter(|_| manifest.kind == Kind::Joint)
                .map(|framing| framing.most_tokens),
            encoding_cache: request.encoding_cache,
            progress,
        })
    }
}

/// Encodes a text of two names, to check that the window graph runs on its device.
fn smoke_test(graph: &Graph, cutter: &Cutter, kind: Kind) -> Result<(), Error> {
    let mentions = [0, 1].map(|index| Mention {
        span: (2 * index..2 * index + 1).into(),
        entity: EntityId::new(index),
    });
    let documents = vec![Document {
        text: "A B".into(),
        mentions: mentions.into(),
        topic: None,
    }];
    let window_index = cutter.window_index(
        &Corpus {
            documents,
            entities: vec![EntityKind::Named; 2],
        },
        &(),
    )?;
    for route in window_index
        .chosen_pairs()
        .iter()
        .flat_map(|pair| Route::all(&window_index, pair))
    {
        match kind {
            Kind::Joint => drop(Encoding::joint(
                graph,
                &window_index,
                &route,
                Framing::FEWEST_TOKENS,
            )?),
            _ => drop(Encoding::batch(
                graph,
                &[window_index.window(route.head.window)],
            )?),
        }
    }
    Ok(())
}
