//! How much of a graph a query must see at once.

use super::evaluation::{parser, parts};
use super::rewrite::children;
use crate::error::Result;
use oxigraph::model::NamedNode;
use rustc_hash::FxHashSet;
use spargebra::algebra::{
    AggregateExpression, Expression, GraphPattern, OrderExpression, PropertyPathExpression,
};
use spargebra::term::{NamedNodePattern, TermPattern};

#[derive(Debug, PartialEq)]
pub enum Footprint {
    /// Each row comes from the triples of one subject.
    OneSubject,
    /// The triples of these properties.
    Properties(FxHashSet<NamedNode>),
    Everything,
}

#[derive(Default)]
struct Survey {
    subjects: FxHashSet<TermPattern>,
    properties: FxHashSet<NamedNode>,
    any_property: bool,
    /// Whether a row may depend on several subjects, or on none, even if all patterns have one.
    global: bool,
}

impl Footprint {
    pub fn of(query: &str) -> Result<Self> {
        let mut query = parser(query, None)?.parse_query(query)?;
        let mut survey = Survey::default();
        let mut pattern = parts(&mut query).0;
        // Neither the order of the rows nor their repetition matters to a job.
        while let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = pattern {
            pattern = inner;
        }
        if let GraphPattern::Project { inner, .. } = pattern {
            pattern = inner;
        }
        survey.pattern(pattern);
        Ok(if !survey.global && survey.subjects.len() == 1 {
            Self::OneSubject
        } else if survey.any_property {
            Self::Everything
        } else {
            Self::Properties(survey.properties)
        })
    }
}

impl Survey {
    fn pattern(&mut self, pattern: &mut GraphPattern) {
        use GraphPattern::*;
        match pattern {
            Bgp { patterns } => {
                self.global |= patterns.is_empty();
                for pattern in patterns {
                    self.subjects.insert(pattern.subject.clone());
                    match &pattern.predicate {
                        NamedNodePattern::NamedNode(property) => {
                            _ = self.properties.insert(property.clone())
                        }
                        NamedNodePattern::Variable(_) => self.any_property = true,
                    }
                }
            }
            Path { path, .. } => self.path(path),
            // A table that is joined with patterns only narrows them.
            Join { left, right } if is_table(left) != is_table(right) => {
                return self.pattern(if is_table(left) { right } else { left });
            }
            Filter { expr, .. }
            | Extend {
                expression: expr, ..
            }
            | LeftJoin {
                expression: Some(expr),
                ..
            } => self.expression(expr),
            OrderBy { expression, .. } => {
                for OrderExpression::Asc(key) | OrderExpression::Desc(key) in expression {
                    self.expression(key);
                }
            }
            Group { aggregates, .. } => {
                self.global = true;
                for (_, aggregate) in aggregates {
                    if let AggregateExpression::FunctionCall { expr, .. } = aggregate {
                        self.expression(expr);
                    }
                }
            }
            Join { .. } | LeftJoin { .. } | Union { .. } | Minus { .. } | Graph { .. } => {}
            _ => self.global = true,
        }
        children(pattern)
            .into_iter()
            .for_each(|child| self.pattern(child));
    }

    fn path(&mut self, path: &PropertyPathExpression) {
        use PropertyPathExpression::*;
        self.global = true;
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

    fn expression(&mut self, expression: &mut Expression) {
        use Expression::*;
        let operands: Vec<&mut Expression> = match expression {
            Exists(pattern) => return self.pattern(pattern),
            NamedNode(_) | Literal(_) | Variable(_) | Bound(_) => Vec::new(),
            UnaryPlus(a) | UnaryMinus(a) | Not(a) => vec![a],
            Or(a, b)
            | And(a, b)
            | Equal(a, b)
            | SameTerm(a, b)
            | Greater(a, b)
            | GreaterOrEqual(a, b)
            | Less(a, b)
            | LessOrEqual(a, b)
            | Add(a, b)
            | Subtract(a, b)
            | Multiply(a, b)
            | Divide(a, b) => vec![a, b],
            If(a, b, c) => vec![a, b, c],
            In(a, list) => list.iter_mut().chain([&mut **a]).collect(),
            Coalesce(list) | FunctionCall(_, list) => list.iter_mut().collect(),
        };
        operands
            .into_iter()
            .for_each(|operand| self.expression(operand));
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
            "{ ?d :a ?x ; :b ?y } LIMIT 5",
            "{ ?d :a ?x FILTER(?x = 1 || EXISTS { ?x :b ?y }) }",
            "{ VALUES ?d { :one } FILTER NOT EXISTS { ?d :a 1 ; :b 2 } }",
            "{ ?d :a 1 { SELECT ?x { ?d :b ?x } } }",
        ] {
            let properties = named.iter().cloned().collect();
            assert_eq!(of(pattern), Footprint::Properties(properties), "{pattern}");
        }
        assert_eq!(of("{ ?d :a ?x . ?x ?p ?y }"), Footprint::Everything);
    }
}
