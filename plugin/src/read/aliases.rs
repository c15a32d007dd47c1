//! `owl:sameAs` makes one entity of several IRIs.

use super::view::{View, as_iri};
use crate::error::Result;
use crate::terms::owl;
use oxigraph::model::NamedNode;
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
