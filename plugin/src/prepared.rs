use crate::error::Result;
use crate::job::Job;
use crate::read::Input;
use relweave_engine::corpus::Triple;
use relweave_engine::plan::{Atlas, Question};
use relweave_engine::reason::{Memo, Shelf};
use relweave_engine::{Engine, Extraction, Progress, Request};

/// What earlier runs left.
#[derive(Clone, Copy, Default)]
pub struct Earlier<'a> {
    pub memo: Option<&'a Memo>,
    pub shelf: Option<&'a dyn Shelf>,
}

/// A store's documents, ready for questions.
pub struct Prepared {
    pub input: Input,
    pub atlas: Atlas,
    known: Vec<Triple>,
}

impl Prepared {
    pub fn new(input: Input, engine: &Engine, progress: &dyn Progress) -> Result<Self> {
        Ok(Self {
            atlas: engine.atlas(&input.corpus, progress)?,
            known: input.known.keys().copied().collect(),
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
        let Earlier { memo, shelf } = earlier;
        let admits = |triple| self.input.admits(triple);
        let request = Request {
            questions,
            known: &self.known,
            memo,
            shelf,
            admits: Some(&admits),
            ..job.request()
        };
        Ok(engine.extract(&self.atlas, &request, progress)?)
    }
}
