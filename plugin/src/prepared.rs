//! The step between reading a job's input and extracting from it, which jobs and `rw:extract`
//! share.

use crate::described::{RelationEncoder, VectorCache};
use crate::error::Result;
use crate::job::Job;
use crate::read::Input;
use relweave_engine::corpus::Triple;
use relweave_engine::plan::{Question, WindowIndex};
use relweave_engine::reason::{EncodingCache, ScoreCache};
use relweave_engine::{Engine, Extraction, Progress, Request};
use std::sync::{Arc, OnceLock};

/// The caches that earlier runs of a job filled.
#[derive(Clone, Copy, Default)]
pub struct EarlierCaches<'a> {
    pub score_cache: Option<&'a ScoreCache>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
}

/// A job's input with its documents cut into windows. Any number of extractions can run on it.
pub struct Prepared {
    pub input: Input,
    pub window_index: WindowIndex,
    known: Vec<Triple>,
    /// What [`Self::engine`] has made.
    with_described: OnceLock<Arc<Engine>>,
}

impl Prepared {
    pub fn new(input: Input, engine: &Engine, progress: &dyn Progress) -> Result<Self> {
        Ok(Self {
            window_index: engine.window_index(&input.documents.corpus, progress)?,
            known: input.context.known.keys().copied().collect(),
            with_described: OnceLock::new(),
            input,
        })
    }

    /// The engine to extract with: `base`, which read the input, and the input's described relations.
    pub fn engine(
        &self,
        base: &Arc<Engine>,
        cache: &VectorCache,
        progress: &dyn Progress,
    ) -> Result<Arc<Engine>> {
        let (context, index) = (&self.input.context, &self.window_index);
        let descriptions = &context.properties.descriptions().readable;
        if descriptions.is_empty() {
            return Ok(base.clone());
        }
        if let Some(engine) = self.with_described.get() {
            return Ok(engine.clone());
        }
        let encoder = RelationEncoder {
            engine: base,
            cache,
            progress,
        };
        let engine =
            encoder.engine_for(descriptions, index, &context.entities, context.examples())?;
        Ok(self.with_described.get_or_init(|| Arc::new(engine)).clone())
    }

    /// `engine` is from [`Self::engine`].
    pub fn extract(
        &self,
        engine: &Engine,
        job: &Job,
        questions: Option<&[Question]>,
        earlier: EarlierCaches,
        progress: &dyn Progress,
    ) -> Result<Extraction> {
        let EarlierCaches {
            score_cache,
            encoding_cache,
        } = earlier;
        let admits = |triple| self.input.context.admits(triple);
        let request = Request {
            questions,
            known: &self.known,
            score_cache,
            encoding_cache,
            admits: Some(&admits),
            ..job.request()
        };
        Ok(engine.extract(&self.window_index, &request, progress)?)
    }
}
