//! Finds a query's footprint: the triples that must be in one place to evaluate it. A cluster job uses
//! that to decide how to divide the graph for a user's query.

use super::expressions::{calls, expressions, is_random, tested};
use super::rewrite::children;
use super::syntax::parse_query;
use crate::error::{Error, Result};
use oxigraph::model::NamedNode;
use rustc_hash::FxHashSet;
use spargebra::Query;
use spargebra::algebra::{Function, GraphPattern, PropertyPathExpression};
use spargebra::term::{NamedNodePattern, TermPattern};

#[derive(Debug, PartialEq)]
pub enum Footprint {
    /// Each row comes from the triples of one subject.
    OneSubject,
    /// It reads only the triples of these properties.
    Properties(FxHashSet<NamedNode>),
    /// It may depend on any triple, for this reason.
    Everything(&'static str),
    /// It calls a function such as `RAND` or `NOW`, so two evaluations may differ.
    Unsteady,
}

/// What a walk over the algebra has found so far.
#[derive(Default)]
struct Analysis {
    subjects: FxHashSet<TermPattern>,
    properties: FxHashSet<NamedNode>,
    /// Whether a pattern can match any property.
    any_property: bool,
    /// The subjects and objects of triple patterns.
    nodes: FxHashSet<TermPattern>,
    /// The ends of each path that may have length zero, and then matches every node of the graph.
    zero_length_paths: Vec<[TermPattern; 2]>,
    /// Whether a row may depend on several subjects, or on none, even if all triple patterns have the
    /// same subject. A path, a `LIMIT` or a `GROUP BY` has that effect.
    crosses_subjects: bool,
}

impl Footprint {
    pub fn of(query: &str) -> Result<Self> {
        let Query::Select {
            pattern: mut whole, ..
        } = parse_query(query, None)?
        else {
            return Err(Error::Invalid("a job selects with a SELECT query".into()));
        };
        let mut analysis = Analysis::default();
        let mut pattern = &mut whole;
        if is_random(pattern) || calls(pattern, &[Function::BNode, Function::Now]) {
            return Ok(Self::Unsteady);
        }
        // Neither the order of the rows nor their repetition matters to a job.
        while let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = pattern {
            pattern = inner;
        }
        if let GraphPattern::Project { inner, .. } = pattern {
            pattern = inner;
        }
        analysis.pattern(pattern);
        Ok(
            if !analysis.crosses_subjects && analysis.subjects.len() == 1 {
                Self::OneSubject
            } else if analysis.any_property {
                Self::Everything("it leaves a property open; name each one")
            } else if analysis
                .zero_length_paths
                .iter()
                .any(|ends| !ends.iter().any(|end| analysis.nodes.contains(end)))
            {
                Self::Everything(
                    "a path with * or ? matches any node; use +, or give one of its ends a triple pattern",
                )
            } else {
                Self::Properties(analysis.properties)
            },
        )
    }
}

impl Analysis {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use GraphPattern::*;
        match pattern {
            Bgp { patterns } => {
                self.crosses_subjects |= patterns.is_empty();
                for pattern in patterns {
                    self.subjects.insert(pattern.subject.clone());
                    self.nodes
                        .extend([pattern.subject.clone(), pattern.object.clone()]);
                    match &pattern.predicate {
                        NamedNodePattern::NamedNode(property) => {
                            _ = self.properties.insert(property.clone())
                        }
                        NamedNodePattern::Variable(_) => self.any_property = true,
                    }
                }
            }
            Path {
                subject,
                path,
                object,
            } => {
                self.zero_length_paths
                    .extend(may_be_empty(path).then(|| [subject.clone(), object.clone()]));
                self.path(path);
            }
            // A `VALUES` table that is joined with patterns only filters their rows.
            Join { left, right } if is_table(left) != is_table(right) => {
                return self.pattern(if is_table(left) { right } else { left });
            }
            Join { .. } | LeftJoin { .. } | Union { .. } | Minus { .. } | Graph { .. } => {}
            Filter { .. } | Extend { .. } | OrderBy { .. } => {}
            _ => self.crosses_subjects = true,
        }
        let inside = expressions(pattern).into_iter().flat_map(tested);
        inside.for_each(|inner| self.pattern(inner));
        children(pattern)
            .into_iter()
            .for_each(|child| self.pattern(child));
    }

    fn path(&mut self, path: &PropertyPathExpression) {
        use PropertyPathExpression::*;
        self.crosses_subjects = true;
        match path {
            NamedNode(property) => _ = self.properties.insert(property.clone()),
            Reverse(inner) | ZeroOrMore(inner) | OneOrMore(inner) | ZeroOrOne(inner) => {
                self.path(inner)
            }
            Sequence(a, b) | Alternative(a, b) => {
                [a, b].into_iter().for_each(|side| self.path(side))
            }
            NegatedPropertySet(_) => self.any_property = true,
        }
    }
}

fn may_be_empty(path: &PropertyPathExpression) -> bool {
    use PropertyPathExpression::*;
    match path {
        NamedNode(_) | NegatedPropertySet(_) => false,
        ZeroOrMore(_) | ZeroOrOne(_) => true,
        Reverse(inner) | OneOrMore(inner) => may_be_empty(inner),
        Sequence(a, b) => may_be_empty(a) && may_be_empty(b),
        Alternative(a, b) => may_be_empty(a) || may_be_empty(b),
    }
}

fn is_table(pattern: &GraphPattern) -> bool {
    matches!(pattern, GraphPattern::Values { .. })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(pattern: &str) -> Footprint {
        Footprint::of(&format!(
            "BASE <urn:x:> PREFIX : <urn:x:> SELECT DISTINCT ?d {pattern}"
        ))
        .unwrap()
    }

    #[test]
    fn rows_of_one_subject_need_no_other() {
        for pattern in [
            "{ ?d a :Report ; ?p ?text OPTIONAL { ?d :a ?a } FILTER NOT EXISTS { ?d :b 1 } } ORDER BY ?a",
            "{ VALUES ?a { 1 2 } GRAPH ?g { [] :a ?a ; :b ?d } }",
        ] {
            assert_eq!(of(pattern), Footprint::OneSubject, "{pattern}");
        }
    }

    #[test]
    fn other_queries_need_the_properties_that_they_name() {
        let named = ["urn:x:a", "urn:x:b"].map(NamedNode::new_unchecked);
        for pattern in [
            "{ ?d :a ?x . ?x :b ?y }",
            "{ ?d :a|^:b ?y }",
            "{ ?d :a/:b* :c }",
            "{ ?d :a ?x ; :b ?y } LIMIT 5",
            "{ ?d :a ?x FILTER(?x = 1 || EXISTS { ?x :b ?y }) }",
            "{ VALUES ?d { :one } FILTER NOT EXISTS { ?d :a 1 ; :b 2 } }",
            "{ ?d :a 1 { SELECT ?x { ?d :b ?x } } }",
        ] {
            let properties = named.iter().cloned().collect();
            assert_eq!(of(pattern), Footprint::Properties(properties), "{pattern}");
        }
        for pattern in ["{ ?d :a ?x . ?x ?p ?y }", "{ :c :a* ?d }"] {
            assert!(matches!(of(pattern), Footprint::Everything(_)), "{pattern}");
        }
        assert_eq!(of("{ ?d :a ?x FILTER(?x < NOW()) }"), Footprint::Unsteady);
    }
}
