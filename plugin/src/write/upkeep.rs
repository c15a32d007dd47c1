//! Finds the supports that a run must withdraw.
//!
//! [`replaced`] finds those of its own job that it did not write again, among the documents and
//! pairs that it selected. [`outdated`] finds those of any job whose text, link or premise has
//! changed or gone. Links depend on a model's word list, so a changed link counts only for the
//! supports of the run's own model.

use super::job_matcher::{JobMatcher, runs_of};
use super::node::Node;
use super::passages::{entity_hash, mentioned};
use super::placement::LINKS;
use super::versions::{look_up, readings_of};
use super::withdraw::Retraction;
use crate::error::Result;
use crate::graph::aliases::Aliases;
use crate::graph::entities::Entities;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;
use crate::job::Job;
use crate::notices::Notices;
use crate::read::texts::{BODIES, Text};
use crate::read::{Input, Linking, annotations};
use crate::terms::{oa, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, Term, Triple};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use relweave_engine::Model;
use relweave_engine::link::Lexicon;
use relweave_engine::plan::Question;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::slice::from_ref;
use std::sync::Arc;

/// The run that supports are compared with.
pub struct Upkeep<'a> {
    pub job: &'a Job,
    pub model: &'a Model,
    pub input: &'a Input,
    pub token: &'a CancellationToken,
}

/// `earlier` has the job's supports that the run did not write again. Returns those that it could
/// have, since it selected their documents and their pair.
pub fn replaced(
    snapshot: &Transaction,
    run: &Upkeep,
    earlier: &[NamedNode],
) -> Result<Vec<Retraction>> {
    if earlier.is_empty() {
        return Ok(Vec::new());
    }
    let (reader, input) = (GraphReader::provenance(snapshot), run.input);
    // An unnamed job's record can be run again after the default model has changed. That model must
    // not withdraw the facts of relations that it lacks.
    let is_unnamed = run
        .job
        .iri()
        .as_str()
        .starts_with(run.job.unnamed_iri().as_str());
    let matcher = is_unnamed
        .then(|| JobMatcher::new(snapshot, run.model))
        .transpose()?;
    let selected: FxHashSet<NamedNode> = input.documents.texts.iter().map(Text::document).collect();
    let asked: Option<FxHashSet<_>> = input
        .questions
        .as_ref()
        .map(|questions| questions.iter().map(Question::ends).collect());
    let is_asked = |triple: Triple| {
        let ends = input.context.entities.ends(&triple);
        let turned = input
            .context
            .properties
            .implying(&triple.predicate)
            .next()
            .is_some_and(|(_, form)| form.inverse);
        asked.as_ref().is_none_or(|asked| {
            ends.is_some_and(|(a, b)| asked.contains(&if turned { (b, a) } else { (a, b) }))
        })
    };
    let mut retractions = Vec::new();
    for support in earlier {
        let documents = reader.down(
            &reader.passages(&reader.grounds(support)?)?,
            &[oa::HAS_SOURCE],
        )?;
        if documents.iter().all(|document| selected.contains(document))
            && reader.triple_of(support, &LINKS)?.is_none_or(is_asked)
            && matcher
                .as_ref()
                .map_or(Ok(true), |matcher| matcher.may_replace(support))?
        {
            retractions.push(Retraction::Support(support.clone()));
        }
    }
    Ok(retractions)
}

/// The readings and premises of any job that no longer hold. `current` has the version of each
/// document that the run read.
pub fn outdated(
    snapshot: &Transaction,
    run: &Upkeep,
    current: &[Arc<Node>],
) -> Result<Vec<Retraction>> {
    let (input, model) = (run.input, run.model);
    let reader = GraphReader::provenance(snapshot);
    let current: FxHashMap<&NamedNode, usize> = current
        .iter()
        .map(|version| &version.iri)
        .zip(0..)
        .collect();
    let versions = reader.subjects(rw::TEXT_HASH, None)?.into_iter();
    let others = relinked(
        snapshot,
        versions.filter(|version| !current.contains_key(version)),
        model.lexicon(),
        run.token,
    )?;
    let own_runs = Arc::<[NamedNode]>::from(runs_of(reader, model)?);
    let changed: Vec<NamedNode> = others
        .iter()
        .filter(|(_, now)| !now.as_ref().is_some_and(|now| now.same))
        .map(|(version, _)| version.clone())
        .collect();
    let mut retractions = Vec::new();
    for reading in readings_of(reader, &changed)? {
        let mut needed = reader
            .down(
                &reader.down(from_ref(&reading), &[rw::EVIDENCE])?,
                &[rw::BRIDGE],
            )?
            .into_iter()
            .map(Term::from)
            .collect::<Vec<_>>();
        needed.extend(
            reader
                .triple_of(&reading, &[rw::STATEMENT])?
                .into_iter()
                .flat_map(|triple| [triple.subject.into(), triple.object]),
        );
        let mut text_gone = false;
        for version in reader.down(&reader.passages(from_ref(&reading))?, &[rw::VERSION])? {
            let now = match (current.get(&version), others.get(&version)) {
                (Some(&index), _) => &mentioned(
                    &input.documents.corpus.documents[index],
                    &input.context.entities,
                ),
                (_, Some(Some(now))) => &now.mentioned,
                _ => {
                    text_gone = true;
                    continue;
                }
            };
            needed.retain(|term| !now.contains(term));
        }
        if text_gone {
            retractions.push(Retraction::Source(reading));
        } else if !needed.is_empty() {
            retractions.push(Retraction::Reading(reading, own_runs.clone()));
        }
    }
    for given in reader.up(&[rw::GIVEN.into()], &[rdf::TYPE])? {
        let view = View {
            snapshot,
            graphs: &reader.down(from_ref(&given), &[rw::FROM_GRAPH])?,
        };
        if let Some(Triple {
            subject,
            predicate,
            object,
        }) = reader.triple_of(&given, &[rw::STATEMENT])?
            && !view.has(
                Some(subject.as_ref()),
                Some(predicate.as_ref()),
                Some(object.as_ref()),
            )?
        {
            retractions.push(Retraction::Source(given));
        }
    }
    Ok(retractions)
}

/// The result of linking an unchanged text again.
struct Relinked {
    /// Whether it has the same entities as its version had.
    same: bool,
    mentioned: FxHashSet<Term>,
}

/// Links each version's text again, in the graphs that it was read from. None where the text is gone.
fn relinked(
    snapshot: &Transaction,
    versions: impl Iterator<Item = NamedNode>,
    lexicon: &Lexicon,
    token: &CancellationToken,
) -> Result<FxHashMap<NamedNode, Option<Relinked>>> {
    let mut found = FxHashMap::default();
    let mut scopes = BTreeMap::<Vec<NamedNode>, Vec<(NamedNode, Text)>>::new();
    for version in look_up(snapshot, versions, token)? {
        match version.text {
            Some(text) => scopes
                .entry(version.graphs)
                .or_default()
                .push((version.iri, text)),
            None => _ = found.insert(version.iri, None),
        }
    }
    for (graphs, versions) in &scopes {
        let view = View { snapshot, graphs };
        let mut texts: Vec<Text> = versions.iter().map(|(_, text)| text.clone()).collect();
        texts.extend(other_bodies(view, &texts)?);
        let mut entities = Entities::new(Aliases::read(view)?);
        let (documents, _) = Linking {
            view,
            lexicon,
            entities: &mut entities,
            notices: &mut Notices::default(),
        }
        .documents(&texts, annotations(view, &texts, true)?)?;
        for ((then, _), document) in versions.iter().zip(documents) {
            let mentioned = mentioned(&document, &entities);
            let hashes = GraphReader::provenance(snapshot).values(then, rw::ENTITY_HASH)?;
            found.insert(
                then.clone(),
                Some(Relinked {
                    same: hashes.contains(&entity_hash(&mentioned).into()),
                    mentioned,
                }),
            );
        }
    }
    Ok(found)
}

/// The other texts of these documents. A document's annotations belong to its main text, so that
/// must be linked along with any other of its texts.
fn other_bodies(view: View, texts: &[Text]) -> Result<Vec<Text>> {
    let given = FxHashSet::from_iter(texts.iter().map(|text| (&text.node, &text.literal)));
    let documents = FxHashSet::from_iter(texts.iter().map(|text| &text.node));
    let mut others = Vec::new();
    for document in documents {
        for property in BODIES {
            for quad in view.quads(Some(document.as_ref()), Some(property), None) {
                others.extend(
                    Text::of(quad?).filter(|text| !given.contains(&(&text.node, &text.literal))),
                );
            }
        }
    }
    Ok(others)
}
