//! The part of a selection of documents that makes their texts.
//!
//! A text that a selection computes is in no triple, so the way to see whether it is still there is to
//! compute it again. The conditions that only choose among documents are left out for that, because a
//! document that merely falls out of a selection keeps its facts.

use super::evaluation::check_query;
use super::expressions::{expressions, tested};
use super::rewrite::children;
use super::syntax::parse_query;
use crate::error::{Error, Result};
use crate::limits::SPARQL_STACK_BYTES;
use crate::read::texts::{Home, Text};
use crate::read::view::{View, as_subject};
use crate::write::passages::text_hash;
use oxigraph::model::{Literal, NamedNode, Term, Variable};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::{StorageError, Store};
use rustc_hash::FxHashSet;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

/// For more documents than this, one evaluation on the store is cheaper than copying their triples.
const MOST_COPIED: usize = 1000;

pub struct Recipe {
    query: String,
    /// Whether a document's texts come from its own triples alone.
    pub is_local: bool,
    /// None if it may read any.
    properties: Option<FxHashSet<NamedNode>>,
}

/// Documents, each with the hash of a text.
pub type Texts = FxHashSet<(NamedNode, Literal)>;

impl Recipe {
    /// None for a query that no job could have run.
    pub fn of(selection: &str) -> Result<Option<Self>> {
        on_deep_stack(|| {
            let mut query = parse_query(selection, None).ok()?;
            let Query::Select { pattern, .. } = &mut query else {
                return None;
            };
            let mut recipe = Self {
                query: selection.into(),
                is_local: true,
                properties: Some(FxHashSet::default()),
            };
            let mut whole = pattern.clone();
            drop_conditions(pattern);
            let mut reduced = pattern.clone();
            let spelled = query.to_string();
            // Spelled out, it may be past a limit.
            if reduced != whole && check_query(&spelled).is_ok() {
                recipe.query = spelled;
                recipe.survey(&mut reduced);
            } else {
                recipe.survey(&mut whole);
            }
            Some(recipe)
        })
    }

    pub fn reads_any(&self, properties: &FxHashSet<NamedNode>) -> bool {
        let own = self.properties.as_ref();
        own.is_none_or(|own| !own.is_disjoint(properties))
    }

    /// The texts that it gives now: at least those of `documents`, or else all.
    pub fn texts(&self, view: View, documents: Option<&[NamedNode]>) -> Result<Texts> {
        let few = documents.filter(|documents| self.is_local && documents.len() <= MOST_COPIED);
        let Some(documents) = few else {
            return on_deep_stack(|| self.evaluate(view))?;
        };
        let copy = Store::new()?;
        let mut snapshot = copy.start_transaction()?;
        for document in documents {
            for quad in view.quads(Some(document.into()), None, None) {
                snapshot.insert(&quad?);
            }
        }
        let view = View {
            snapshot: &snapshot,
            graphs: view.graphs,
        };
        on_deep_stack(|| self.evaluate(view))?
    }

    fn evaluate(&self, view: View) -> Result<Texts> {
        let rows = match view.select("documents", &self.query, &[], &CancellationToken::new()) {
            Err(Error::Invalid(_)) => return Ok(Texts::default()),
            rows => rows?,
        };
        let mut texts = Texts::default();
        for row in rows {
            let row = row?;
            if let Some(node) = row.get("document").and_then(as_subject)
                && let Some(Term::Literal(literal)) = row.get("text")
            {
                let text = Text {
                    node: node.into_owned(),
                    literal: literal.clone(),
                    home: Home::Computed,
                };
                texts.insert((text.document(), text_hash(literal)));
            }
        }
        Ok(texts)
    }

    fn survey(&mut self, pattern: &mut GraphPattern) {
        let document = Variable::new_unchecked("document");
        match pattern {
            GraphPattern::Bgp { patterns } => {
                for pattern in patterns {
                    self.is_local &= pattern.subject == document.clone().into();
                    match &pattern.predicate {
                        NamedNodePattern::NamedNode(property) => self.read(property),
                        NamedNodePattern::Variable(_) => self.properties = None,
                    }
                }
            }
            GraphPattern::Path { path, .. } => self.survey_path(path),
            GraphPattern::Project { variables, .. } => {
                self.is_local &= variables.contains(&document)
            }
            // The order within a group is the store's, and may differ in a copy.
            GraphPattern::Group { .. } | GraphPattern::Slice { .. } => self.is_local = false,
            _ => {}
        }
        let inside = expressions(pattern).into_iter().flat_map(tested);
        inside.for_each(|inner| self.survey(inner));
        let children = children(pattern).into_iter();
        children.for_each(|child| self.survey(child));
    }

    fn survey_path(&mut self, path: &PropertyPathExpression) {
        use PropertyPathExpression::*;
        self.is_local = false;
        match path {
            NamedNode(property) => self.read(property),
            Reverse(inner) | ZeroOrMore(inner) | OneOrMore(inner) | ZeroOrOne(inner) => {
                self.survey_path(inner)
            }
            Sequence(a, b) | Alternative(a, b) => {
                [a, b].into_iter().for_each(|side| self.survey_path(side))
            }
            NegatedPropertySet(_) => self.properties = None,
        }
    }

    fn read(&mut self, property: &NamedNode) {
        if let Some(properties) = &mut self.properties {
            properties.insert(property.clone());
        }
    }
}

/// Drops filters, limits and tests for a constant wherever that can only add rows. Inside a group or
/// an `OPTIONAL` it could change a text.
fn drop_conditions(pattern: &mut GraphPattern) {
    use GraphPattern::*;
    match pattern {
        Filter { inner, .. } | Slice { inner, .. } | Minus { left: inner, .. } => {
            *pattern = std::mem::take(inner);
            drop_conditions(pattern);
        }
        Bgp { patterns } => {
            let is_test = |pattern: &TriplePattern| {
                matches!(pattern.predicate, NamedNodePattern::NamedNode(_))
                    && matches!(
                        pattern.object,
                        TermPattern::NamedNode(_) | TermPattern::Literal(_)
                    )
            };
            let others = patterns.iter().filter(|pattern| !is_test(pattern));
            let bound = FxHashSet::from_iter(others.map(|pattern| pattern.subject.clone()));
            patterns.retain(|pattern| !is_test(pattern) || !bound.contains(&pattern.subject));
        }
        LeftJoin { left, .. } | Lateral { left, .. } => drop_conditions(left),
        Group { .. } | Service { .. } => {}
        _ => children(pattern).into_iter().for_each(drop_conditions),
    }
}

/// A write may come from any thread, and the selection is the user's SPARQL.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(SPARQL_STACK_BYTES);
        let thread = builder
            .spawn_scoped(scope, work)
            .map_err(StorageError::from)?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it is local, and the letters of the properties that it reads.
    fn of(pattern: &str) -> (bool, String) {
        let query =
            format!("PREFIX : <urn:> SELECT ?document (CONCAT(?x, '.') AS ?text) {pattern}");
        let recipe = Recipe::of(&query).unwrap().unwrap();
        let is_read = |letter: &char| {
            let property = NamedNode::new_unchecked(format!("urn:{letter}"));
            recipe.reads_any(&FxHashSet::from_iter([property]))
        };
        (recipe.is_local, ('a'..='c').filter(is_read).collect())
    }

    #[test]
    fn conditions_on_documents_are_no_part_of_a_recipe() {
        for pattern in [
            "{ ?document :a ?x ; :b 'new' }",
            "{ ?document :a ?x FILTER NOT EXISTS { ?y :b ?document } } LIMIT 5",
            "{ GRAPH ?g { ?document :a ?x } MINUS { ?document :b/:c ?y } }",
        ] {
            assert_eq!(of(pattern), (true, "a".into()), "{pattern}");
        }
    }

    #[test]
    fn what_can_change_a_text_is_part_of_it() {
        for (pattern, is_local, read) in [
            (
                "{ ?document :a 1 OPTIONAL { ?document :b ?x ; :c 1 } }",
                true,
                "abc",
            ),
            ("{ ?document ?property ?x }", true, "abc"),
            ("{ ?document :a ?y . ?y :b ?x }", false, "ab"),
            ("{ ?document :a|:b ?x }", false, "ab"),
            (
                "{ ?document :a 1 { SELECT ?x { ?document :b ?x } } }",
                false,
                "ab",
            ),
        ] {
            assert_eq!(of(pattern), (is_local, read.into()), "{pattern}");
        }
    }
}
