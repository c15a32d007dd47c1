//! Finds the support that a run ends: what its job no longer says of the documents and pairs that
//! it selected, and what any job said on a text, link or premise that has since changed or gone.

use super::ledger::Ledger;
use super::node::Node;
use super::passages::{mentioned, text_hash, version};
use super::standing::LINKS;
use super::withdraw::Loss;
use crate::error::Result;
use crate::read::entities::Entities;
use crate::read::texts::{Home, Text};
use crate::read::view::View;
use crate::read::{Aliases, Input, Linking, annotations};
use crate::summary::Notices;
use crate::terms::{oa, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, Term, Triple};
use oxigraph::store::Transaction;
use relweave_engine::link::Lexicon;
use relweave_engine::plan::Question;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::slice::from_ref;
use std::sync::Arc;

/// Those of the job's earlier supports that lie within what this run selected.
pub fn replaced(snapshot: &Transaction, input: &Input, earlier: &[NamedNode]) -> Result<Vec<Loss>> {
    if earlier.is_empty() {
        return Ok(Vec::new());
    }
    let ledger = Ledger::provenance(snapshot);
    let selected: FxHashSet<NamedNode> = input.texts.iter().map(Text::document).collect();
    let asked: Option<FxHashSet<_>> = input
        .questions
        .as_ref()
        .map(|questions| questions.iter().map(Question::ends).collect());
    let is_asked = |triple: Triple| {
        let ends = input.entities.ends(&triple);
        let turned = input
            .properties
            .implying(&triple.predicate)
            .next()
            .is_some_and(|(_, form)| form.inverse);
        asked.as_ref().is_none_or(|asked| {
            ends.is_some_and(|(a, b)| asked.contains(&if turned { (b, a) } else { (a, b) }))
        })
    };
    let mut losses = Vec::new();
    for support in earlier {
        let documents = ledger.down(
            &ledger.passages(&ledger.grounds(support)?)?,
            &[oa::HAS_SOURCE],
        )?;
        if documents.iter().all(|document| selected.contains(document))
            && ledger.triple_of(support, &LINKS)?.is_none_or(is_asked)
        {
            losses.push(Loss::Support(support.clone()));
        }
    }
    Ok(losses)
}

/// The readings and premises that no longer hold. `current` has the version of each document of `input`.
pub fn outdated(
    snapshot: &Transaction,
    input: &Input,
    current: &[Arc<Node>],
    lexicon: &Lexicon,
) -> Result<Vec<Loss>> {
    let ledger = Ledger::provenance(snapshot);
    let current: FxHashMap<&NamedNode, usize> = current
        .iter()
        .map(|version| &version.iri)
        .zip(0..)
        .collect();
    let versions = ledger
        .quads(None, Some(rw::TEXT_HASH), None)?
        .into_iter()
        .filter_map(|quad| NamedNode::try_from(Term::from(quad.subject)).ok());
    let others = relinked(
        snapshot,
        versions.filter(|version| !current.contains_key(version)),
        lexicon,
    )?;
    let changed: Vec<NamedNode> = others
        .iter()
        .filter(|(_, now)| !now.as_ref().is_some_and(|now| now.same))
        .map(|(version, _)| version.clone())
        .collect();
    let mut losses = Vec::new();
    for reading in ledger.up(
        &ledger.up(&ledger.up(&changed, &[rw::VERSION])?, &[rw::PASSAGE])?,
        &[rw::EVIDENCE],
    )? {
        let mut needed = ledger
            .down(
                &ledger.down(from_ref(&reading), &[rw::EVIDENCE])?,
                &[rw::BRIDGE],
            )?
            .into_iter()
            .map(Term::from)
            .collect::<Vec<_>>();
        needed.extend(
            ledger
                .triple_of(&reading, &[rw::STATEMENT])?
                .into_iter()
                .flat_map(|triple| [triple.subject.into(), triple.object]),
        );
        let mut text_gone = false;
        for version in ledger.down(&ledger.passages(from_ref(&reading))?, &[rw::VERSION])? {
            let now = match (current.get(&version), others.get(&version)) {
                (Some(&index), _) => &mentioned(&input.corpus.documents[index], &input.entities),
                (_, Some(Some(now))) => &now.mentioned,
                _ => {
                    text_gone = true;
                    continue;
                }
            };
            needed.retain(|term| !now.contains(term));
        }
        if text_gone || !needed.is_empty() {
            losses.push(Loss::Ground(reading));
        }
    }
    for given in ledger.up(&[rw::GIVEN.into()], &[rdf::TYPE])? {
        let view = View {
            snapshot,
            graphs: &ledger.down(from_ref(&given), &[rw::FROM_GRAPH])?,
        };
        if let Some(Triple {
            subject,
            predicate,
            object,
        }) = ledger.triple_of(&given, &[rw::STATEMENT])?
            && !view.has(
                Some(subject.as_ref()),
                Some(predicate.as_ref()),
                Some(object.as_ref()),
            )?
        {
            losses.push(Loss::Ground(given));
        }
    }
    Ok(losses)
}

/// A document whose text is as it was.
struct Relinked {
    same: bool,
    mentioned: FxHashSet<Term>,
}

/// Links each version's text again, in the graphs that it was read from. None where the text is gone.
fn relinked(
    snapshot: &Transaction,
    versions: impl Iterator<Item = NamedNode>,
    lexicon: &Lexicon,
) -> Result<FxHashMap<NamedNode, Option<Relinked>>> {
    let mut found = FxHashMap::default();
    let mut scopes = BTreeMap::<Vec<NamedNode>, Vec<(NamedNode, Text)>>::new();
    for version in versions {
        let graphs = Ledger::provenance(snapshot).down(from_ref(&version), &[rw::FROM_GRAPH])?;
        match text_of(
            View {
                snapshot,
                graphs: &graphs,
            },
            &version,
        )? {
            Some(text) => scopes.entry(graphs).or_default().push((version, text)),
            None => _ = found.insert(version, None),
        }
    }
    for (graphs, versions) in &scopes {
        let view = View { snapshot, graphs };
        let texts: Vec<Text> = versions.iter().map(|(_, text)| text.clone()).collect();
        let mut entities = Entities::new(Aliases::read(view)?);
        let (documents, _) = Linking {
            view,
            lexicon,
            entities: &mut entities,
            notices: &mut Notices::default(),
        }
        .documents(&texts, annotations(view, &texts, true)?)?;
        for ((then, text), document) in versions.iter().zip(documents) {
            let mentioned = mentioned(&document, &entities);
            found.insert(
                then.clone(),
                Some(Relinked {
                    same: version(text, &mentioned, graphs).iri == *then,
                    mentioned,
                }),
            );
        }
    }
    Ok(found)
}

fn text_of(view: View, version: &NamedNode) -> Result<Option<Text>> {
    let ledger = Ledger::provenance(view.snapshot);
    let Some(document) = ledger.down(from_ref(version), &[rw::DOCUMENT])?.pop() else {
        return Ok(None);
    };
    if let Some(property) = ledger.down(from_ref(version), &[rw::TEXT_PROPERTY])?.pop() {
        let hashes = ledger.values(version, rw::TEXT_HASH)?;
        let quads = view
            .quads(Some((&document).into()), Some(property.as_ref()), None)
            .collect::<Result<Vec<_>>>()?;
        return Ok(quads
            .into_iter()
            .filter_map(Text::of)
            .find(|text| hashes.contains(&text_hash(&text.literal).into())));
    }
    let Some(literal) = ledger
        .values(version, rw::TEXT)?
        .pop()
        .and_then(|text| Literal::try_from(text).ok())
    else {
        return Ok(None);
    };
    let holders = view
        .quads(None, None, Some((&literal).into()))
        .collect::<Result<Vec<_>>>()?;
    let held = !holders.is_empty();
    if let Some(blank) = holders
        .into_iter()
        .filter_map(Text::of)
        .find(|text| text.document() == document)
    {
        return Ok(Some(blank));
    }
    // Only its own job can see that a computed text has changed. Others see when its document is gone.
    let computed = ledger.has(version, rw::COMPUTED)?;
    let exists = view.has(Some((&document).into()), None, None)?
        || document.as_str().starts_with(rw::NAMESPACE.as_str());
    let home = if computed {
        Home::Computed
    } else {
        Home::Elsewhere
    };
    Ok((exists && (computed || held)).then(|| Text {
        node: document.into(),
        literal,
        home,
    }))
}
