//! Replaces each `SERVICE rw:extract` by the table of its answers, before Oxigraph sees the query.
//!
//! Oxigraph calls a service with no outer bindings. So the patterns that it is joined with are
//! evaluated first, all their rows are put to the model in one batch, and a failure is an error.

use crate::error::{Error, Result};
use crate::terms::rw;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TriplePattern};

/// Answers the patterns inside the service, given the pattern that binds their variables.
pub type Answer<'a> = dyn FnMut(&[TriplePattern], GraphPattern) -> Result<GraphPattern> + 'a;

/// What a pattern is joined with.
#[derive(Clone, Default)]
pub struct Outer {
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

fn asks(pattern: &mut GraphPattern, in_service: bool) -> bool {
    match pattern {
        GraphPattern::Service { name, .. } if is_extract(name) => true,
        GraphPattern::Bgp { patterns } => in_service && !patterns.is_empty(),
        GraphPattern::Path { .. } => in_service,
        _ => children(pattern)
            .into_iter()
            .any(|child| asks(child, in_service)),
    }
}

/// `EXISTS` takes a failure for "no", so a service inside it would be wrong in silence.
pub fn refuse_in_exists(pattern: &mut GraphPattern) -> Result<()> {
    if let GraphPattern::Filter { expr, .. }
    | GraphPattern::Extend {
        expression: expr, ..
    }
    | GraphPattern::LeftJoin {
        expression: Some(expr),
        ..
    } = pattern
        && let text = expr.to_string()
        && text.contains("EXISTS {")
        && text.contains("SERVICE <")
    {
        return Err(Error::Invalid(
            "a service cannot be used inside EXISTS; join it, or use MINUS".into(),
        ));
    }
    children(pattern).into_iter().try_for_each(refuse_in_exists)
}

pub fn rewrite(pattern: &mut GraphPattern, outer: &Outer, answer: &mut Answer) -> Result<()> {
    use GraphPattern::*;
    if !asks(pattern, outer.in_service) {
        return Ok(());
    }
    match pattern {
        Service {
            name,
            inner,
            silent,
        } if is_extract(name) => {
            *pattern = match rewrite(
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
        Join { left, right } => rewrite_join(left, right, outer, answer)?,
        LeftJoin { left, right, .. } | Lateral { left, right } | Minus { left, right } => {
            rewrite(left, outer, answer)?;
            rewrite(right, &outer.and(left), answer)?;
        }
        Graph { name, inner } => rewrite(
            inner,
            &Outer {
                graph: Some(name.clone()),
                ..outer.clone()
            },
            answer,
        )?,
        // A subquery is evaluated by itself, so nothing outside binds its variables.
        Project { inner, .. } => rewrite(
            inner,
            &Outer {
                patterns: Vec::new(),
                ..outer.clone()
            },
            answer,
        )?,
        _ => children(pattern)
            .into_iter()
            .try_for_each(|child| rewrite(child, outer, answer))?,
    }
    Ok(())
}

/// What follows the service binds it only if that is `VALUES`, or nothing else does. Otherwise it
/// uses the answers, as a pattern that fetches their labels does.
fn rewrite_join(
    left: &mut GraphPattern,
    right: &mut GraphPattern,
    outer: &Outer,
    answer: &mut Answer,
) -> Result<()> {
    if !matches!(right, GraphPattern::Values { .. }) {
        let mut answered = left.clone();
        match rewrite(&mut answered, outer, answer) {
            Err(Error::Unbound) => {}
            result => {
                *left = result.map(|()| answered)?;
                return rewrite(right, &outer.and(left), answer);
            }
        }
    }
    rewrite(right, outer, answer)?;
    rewrite(left, &outer.and(right), answer)
}
