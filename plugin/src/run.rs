//! One run of a job: read, extract, write.

use crate::error::Result;
use crate::job::Job;
use crate::plugin::Relweave;
use crate::read::{Input, idle};
use crate::summary::{Notice, Summary};
use crate::write::{Changes, Writer};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::StorageError;
use relweave_engine::corpus::Triple;
use relweave_engine::plan::{Atlas, Question};
use relweave_engine::reason::Memo;
use relweave_engine::rules::Setting;
use relweave_engine::{Engine, Extraction, Progress, Request};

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
        memo: Option<&Memo>,
        progress: &dyn Progress,
    ) -> Result<Extraction> {
        let Job {
            min_confidence,
            no_rules,
            complete,
            ..
        } = *job;
        let admits = |triple| self.input.admits(triple);
        let request = Request {
            questions,
            known: &self.known,
            min_confidence,
            no_rules,
            complete,
            memo,
            admits: Some(&admits),
        };
        Ok(engine.extract(&self.atlas, &request, progress)?)
    }
}

impl Relweave {
    /// The caller holds the lock on runs.
    pub(crate) fn run(
        &self,
        job: &Job,
        dry: bool,
        progress: &dyn Progress,
        token: &CancellationToken,
    ) -> Result<Summary> {
        job.check()?;
        let (gate, memos) = (&self.shared.gate, &self.shared.memos);
        let engine = self.shared.models.engine(job.model.as_deref())?;
        let generation = gate.generation();
        let input = Input::read(&gate.snapshot()?, job, engine.model(), progress, token)?;
        // A pool of its own, or `rw:extract` would wait behind the whole job.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build();
        let pool = pool.map_err(|error| StorageError::from(std::io::Error::other(error)))?;
        let prepared = pool.install(|| Prepared::new(input, &engine, progress))?;
        let (input, memo) = (&prepared.input, memos.of(&job.iri()));
        let mut extraction = pool.install(|| {
            prepared.extract(
                &engine,
                job,
                input.questions.as_deref(),
                Some(&memo),
                progress,
            )
        })?;
        if !dry {
            memos.keep(&job.iri(), &memo, std::mem::take(&mut extraction.memo));
        }
        let changes = Writer {
            gate,
            job,
            model: engine.model(),
            input,
            generation,
            dry,
            progress,
        }
        .write(&extraction)?;
        Ok(summary(job, &engine, input, &extraction, changes))
    }
}

fn summary(
    job: &Job,
    engine: &Engine,
    input: &Input,
    extraction: &Extraction,
    changes: Changes,
) -> Summary {
    let (mut notices, mut pairs) = (input.notices.clone(), extraction.reading.pairs().len());
    if let Some(questions) = &input.questions {
        let mut asked: Vec<_> = questions
            .iter()
            .map(|question| (question.head, question.tail))
            .collect();
        asked.sort_unstable();
        asked.dedup();
        pairs = asked.len();
        for (head, tail) in asked.into_iter().filter(|&(head, tail)| {
            extraction.reading.settings_from(head).of(tail) == Setting::Unread
        }) {
            notices.add(
                Notice::PairWithoutPath,
                format_args!(
                    "{} {}",
                    input.entities.term(head),
                    input.entities.term(tail)
                ),
            );
            pairs -= 1;
        }
    }
    for &triple in extraction
        .reading
        .refused
        .iter()
        .filter(|&&triple| !input.constraints.allow(triple))
    {
        let property = &input
            .properties
            .standard(triple.relation, Default::default())
            .property;
        notices.add(
            Notice::RuledOut,
            format_args!(
                "{} {property} {}",
                input.entities.term(triple.head),
                input.entities.term(triple.tail)
            ),
        );
    }
    changes
        .misfits
        .iter()
        .for_each(|triple| notices.add(Notice::RuledOut, triple));
    let Changes {
        facts,
        known,
        added,
        withdrawn,
        ..
    } = changes;
    Summary {
        job: job.iri(),
        placement: engine.placement().into(),
        documents: input.texts.len(),
        mentions: input
            .corpus
            .documents
            .iter()
            .map(|document| document.mentions.len())
            .sum(),
        idle: (pairs == 0 && facts == 0).then(|| idle::reason(input, job)),
        pairs,
        facts,
        known,
        added,
        withdrawn,
        notices,
    }
}
