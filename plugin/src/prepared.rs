use crate::error::Result;
use crate::job::Job;
use crate::read::Input;
use relweave_engine::corpus::Triple;
use relweave_engine::plan::{Question, WindowIndex};
use relweave_engine::reason::{EncodingCache, ScoreCache};
use relweave_engine::{Engine, Extraction, Progress, Request};

/// What earlier runs left.
#[derive(Clone, Copy, Default)]
pub struct Earlier<'a> {
    pub score_cache: Option<&'a ScoreCache>,
    pub encoding_cache: Option<&'a dyn EncodingCache>,
}

/// A store's documents, ready for questions.
pub struct Prepared {
    pub input: Input,
    pub window_index: WindowIndex,
    known: Vec<Triple>,
}

impl Prepared {
    pub fn new(input: Input, engine: &Engine, progress: &dyn Progress) -> Result<Self> {
        Ok(Self {
            window_index: engine.window_index(&input.documents.corpus, progress)?,
            known: input.context.known.keys().copied().collect(),
            input,
        })
    }

    pub fn extract(
        &self,
        engine: &Engine,
        job: &Job,
        questions: Option<&[Question]>,
        earlier: Earlier,
        progress: &dyn Progress,
    ) -> Result<Extraction> {
        let Earlier {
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
