//! `owl:sameAs` makes one entity of several IRIs.

use super::names::NAMES;
use super::view::{View, as_iri};
use crate::error::Result;
use crate::terms::owl;
use oxigraph::model::{NamedNode, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Aliases(FxHashMap<NamedNode, Arc<[NamedNode]>>);

impl Aliases {
    pub fn read(view: View) -> Result<Self> {
        let mut links = FxHashMap::<NamedNode, Vec<NamedNode>>::default();
        let mut subjects = FxHashSet::default();
        for quad in view.with(&[owl::SAME_AS]) {
            let quad = quad?;
            if let (Some(subject), Some(object)) =
                (as_iri(quad.subject.into()), as_iri(quad.object))
            {
                links
                    .entry(subject.clone())
                    .or_default()
                    .push(object.clone());
                links.entry(object).or_default().push(subject.clone());
                subjects.insert(subject);
            }
        }
        let mut aliases = Self::default();
        for start in &subjects {
            let (mut class, mut waiting) = (Vec::new(), vec![start.clone()]);
            while let Some(next) = waiting.pop() {
                if let Some(linked) = links.remove(&next) {
                    waiting.extend(linked);
                    class.push(next);
                }
            }
            // People write `their:own owl:sameAs other:name`, and want facts about their own.
            class.sort_by_cached_key(|iri| (!subjects.contains(iri), iri.clone()));
            // But a redirect is `dead owl:sameAs current`, and only the current one has a name.
            if let Some(named) = first_named(view, &class)? {
                class[..=named].rotate_right(1);
            }
            let class: Arc<[NamedNode]> = class.into();
            aliases
                .0
                .extend(class.iter().map(|iri| (iri.clone(), class.clone())));
        }
        Ok(aliases)
    }

    /// All IRIs of an entity, first the one that facts are written about.
    pub fn all<'a>(&'a self, iri: &'a NamedNode) -> &'a [NamedNode] {
        self.0
            .get(iri)
            .map_or(std::slice::from_ref(iri), |class| class)
    }
}

fn first_named(view: View, iris: &[NamedNode]) -> Result<Option<usize>> {
    for (index, iri) in iris.iter().enumerate() {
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
