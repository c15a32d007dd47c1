//! Checks whether a job's selection of documents still computes certain texts.
//!
//! A text that a selection computes, as with `BIND(CONCAT(…) AS ?text)`, is in no triple. The only
//! way to see whether it is still there is to compute it again. If the selection as written no
//! longer gives it, a second try leaves out the *conditions*: the filters, limits and tests that
//! only choose among documents. That is because a document that merely falls out of a selection
//! keeps its facts.
//!
//! The parsed query is evaluated as it is and never printed, since printing loses the parentheses
//! in its arithmetic.

use crate::algebra::checkpoints::joined;
use crate::algebra::evaluation::Parts;
use crate::algebra::expressions::{expressions, tested};
use crate::algebra::rewrite::children;
use crate::algebra::syntax::parse_query;
use crate::error::{Error, Result};
use crate::graph::view::{View, as_subject};
use crate::limits::SPARQL_STACK_BYTES;
use crate::read::texts::{Text, TextLocation, is_minted};
use crate::write::passages::text_hash;
use oxigraph::model::{Literal, NamedNode, Term, Variable};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::{StorageError, Store};
use rustc_hash::FxHashSet;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

/// A local query is evaluated on a copy of the documents' own triples. For more documents than
/// this, evaluating it on the store is cheaper.
const MOST_COPIED: usize = 1000;

/// A selection of documents, and what its texts depend on.
pub struct TextQuery {
    /// The query as the user wrote it. It is not kept parsed, because even dropping a parsed query
    /// needs a deep stack.
    selection: String,
    /// Whether a document's texts come from its own triples alone.
    pub is_local: bool,
    /// The properties that its texts depend on. None if that may be any.
    properties: Option<FxHashSet<NamedNode>>,
}

/// Documents, each with the hash of a text.
pub type Texts = FxHashSet<(NamedNode, Literal)>;

impl TextQuery {
    /// None for a query that no job could have run.
    pub fn of(selection: &str) -> Result<Option<Self>> {
        on_deep_stack(|| {
            let mut query = parse_query(selection, None).ok()?;
            let Query::Select { pattern, .. } = &mut query else {
                return None;
            };
            let mut text_query = Self {
                selection: selection.into(),
                is_local: true,
                properties: Some(FxHashSet::default()),
            };
            drop_conditions(pattern);
            text_query.survey(pattern);
            Some(text_query)
        })
    }

    pub fn reads_any(&self, properties: &FxHashSet<NamedNode>) -> bool {
        let own = self.properties.as_ref();
        own.is_none_or(|own| !own.is_disjoint(properties))
    }

    /// Those of `texts` that the selection no longer gives, even without its conditions.
    pub fn missing(&self, view: View, texts: Texts, token: &CancellationToken) -> Result<Texts> {
        let few = documents(&texts).filter(|all| self.is_local && all.len() <= MOST_COPIED);
        let Some(documents) = few else {
            return on_deep_stack(|| self.search(view, texts, token))?;
        };
        let copy = Store::new()?;
        let mut snapshot = copy.start_transaction()?;
        for document in &documents {
            for quad in view.quads(Some(document.into()), None, None) {
                snapshot.insert(&quad?);
            }
        }
        let view = View {
            snapshot: &snapshot,
            graphs: view.graphs,
        };
        on_deep_stack(|| self.search(view, texts, token))?
    }

    /// Without its conditions a selection may be a huge cross product. So that is tried last, and
    /// only for the documents that are still missing.
    fn search(&self, view: View, mut missing: Texts, token: &CancellationToken) -> Result<Texts> {
        let mut whole = parse_query(&self.selection, None)?;
        let mut reduced = whole.clone();
        let pattern = Parts::of(&mut reduced).pattern;
        drop_conditions(pattern);
        let has_conditions = pattern != Parts::of(&mut whole).pattern;
        remove_given(view, whole, &mut missing, token)?;
        if has_conditions && !missing.is_empty() {
            if let Some(documents) = documents(&missing) {
                restrict(pattern, &documents);
            }
            remove_given(view, reduced, &mut missing, token)?;
        }
        Ok(missing)
    }

    /// Notes which properties a pattern reads, and whether it reads beyond the document's own
    /// triples.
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

/// The documents of some texts. None if one is a blank node, which a query cannot name.
fn documents(texts: &Texts) -> Option<FxHashSet<NamedNode>> {
    let documents = texts.iter().map(|(document, _)| document.clone());
    documents
        .map(|iri| (!is_minted(&iri)).then_some(iri))
        .collect()
}

/// Removes from `missing` the texts that a selection gives. It stops early when none is left.
fn remove_given(
    view: View,
    query: Query,
    missing: &mut Texts,
    token: &CancellationToken,
) -> Result<()> {
    let mut rows = match view.select_parsed("documents", query, &[], token) {
        Err(Error::Invalid(_)) => return Ok(()),
        rows => rows?,
    };
    while !missing.is_empty()
        && let Some(row) = rows.next().transpose()?
    {
        if let Some(node) = row.get("document").and_then(as_subject)
            && let Some(Term::Literal(literal)) = row.get("text")
        {
            let text = Text {
                node: node.into_owned(),
                literal: literal.clone(),
                location: TextLocation::Computed,
            };
            missing.remove(&(text.document(), text_hash(literal)));
        }
    }
    Ok(())
}

/// Limits a pattern without conditions to some documents. It joins `VALUES` to each triple pattern
/// that binds `?document`, because the optimiser would not move them there from the top.
fn restrict(pattern: &mut GraphPattern, documents: &FxHashSet<NamedNode>) {
    use GraphPattern::*;
    let document = Variable::new_unchecked("document");
    match pattern {
        Bgp { .. } | Path { .. } => {
            let mut is_matched = false;
            pattern.on_in_scope_variable(|variable| is_matched |= *variable == document);
            if is_matched {
                let rows = documents.iter().map(|iri| vec![Some(iri.clone().into())]);
                let values = Values {
                    variables: vec![document],
                    bindings: rows.collect(),
                };
                *pattern = joined(values, std::mem::take(pattern));
            }
        }
        Project { variables, .. } if !variables.contains(&document) => {}
        Group { .. } | Service { .. } => {}
        LeftJoin { left, .. } | Lateral { left, .. } => restrict(left, documents),
        _ => children(pattern)
            .into_iter()
            .for_each(|child| restrict(child, documents)),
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
        Bgp { .. } | Join { .. } => {
            let mut operands = operands(pattern);
            let mut bound = FxHashSet::default();
            for operand in &mut operands {
                match operand {
                    Bgp { patterns } => {
                        let others = patterns.iter().filter(|pattern| !is_test(pattern));
                        bound.extend(others.map(|pattern| pattern.subject.clone()));
                    }
                    Path { subject, .. } => _ = bound.insert(subject.clone()),
                    other => drop_conditions(other),
                }
            }
            for operand in operands {
                if let Bgp { patterns } = operand {
                    patterns
                        .retain(|pattern| !is_test(pattern) || !bound.contains(&pattern.subject));
                }
            }
        }
        LeftJoin { left, .. } | Lateral { left, .. } => drop_conditions(left),
        Group { .. } | Service { .. } => {}
        _ => children(pattern).into_iter().for_each(drop_conditions),
    }
}

fn operands(pattern: &mut GraphPattern) -> Vec<&mut GraphPattern> {
    match pattern {
        GraphPattern::Join { .. } => children(pattern).into_iter().flat_map(operands).collect(),
        _ => vec![pattern],
    }
}

/// Whether a triple pattern only tests its subject for a constant value.
fn is_test(pattern: &TriplePattern) -> bool {
    matches!(pattern.predicate, NamedNodePattern::NamedNode(_))
        && matches!(
            pattern.object,
            TermPattern::NamedNode(_) | TermPattern::Literal(_)
        )
}

/// Runs `work` on a thread with enough stack for a user's SPARQL, which the caller's may not have.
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
    use crate::graph::samples::viewing;

    #[test]
    fn a_product_is_taken_only_for_the_documents_in_question() {
        let pair = |n| format!("<urn:d{n}> <urn:key> {n} . <urn:b{n}> <urn:body> {n} .");
        let query = "SELECT * { ?document <urn:key> ?k . ?b <urn:body> ?j FILTER(?k = 0 && ?j = 0) BIND(STR(?j) AS ?text) }";
        let mut query = parse_query(query, None).unwrap();
        let pattern = Parts::of(&mut query).pattern;
        drop_conditions(pattern);
        restrict(
            pattern,
            &FxHashSet::from_iter([NamedNode::new_unchecked("urn:d0")]),
        );
        let rows = viewing(&String::from_iter((0..20).map(pair)), |view| {
            let rows = view.select_parsed("documents", query, &[], &CancellationToken::new());
            rows.map(Iterator::count)
        });
        assert_eq!(rows, 20);
    }

    /// Whether it is local, and the letters of the properties that it reads.
    fn of(pattern: &str) -> (bool, String) {
        let query =
            format!("PREFIX : <urn:> SELECT ?document (CONCAT(?x, '.') AS ?text) {pattern}");
        let text_query = TextQuery::of(&query).unwrap().unwrap();
        let is_read = |letter: &char| {
            let property = NamedNode::new_unchecked(format!("urn:{letter}"));
            text_query.reads_any(&FxHashSet::from_iter([property]))
        };
        (text_query.is_local, ('a'..='c').filter(is_read).collect())
    }

    #[test]
    fn conditions_on_documents_are_no_part_of_a_text_query() {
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
