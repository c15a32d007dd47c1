//! Removes duplicate matches where the default graph is the merge of several graphs.
//!
//! SPARQL defines that graph as a set, but Oxigraph matches a triple once for each graph that has it.
//! A `DISTINCT` around each pattern would fix that, but the optimiser would then scan the store for the
//! pattern, instead of looking it up in an index for each row that it is joined with. The rewrites here
//! keep the index look-ups.

use super::expressions::{expressions, tested};
use super::rewrite::children;
use oxigraph::model::{Literal, NamedNodeRef, Term, Variable};
use oxigraph::sparql::{QueryDatasetSpecification, SparqlEvaluator};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use spargebra::algebra::{Expression, Function, GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};
use std::hash::{BuildHasher, RandomState};
use std::mem::take;
use std::sync::Arc;

/// A property that no triple has. No parser accepts its IRI.
const NO_PROPERTY: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:no property");
/// `BEGIN(n)` starts a look-up of pattern number `n`: it forgets which triples that pattern has matched.
const BEGIN: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:begin look-up");
/// `IS_NEW(n, terms…)` says whether pattern `n` matches these terms for the first time since `BEGIN(n)`.
const IS_NEW: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:is new");

pub fn is_merged(dataset: &QueryDatasetSpecification) -> bool {
    dataset
        .default_graph_graphs()
        .is_none_or(|graphs| graphs.len() > 1)
}

/// Rewrites the patterns on the default graph, and returns the evaluator with the functions they call.
pub fn match_once(pattern: &mut GraphPattern, evaluator: SparqlEvaluator) -> SparqlEvaluator {
    rewrite(pattern, true, &mut 0);
    // Triples are remembered by a hash of 128 bits, because their objects can be whole documents.
    let seen = Arc::new(Mutex::new(FxHashMap::<Term, FxHashSet<[u64; 2]>>::default()));
    let hashers = [RandomState::new(), RandomState::new()];
    let forgotten = seen.clone();
    evaluator
        .with_custom_function(BEGIN.into(), move |arguments| {
            forgotten.lock().remove(arguments.first()?);
            None
        })
        .with_custom_function(IS_NEW.into(), move |arguments| {
            let (number, terms) = arguments.split_first()?;
            let hash = hashers.each_ref().map(|hasher| hasher.hash_one(terms));
            let is_new = seen.lock().entry(number.clone()).or_default().insert(hash);
            Some(Literal::from(is_new).into())
        })
}

fn rewrite(pattern: &mut GraphPattern, on_default: bool, count: &mut i64) {
    let on_default = on_default && !matches!(pattern, GraphPattern::Graph { .. });
    for test in expressions(pattern).into_iter().flat_map(tested) {
        rewrite(test, on_default, count);
    }
    match pattern {
        GraphPattern::Service { .. } => {}
        GraphPattern::Bgp { patterns } => {
            for triple in patterns.iter_mut() {
                name_blank_node(&mut triple.subject);
                name_blank_node(&mut triple.object);
            }
            if on_default {
                let parts = take(patterns)
                    .into_iter()
                    .map(|triple| triple_once(triple, count));
                *pattern = parts.reduce(super::checkpoints::joined).unwrap_or_default();
            }
        }
        GraphPattern::Path {
            subject,
            path,
            object,
        } => {
            name_blank_node(subject);
            name_blank_node(object);
            if on_default {
                path_once(path);
            }
        }
        _ => {
            for child in children(pattern) {
                rewrite(child, on_default, count);
            }
        }
    }
}

/// Turns a blank node into a variable. In a pattern it acts as one, but a function cannot be given it.
fn name_blank_node(term: &mut TermPattern) {
    if let TermPattern::BlankNode(node) = term {
        *term = Variable::new_unchecked(format!("blank {}", node.as_str())).into();
    }
}

/// Rewrites each step `p` of a path as `p|NO_PROPERTY`. Oxigraph removes duplicates from the matches of
/// an alternative, as it does for `?`, `*` and `+`.
fn path_once(path: &mut PropertyPathExpression) {
    use PropertyPathExpression::*;
    match path {
        NamedNode(_) | NegatedPropertySet(_) => {
            *path = Alternative(path.clone().into(), NamedNode(NO_PROPERTY.into()).into());
        }
        Reverse(inner) => path_once(inner),
        Sequence(first, second) => {
            path_once(first);
            path_once(second);
        }
        Alternative(..) | ZeroOrOne(_) | ZeroOrMore(_) | OneOrMore(_) => {}
    }
}

fn triple_once(triple: TriplePattern, count: &mut i64) -> GraphPattern {
    match triple.predicate {
        NamedNodePattern::NamedNode(property) => {
            let mut path = PropertyPathExpression::NamedNode(property);
            path_once(&mut path);
            GraphPattern::Path {
                subject: triple.subject,
                path,
                object: triple.object,
            }
        }
        NamedNodePattern::Variable(_) => {
            *count += 1;
            first_matches(triple, *count)
        }
    }
}

/// A path cannot have a variable as its property, so such a pattern becomes
/// `{ BIND(BEGIN(n) AS ?a) LATERAL { triple BIND(IS_NEW(n, its variables) AS ?b) FILTER(?b) } }`.
/// The optimiser may move a `FILTER`, but leaves a `BIND` in its place.
fn first_matches(triple: TriplePattern, number: i64) -> GraphPattern {
    let matches = GraphPattern::Bgp {
        patterns: vec![triple],
    };
    let number_term = Expression::Literal(number.into());
    let mut arguments = vec![number_term.clone()];
    matches.on_in_scope_variable(|variable| arguments.push(variable.clone().into()));
    // The space keeps these names apart from any variable that a query can have.
    let [begun, is_new] =
        ["begun", "new"].map(|name| Variable::new_unchecked(format!("{name} {number}")));
    let bind = |inner, function: NamedNodeRef, arguments, variable| {
        Box::new(GraphPattern::Extend {
            inner: Box::new(inner),
            variable,
            expression: Expression::FunctionCall(Function::Custom(function.into()), arguments),
        })
    };
    GraphPattern::Lateral {
        left: bind(GraphPattern::default(), BEGIN, vec![number_term], begun),
        right: Box::new(GraphPattern::Filter {
            expr: is_new.clone().into(),
            inner: bind(matches, IS_NEW, arguments, is_new),
        }),
    }
}
