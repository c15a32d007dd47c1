//! `relweave-train rules`: LogiRE's EM on a graph alone.

use super::mining::Facts;
use super::{caution, em};
use crate::course::{check_unused, open_model};
use crate::data::{Articles, Graph, Sample, Variation};
use crate::draft::Draft;
use crate::exam::Exam;
use crate::metrics::Marks;
use crate::random;
use crate::report::Report;
use crate::source::{self, Source};
use anyhow::{Result, bail, ensure};
use oxigraph::model::NamedNode;
use rand::Rng;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use relweave_engine::plan::Atlas;
use relweave_engine::rules::LONGEST_BODY;
use rustc_hash::FxHashSet;
use std::path::PathBuf;

/// One head in this many is dev's.
const HELD_OUT: usize = 6;
/// The share of the facts that an exam hides, for the rules to find again.
const HIDDEN: f64 = 0.2;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: source::Options,
    /// The folder for the model. It must not hold anything yet
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A model to add the rules to [default: make one that has only rules]
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// A property to learn rules for. May be repeated [default: all]
    #[arg(long, value_name = "IRI", value_parser = source::iri)]
    property: Vec<NamedNode>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Hides some facts, and asks for those of them whose heads `judges`.
pub fn exam(
    facts: &[Triple],
    kinds: &[EntityKind],
    seed: u64,
    judges: impl Fn(Triple) -> bool + Sync + 'static,
) -> Exam {
    let mut random = random::stream(seed, "hidden");
    let (hidden, known): (Vec<Triple>, Vec<Triple>) =
        facts.iter().partition(|_| random.random_bool(HIDDEN));
    let (gold, shown) = (
        hidden.into_iter().filter(|&fact| judges(fact)).collect(),
        FxHashSet::from_iter(known.clone()),
    );
    Exam {
        known,
        judges: Box::new(move |triple| judges(triple) && !shown.contains(&triple)),
        ..Exam::new("hidden triples", Atlas::new(Vec::new(), kinds), gold)
    }
}

fn read(
    options: &Options,
    old: &[Relation],
) -> Result<(Vec<Relation>, Vec<Triple>, Vec<EntityKind>)> {
    match options.source.open()? {
        Source::Store(store, job) => {
            let graph = Graph::discover(&store, &job, false, old, &[], &Default::default())?;
            Ok((
                graph.relations.clone(),
                graph.facts().collect(),
                graph.corpus().entities.clone(),
            ))
        }
        Source::Docred(files) => {
            let (relations, articles) = Articles::labelled(files, old)?;
            let sample = Sample::apart(&articles, Variation::whole);
            Ok((relations, sample.facts(), sample.corpus.entities))
        }
        Source::Codred(_) => bail!(
            "CodRED has too few facts about each entity to learn rules from; give --location or --docred"
        ),
    }
}

pub fn rules(options: &Options) -> Result<()> {
    check_unused(&options.output)?;
    let (from, seed) = (
        options
            .from
            .as_deref()
            .map(|folder| open_model(Some(folder)))
            .transpose()?,
        options.seed,
    );
    let old = from
        .as_ref()
        .map_or(&[][..], |model| &model.manifest().relations);
    let (mut relations, mut all, kinds) = read(options, old)?;
    if from.is_some() {
        // A network has a score for each of its relations, and for no other.
        relations.truncate(old.len());
        all.retain(|fact| fact.relation.index() < old.len());
    }
    ensure!(
        !all.is_empty(),
        "there are no triples to learn from{}",
        if from.is_some() {
            " in the model's relations; leave out --from"
        } else {
            "; load some with `relweave load`"
        }
    );
    if let Some(iri) = options.property.iter().find(|iri| {
        relations
            .iter()
            .all(|relation| relation.iri != iri.as_str())
    }) {
        ensure!(
            from.is_none(),
            "{iri} is not the IRI of a relation in the model's manifest.json; give one that is, or leave out --from"
        );
        bail!(
            "there is no triple of {iri} between entities, or with a date or number; check the IRI"
        );
    }
    let is_asked = |relation: &Relation| {
        options.property.is_empty()
            || options
                .property
                .iter()
                .any(|iri| iri.as_str() == relation.iri)
    };
    let asked: Vec<bool> = relations.iter().map(is_asked).collect();
    let mut facts = Facts::new(all, seed);
    let dev: FxHashSet<EntityId> = facts.heads.drain(..facts.heads.len() / HELD_OUT).collect();
    let (wanted, counts) = (asked.clone(), facts.count(LONGEST_BODY));
    let exam = exam(&facts.all, &kinds, seed, move |triple| {
        dev.contains(&triple.head) && wanted[triple.relation.index()]
    });
    let mut draft = Draft::without_network(&relations, open_model(None)?.lexicon());
    draft.rules = em::learn(
        &facts,
        &counts,
        relations.len(),
        &|relation: RelationId| asked[relation.index()],
        &em::TO_COMPLETE,
        seed,
    );
    if from.is_some() {
        caution::stand_alone(&mut draft.rules, &counts);
    }
    ensure!(
        !draft.rules.rules.is_empty(),
        "no chain of up to {LONGEST_BODY} triples predicts another in this graph; it may be too small, or its entities not linked"
    );
    let (marks, before) = match &from {
        Some(model) => {
            let learned = std::mem::replace(&mut draft, Draft::copy_of(model)).rules;
            caution::adopt(&mut draft.rules, &learned);
            (
                exam.marks(&draft.engine()?, false)?,
                Some(exam.marks(&Draft::copy_of(model).engine()?, false)?),
            )
        }
        None => {
            let mut marks = exam.marks(&draft.engine()?, false)?;
            marks.threshold = Marks::best([&marks]).0;
            draft.manifest.decision.threshold = marks.threshold;
            (marks, None)
        }
    };
    let about = format!(
        "Its rules were learned with seed {seed} from {} triples. For the scores, a fifth of the triples were hidden, and those of held-out subjects asked for. \
         It is not calibrated: a right fact that the graph lacks counts as wrong.",
        facts.all.len()
    );
    Report::new(&draft.model()?, about, vec![marks], before).deliver(&draft, &options.output)
}
