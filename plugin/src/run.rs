//! One run of a job: read, extract, write.

use crate::caches::JobCache;
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;
use crate::job::Job;
use crate::prepared::{EarlierCaches, Prepared};
use crate::read::texts::Text;
use crate::read::{Input, Selection};
use crate::schema::unwritten::note_unwritten;
use crate::shared::Shared;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::moves::Moves;
use crate::write::{Changes, Mode, Writer, ownership};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::{StorageError, Transaction};
use relweave_engine::plan::Question;
use relweave_engine::rules::Setting;
use relweave_engine::{Engine, Extraction, Progress, Stage};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A following job reads new texts by themselves first, so that their facts need not wait until all
/// the rest is planned again. It does so if it has read more than `LOOK_AHEAD_ABOVE` texts before,
/// and at most `MOST_LOOKED_AHEAD` are new.
const LOOK_AHEAD_ABOVE: usize = 100;
const MOST_LOOKED_AHEAD: usize = 50;

/// One run of a job. The caller must hold [`Shared::running`].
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
    /// Runs the job on all that it selects.
    #[tracing::instrument(name = "job", skip_all, fields(job = %self.job.iri()))]
    pub fn whole(&self, mode: Mode) -> Result<Summary> {
        self.whole_after(Moves::default(), mode)
    }

    /// As [`Self::whole`]. `early` has the changes of the look-ahead, which the summary includes.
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
        // Only a job with asked pairs caches encodings. Its paths go through entities that many
        // documents mention, so one changed document makes it score many unchanged windows again.
        let encoding_cache = caches
            .encoding_cache(&name)
            .filter(|_| self.job.pairs.is_some() && mode == Mode::Replace);
        let earlier = EarlierCaches {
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
                JobCache {
                    score_cache: std::mem::take(&mut extraction.score_cache),
                    texts,
                },
            );
        }
        let changes = self
            .writer(&engine, &input, generation, mode)
            .write(&extraction)?;
        early.extend(changes.moves.iter());
        let changes = Changes {
            moves: early,
            ..changes
        };
        Ok(summary(self.job, &engine, &input, &extraction, changes))
    }

    /// Writes what the new texts say by themselves, and then runs the whole job, whose result
    /// replaces that.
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
        if seen.len() <= LOOK_AHEAD_ABOVE {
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
        if !(1..=MOST_LOOKED_AHEAD).contains(&selection.texts.len()) {
            return Ok(Moves::default());
        }
        let (input, mut extraction) = self.extract(
            &engine,
            self.read(&engine, selection, snapshot)?,
            EarlierCaches::default(),
        )?;
        // A described relation's examples may be in any text, so its facts wait for the whole run.
        let properties = &input.context.properties;
        extraction
            .facts
            .retain(|fact| !properties.is_described(fact.triple.relation));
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
        ownership::check_graphs(&snapshot, self.job)?;
        let mut input = Input::read(
            &snapshot,
            self.job,
            selection,
            engine.model(),
            self.progress,
            self.token,
        )?;
        let view = View {
            snapshot: &snapshot,
            graphs: &input.context.graphs,
        };
        let notices = &mut input.diagnostics.notices;
        note_unwritten(
            view,
            &input.context.properties,
            &self.job.properties,
            notices,
        )?;
        // A job that has facts must still run when its properties lose their mappings, to withdraw them.
        if !GraphReader::provenance(&snapshot).is_used(Some(rw::JOB), self.job.iri().as_ref())? {
            self.job.check_properties(&input.context.properties)?;
        }
        Ok(input)
    }

    fn extract(
        &self,
        engine: &Arc<Engine>,
        input: Input,
        earlier: EarlierCaches,
    ) -> Result<(Input, Extraction)> {
        let span = tracing::Span::current();
        // The job gets its own thread pool, so that `rw:extract` does not queue behind it.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build();
        pool.map_err(|error| StorageError::from(std::io::Error::other(error)))?
            .install(|| {
                let _span = span.enter();
                let prepared = Prepared::new(input, engine, self.progress)?;
                let engine = prepared.engine(engine, &self.shared.vector_cache, self.progress)?;
                let extraction = prepared.extract(
                    &engine,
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
            token: self.token,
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
    job.note_unwritable_properties(&input.context.properties, &mut notices);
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
        .out_of_range
        .iter()
        .for_each(|triple| notices.add_out_of_range(triple));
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
