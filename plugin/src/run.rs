//! One run of a job: read, extract, write.

use crate::caches::Recollection;
use crate::error::Result;
use crate::job::Job;
use crate::plugin::Shared;
use crate::prepared::{Earlier, Prepared};
use crate::read::texts::Text;
use crate::read::{Input, Selection};
use crate::summary::Summary;
use crate::write::moves::Moves;
use crate::write::{Changes, Mode, Writer};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::{StorageError, Transaction};
use relweave_engine::plan::Question;
use relweave_engine::rules::Setting;
use relweave_engine::{Engine, Extraction, Progress, Stage};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A following job that has read more texts than the first number looks ahead at up to the second
/// number of new ones. Their facts then need not wait until all the rest is planned again.
const LOOK_AHEAD: (usize, usize) = (100, 50);

/// One run of a job. Whoever makes it holds the lock on runs.
pub struct Run<'a> {
    pub shared: &'a Shared,
    pub job: &'a Job,
    pub progress: &'a dyn Progress,
    pub token: &'a CancellationToken,
}

fn fingerprint(text: &Text) -> u64 {
    FxBuildHasher.hash_one((&text.node, &text.literal))
}

impl Run<'_> {
    #[tracing::instrument(name = "job", skip_all, fields(job = %self.job.iri()))]
    pub fn whole(&self, mode: Mode) -> Result<Summary> {
        self.whole_after(Moves::default(), mode)
    }

    /// The summary counts the `early` moves as this run's.
    fn whole_after(&self, mut early: Moves, mode: Mode) -> Result<Summary> {
        let (engine, generation) = (self.engine()?, self.shared.store_writer.generation());
        self.progress.begin(Stage::Read, 0);
        let snapshot = self.shared.store_writer.snapshot()?;
        let input = self.read(
            &engine,
            Selection::read(&snapshot, self.job, self.token)?,
            snapshot,
        )?;
        let (caches, name) = (&self.shared.caches, self.job.iri());
        let old = caches.of(&name);
        // Asked pairs have paths through hubs, so there one changed document touches many windows.
        let encoding_cache = caches
            .encoding_cache(&name)
            .filter(|_| self.job.pairs.is_some() && mode == Mode::Replace);
        let earlier = Earlier {
            score_cache: Some(&old.score_cache),
            encoding_cache: encoding_cache
                .as_ref()
                .map(|encoding_cache| encoding_cache as _),
        };
        let (input, mut extraction) = self.extract(&engine, input, earlier)?;
        if mode == Mode::Replace {
            let texts = input.documents.texts.iter().map(fingerprint).collect();
            caches.keep(
                &name,
                &old.score_cache,
                Recollection {
                    score_cache: std::mem::take(&mut extraction.score_cache),
                    texts,
                },
            );
        }
        let changes = self
            .writer(&engine, &input, generation, mode)
            .write(&extraction)?;
        early.extend(changes.moves.into_moves());
        let changes = Changes {
            moves: early,
            ..changes
        };
        Ok(summary(self.job, &engine, &input, &extraction, changes))
    }

    /// Writes what the new texts say by themselves, and then runs whole, which replaces that.
    #[tracing::instrument(name = "job", skip_all, fields(job = %self.job.iri()))]
    pub fn new_texts_first(&self) -> Result<Summary> {
        self.whole_after(self.look_ahead()?, Mode::Replace)
    }

    fn look_ahead(&self) -> Result<Moves> {
        let seen = &self
            .shared
            .caches
            .in_memory(&self.job.iri())
            .unwrap_or_default()
            .texts;
        if seen.len() <= LOOK_AHEAD.0 {
            return Ok(Moves::default());
        }
        let engine = self.engine()?;
        let generation = self.shared.store_writer.generation();
        let snapshot = self.shared.store_writer.snapshot()?;
        let mut selection = Selection {
            partial: true,
            ..Selection::read(&snapshot, self.job, self.token)?
        };
        selection
            .texts
            .retain(|text| !seen.contains(&fingerprint(text)));
        if !(1..=LOOK_AHEAD.1).contains(&selection.texts.len()) {
            return Ok(Moves::default());
        }
        let (input, extraction) = self.extract(
            &engine,
            self.read(&engine, selection, snapshot)?,
            Earlier::default(),
        )?;
        Ok(self
            .writer(&engine, &input, generation, Mode::Add)
            .write(&extraction)?
            .moves)
    }

    fn engine(&self) -> Result<Arc<Engine>> {
        self.job.check()?;
        self.shared.models.engine(self.job.model.as_deref())
    }

    fn read(&self, engine: &Engine, selection: Selection, snapshot: Transaction) -> Result<Input> {
        Input::read(
            &snapshot,
            self.job,
            selection,
            engine.model(),
            self.progress,
            self.token,
        )
    }

    fn extract(
        &self,
        engine: &Engine,
        input: Input,
        earlier: Earlier,
    ) -> Result<(Input, Extraction)> {
        let span = tracing::Span::current();
        // A pool of its own, or `rw:extract` would wait behind the whole job.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build();
        pool.map_err(|error| StorageError::from(std::io::Error::other(error)))?
            .install(|| {
                let _span = span.enter();
                let prepared = Prepared::new(input, engine, self.progress)?;
                let extraction = prepared.extract(
                    engine,
                    self.job,
                    prepared.input.questions.as_deref(),
                    earlier,
                    self.progress,
                )?;
                Ok((prepared.input, extraction))
            })
    }

    fn writer<'a>(
        &'a self,
        engine: &'a Engine,
        input: &'a Input,
        generation: u64,
        mode: Mode,
    ) -> Writer<'a> {
        Writer {
            store_writer: &self.shared.store_writer,
            job: self.job,
            model: engine.model(),
            input,
            generation,
            mode,
            progress: self.progress,
        }
    }
}

fn summary(
    job: &Job,
    engine: &Engine,
    input: &Input,
    extraction: &Extraction,
    changes: Changes,
) -> Summary {
    let mut notices = input.diagnostics.notices.clone();
    let mut pairs = extraction.reading.pairs().len();
    if let Some(questions) = &input.questions {
        let asked: FxHashSet<_> = questions.iter().map(Question::ends).collect();
        let (read, unread): (Vec<_>, Vec<_>) = asked.into_iter().partition(|&(head, tail)| {
            extraction.reading.settings_from(head).of(tail) != Setting::Unread
        });
        pairs = read.len();
        for (head, tail) in unread {
            notices.add_pathless(
                input.context.entities.term(head),
                input.context.entities.term(tail),
            );
        }
    }
    input
        .context
        .note_ruled_out(&extraction.reading.refused, &mut notices);
    changes
        .misfits
        .iter()
        .for_each(|triple| notices.add_misfit(triple));
    let Changes {
        facts,
        known,
        candidates,
        moves,
        ..
    } = changes;
    Summary {
        placement: engine.placement().into(),
        documents: input.documents.texts.len(),
        mentions: input.documents.corpus.mentions(),
        idle: (pairs == 0 && facts + candidates == 0).then(|| input.why_idle(job, engine.model())),
        pairs,
        facts,
        known,
        candidates,
        notices,
        ..Summary::of_moves(job.iri(), &moves)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::Relweave;
    use crate::terms::rw;
    use oxigraph::store::Store;
    use parking_lot::Mutex;

    /// Whether the store had a fact, each time that a run began to link.
    struct Passes<'a>(&'a Store, Mutex<Vec<bool>>);

    impl Progress for Passes<'_> {
        fn begin(&self, stage: Stage, _: usize) {
            let mut facts = self
                .0
                .quads_for_pattern(None, None, None, Some(rw::FACTS.into()));
            self.1
                .lock()
                .extend((stage == Stage::Link).then(|| facts.next().is_some()));
        }
    }

    #[test]
    fn a_new_text_s_facts_are_written_before_the_rest_is_read_again() -> Result<()> {
        let relweave = Relweave::attach(Store::new()?);
        let run = |triples: &str| {
            relweave.update(&format!("INSERT DATA {{ {triples} }}"))?;
            let passes = Passes(relweave.store(), Mutex::default());
            let run = Run {
                shared: &relweave.shared,
                job: &Job::default(),
                progress: &passes,
                token: &CancellationToken::new(),
            };
            let added = run.new_texts_first()?.added;
            Ok::<_, crate::Error>((passes.1.lock().clone(), !added.is_empty()))
        };
        let old = (0..150).map(|n| format!("<urn:old{n}> schema:text 'Nothing happened.' ."));
        assert_eq!(run(&String::from_iter(old))?, (vec![false], false));
        let new = "<urn:ida> rdfs:label 'Ida Voss' . <urn:bergen> rdfs:label 'Bergen' .
            <urn:new> schema:text 'Ida Voss was born in Bergen.'";
        assert_eq!(run(new)?, (vec![false, true], true));
        Ok(())
    }
}
