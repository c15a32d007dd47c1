//! Groups the IRIs that `owl:sameAs` joins. Each group is one entity, and its IRIs are *aliases*.

use super::names::NAMES;
use super::needs::{Need, Objects, Pattern, Role};
use super::view::{View, as_iri};
use crate::error::Result;
use crate::terms::owl;
use oxigraph::model::{NamedNode, Term};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::UnGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Aliases(FxHashMap<NamedNode, Arc<[NamedNode]>>);

impl Aliases {
    pub const NEEDS: &[Need] = &[
        Need::Schema(Pattern::Properties(&[owl::SAME_AS])),
        Need::Ends(Pattern::Properties(&[owl::SAME_AS]), Role::Alias),
        Need::Outgoing(Role::Alias, &NAMES, Objects::OneLiteral),
    ];

    pub fn read(view: View) -> Result<Self> {
        let mut links = Vec::new();
        for quad in view.with(&[owl::SAME_AS]) {
            let quad = quad?;
            links.extend(as_iri(quad.subject.into()).zip(as_iri(quad.object)));
        }
        let subjects: FxHashSet<_> = links.iter().map(|(subject, _)| subject).collect();
        let graph = UnGraphMap::<_, ()>::from_edges(links.iter().map(|(a, b)| (a, b)));
        let mut aliases = Self::default();
        // In an undirected graph these are the connected components.
        for mut group in kosaraju_scc(&graph) {
            // Users write `my:x owl:sameAs other:x` and want facts about `my:x`, so subjects come first.
            group.sort_by_cached_key(|&iri| (!subjects.contains(iri), iri));
            // But in a redirect, `old owl:sameAs current`, only the current IRI has a name.
            if let Some(named) = first_named(view, &group)? {
                group[..=named].rotate_right(1);
            }
            let group: Arc<[NamedNode]> = group.into_iter().cloned().collect();
            let entries = group.iter().map(|iri| (iri.clone(), group.clone()));
            aliases.0.extend(entries);
        }
        Ok(aliases)
    }

    /// All the IRIs of an entity. Facts are written about the first.
    pub fn all<'a>(&'a self, iri: &'a NamedNode) -> &'a [NamedNode] {
        self.0
            .get(iri)
            .map_or(std::slice::from_ref(iri), |group| group)
    }
}

fn first_named(view: View, iris: &[&NamedNode]) -> Result<Option<usize>> {
    for (index, &iri) in iris.iter().enumerate() {
        for property in NAMES {
            if view.objects(iri, &[property])?.iter().any(Term::is_literal) {
                return Ok(Some(index));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, short, viewing};

    #[test]
    fn facts_are_about_the_subject_unless_only_another_alias_has_a_name() {
        for (more, first) in [
            ("", "ex:old"),
            ("ex:old rdfs:label 'A' . ex:new rdfs:label 'A' .", "ex:old"),
            ("ex:new rdfs:label 'A'@nb .", "ex:new"),
            (
                "ex:new owl:sameAs ex:newest . ex:newest foaf:name 'A' .",
                "ex:newest",
            ),
            (
                "ex:dead owl:sameAs ex:old . ex:old rdfs:label 'A' . ex:new rdfs:label 'A' .",
                "ex:old",
            ),
        ] {
            let aliases = viewing(&format!("ex:old owl:sameAs ex:new . {more}"), Aliases::read);
            for alias in [iri("ex:old"), iri("ex:new")] {
                assert_eq!(short(&aliases.all(&alias)[0]), first, "{more}");
            }
        }
    }
}
