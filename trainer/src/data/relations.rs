//! Makes a model's list of relations.

use anyhow::{Result, ensure};
use relweave_engine::corpus::{EntityKind, RelationId};
use relweave_engine::model::Relation;
use relweave_plugin::terms::{rw, wdt};
use std::collections::BTreeMap;

/// A relation takes a kind of tail if at least one in this many of its labels has that kind.
const RARE_TAIL: usize = 5;

/// DocRED and CodRED call a relation by its Wikidata property, such as `P17`. Any other needs a full IRI,
/// or the prefix `rw:`.
pub fn relation_iri(name: &str) -> Result<String> {
    if name
        .strip_prefix('P')
        .is_some_and(|number| number.parse::<u32>().is_ok())
    {
        return Ok(format!("{}{name}", wdt::NAMESPACE.as_str()));
    }
    if let Some(local) = name.strip_prefix("rw:") {
        return Ok(format!("{}{local}", rw::NAMESPACE.as_str()));
    }
    ensure!(
        oxigraph::model::NamedNodeRef::new(name).is_ok(),
        "the relation {name:?} is neither a Wikidata property, such as P17, nor a full IRI"
    );
    Ok(name.into())
}

pub fn find(relations: &[Relation], iri: &str) -> Option<RelationId> {
    relations
        .iter()
        .position(|relation| relation.iri == iri)
        .map(RelationId::new)
}

/// Adds a relation, unless it is there already.
pub fn add(relations: &mut Vec<Relation>, iri: &str, label: Option<&str>) -> RelationId {
    find(relations, iri).unwrap_or_else(|| {
        let local = iri
            .rsplit(['/', '#', ':'])
            .find(|part| !part.is_empty())
            .unwrap_or("relation");
        let mut name = local.to_owned();
        // These two words have a meaning of their own in the rules file.
        while ["always", "text"].contains(&&*name)
            || relations.iter().any(|relation| relation.name == name)
        {
            name.push('_');
        }
        relations.push(Relation {
            label: label.unwrap_or(local).into(),
            name,
            iri: iri.into(),
            tails: Vec::new(),
            on_request: false,
        });
        RelationId::new(relations.len() - 1)
    })
}

/// Sets the kinds of tail of the relations that have none yet, from those of their labels.
pub fn set_tails(
    relations: &mut [Relation],
    labels: impl Iterator<Item = (RelationId, EntityKind)>,
) {
    let mut counts = vec![BTreeMap::<EntityKind, usize>::new(); relations.len()];
    labels.for_each(|(relation, kind)| *counts[relation.index()].entry(kind).or_default() += 1);
    for (relation, counts) in relations
        .iter_mut()
        .zip(counts)
        .filter(|(relation, _)| relation.tails.is_empty())
    {
        let total: usize = counts.values().sum();
        let usual = counts
            .into_iter()
            .filter(|&(_, count)| count * RARE_TAIL >= total);
        relation.tails = usual.map(|(kind, _)| kind).collect();
    }
}
