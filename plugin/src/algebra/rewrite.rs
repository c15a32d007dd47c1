//! Replaces each `SERVICE rw:extract` by the table of its answers, before Oxigraph sees the query.
//!
//! Oxigraph would call a service without the bindings of the patterns that it is joined with. So those
//! patterns are evaluated here first, and all their rows go to the model in one batch. A failure is
//! then an error of the whole query, which no operator can discard.

use super::expressions::{expressions, tested};
use crate::error::{Error, Result};
use crate::terms::rw;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TriplePattern};

/// Limits the search for the patterns that bind a service. Each subset of the patterns after it may be
/// tried, so each of them doubles the number of tries.
const MAX_TRIES: usize = 256;

/// Answers the patterns inside the service, given the pattern that binds their variables.
pub type Answer<'a> = dyn FnMut(&[TriplePattern], GraphPattern) -> Result<GraphPattern> + 'a;

/// A pattern's context in the query.
#[derive(Clone, Default)]
pub struct Outer {
    /// The patterns that it is joined with.
    patterns: Vec<GraphPattern>,
    /// The innermost `GRAPH` around it.
    graph: Option<NamedNodePattern>,
    in_service: bool,
}

impl Outer {
    fn and(&self, pattern: &GraphPattern) -> Self {
        let mut outer = self.clone();
        outer.patterns.push(match self.graph.clone() {
            Some(name) => GraphPattern::Graph {
                name,
                inner: Box::new(pattern.clone()),
            },
            None => pattern.clone(),
        });
        outer
    }
}

fn is_extract(name: &NamedNodePattern) -> bool {
    matches!(name, NamedNodePattern::NamedNode(name) if *name == rw::EXTRACT)
}

pub fn children(pattern: &mut GraphPattern) -> Vec<&mut GraphPattern> {
    use GraphPattern::*;
    match pattern {
        Bgp { .. } | Path { .. } | Values { .. } => Vec::new(),
        Join { left, right }
        | LeftJoin { left, right, .. }
        | Lateral { left, right }
        | Union { left, right }
        | Minus { left, right } => vec![left, right],
        Filter { inner, .. }
        | Graph { inner, .. }
        | Extend { inner, .. }
        | OrderBy { inner, .. }
        | Project { inner, .. }
        | Distinct { inner }
        | Reduced { inner }
        | Slice { inner, .. }
        | Group { inner, .. }
        | Service { inner, .. } => vec![inner],
    }
}

/// Whether a pattern has a use of `rw:extract` in it, or is a part of one.
fn uses_extract(pattern: &mut GraphPattern, in_service: bool) -> bool {
    match pattern {
        GraphPattern::Service { name, .. } if is_extract(name) => true,
        GraphPattern::Bgp { patterns } => in_service && !patterns.is_empty(),
        GraphPattern::Path { .. } => in_service,
        _ => children(pattern)
            .into_iter()
            .any(|child| uses_extract(child, in_service)),
    }
}

/// `EXISTS` treats an error as false, so a service that failed inside it would give a wrong result
/// without any message.
pub fn refuse_in_exists(pattern: &mut GraphPattern) -> Result<()> {
    if has_service_in_exists(pattern, false) {
        return Err(Error::Invalid(
            "a service cannot be used inside EXISTS; join it, or use MINUS".into(),
        ));
    }
    Ok(())
}

fn has_service_in_exists(pattern: &mut GraphPattern, in_exists: bool) -> bool {
    (in_exists && matches!(pattern, GraphPattern::Service { .. }))
        || expressions(pattern)
            .into_iter()
            .flat_map(tested)
            .any(|inner| has_service_in_exists(inner, true))
        || children(pattern)
            .into_iter()
            .any(|child| has_service_in_exists(child, in_exists))
}

pub fn rewrite(pattern: &mut GraphPattern, outer: &Outer, answer: &mut Answer) -> Result<()> {
    let mut tries = 0;
    replace(pattern, outer, &mut |patterns, outer| {
        let answered = answer(patterns, outer);
        tries += usize::from(matches!(answered, Err(Error::Unbound)));
        match answered {
            Err(Error::Unbound) if tries > MAX_TRIES => Err(Error::Invalid(
                "rw:extract needs rw:head or rw:tail bound; put the pattern that binds it before the service".into(),
            )),
            answered => answered,
        }
    })
}

fn replace(pattern: &mut GraphPattern, outer: &Outer, answer: &mut Answer) -> Result<()> {
    use GraphPattern::*;
    if !uses_extract(pattern, outer.in_service) {
        return Ok(());
    }
    match pattern {
        Service {
            name,
            inner,
            silent,
        } if is_extract(name) => {
            *pattern = match replace(
                inner,
                &Outer {
                    in_service: true,
                    ..outer.clone()
                },
                answer,
            ) {
                Err(error)
                    if *silent && !error.is_cancelled() && !matches!(error, Error::Unbound) =>
                {
                    GraphPattern::default()
                }
                result => result.map(|()| std::mem::take(&mut **inner))?,
            };
        }
        Bgp { patterns } => {
            let join = |left, right| Join {
                left: Box::new(left),
                right: Box::new(right),
            };
            *pattern = answer(
                patterns,
                outer
                    .patterns
                    .iter()
                    .cloned()
                    .reduce(join)
                    .unwrap_or_default(),
            )?;
        }
        Path { .. } => {
            return Err(Error::Invalid(
                "rw:extract takes plain triple patterns, not paths".into(),
            ));
        }
        Join { left, right } => replace_in_join(left, right, outer, answer)?,
        LeftJoin { left, right, .. } | Lateral { left, right } | Minus { left, right } => {
            replace(left, outer, answer)?;
            replace(right, &outer.and(left), answer)?;
        }
        Graph { name, inner } => replace(
            inner,
            &Outer {
                graph: Some(name.clone()),
                ..outer.clone()
            },
            answer,
        )?,
        // A subquery is evaluated by itself, so nothing outside binds its variables.
        Project { inner, .. } => replace(
            inner,
            &Outer {
                patterns: Vec::new(),
                ..outer.clone()
            },
            answer,
        )?,
        _ => children(pattern)
            .into_iter()
            .try_for_each(|child| replace(child, outer, answer))?,
    }
    Ok(())
}

/// A pattern after the service binds the service's variables only if it is `VALUES`, or if no earlier
/// pattern binds them. Otherwise it is taken to use the answers, as one that fetches their labels does.
fn replace_in_join(
    left: &mut GraphPattern,
    right: &mut GraphPattern,
    outer: &Outer,
    answer: &mut Answer,
) -> Result<()> {
    if !matches!(right, GraphPattern::Values { .. }) {
        let mut answered = left.clone();
        match replace(&mut answered, outer, answer) {
            Err(Error::Unbound) => {}
            result => {
                *left = result.map(|()| answered)?;
                return replace(right, &outer.and(left), answer);
            }
        }
    }
    replace(right, outer, answer)?;
    replace(left, &outer.and(right), answer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use spargebra::{Query, SparqlParser};

    const SERVICE: &str = "<urn:relweave:extract> { ?fact <urn:relweave:head> ?head }";

    fn parsed(query: &str) -> GraphPattern {
        match SparqlParser::new().parse_query(query).unwrap() {
            Query::Select { pattern, .. } => pattern,
            other => panic!("{other} is no SELECT"),
        }
    }

    #[test]
    fn a_service_is_refused_in_any_exists_and_only_there() {
        for query in [
            "SELECT * { FILTER(1 IN (2, !EXISTS { SERVICE SILENT … })) }",
            "SELECT * { FILTER EXISTS { SERVICE ?name {} } }",
            "SELECT * {} ORDER BY (EXISTS { SERVICE … })",
            "SELECT (SUM(IF(EXISTS { SERVICE … }, 1, 0)) AS ?sum) {}",
        ] {
            let mut pattern = parsed(&query.replace('…', SERVICE));
            assert!(refuse_in_exists(&mut pattern).is_err(), "{query}");
        }
        for query in [
            "SELECT * { FILTER(?text = 'EXISTS { SERVICE <') }",
            "SELECT * { SERVICE … FILTER EXISTS { ?head ?p ?o } }",
        ] {
            let mut pattern = parsed(&query.replace('…', SERVICE));
            assert!(refuse_in_exists(&mut pattern).is_ok(), "{query}");
        }
    }

    #[test]
    fn the_search_for_what_binds_a_service_ends() {
        let graphs = "GRAPH ?g { ?s ?p ?o } ".repeat(40);
        let mut pattern = parsed(&format!("SELECT * {{ SERVICE {SERVICE} {graphs} }}"));
        let mut tries = 0;
        let result = rewrite(&mut pattern, &Outer::default(), &mut |_, _| {
            tries += 1;
            Err(Error::Unbound)
        });
        assert!(matches!(result, Err(Error::Invalid(_))));
        assert_eq!(tries, MAX_TRIES + 1);
    }
}
