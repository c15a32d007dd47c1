//! How all SPARQL is parsed and evaluated: within the limits, fetching nothing, and cancellable.

use super::rewrite::children;
use crate::error::{Error, Result};
use crate::limits::check_sparql;
use crate::terms::{PREFIXES, rw};
use oxigraph::model::{Literal, NamedNode, NamedNodeRef};
use oxigraph::sparql::{
    CancellationToken, DefaultServiceHandler, PreparedSparqlQuery, QueryEvaluationError,
    QueryResults, QuerySolutionIter, QueryTripleIter, SparqlEvaluator,
};
use oxiri::Iri;
use spargebra::algebra::{Expression, Function, GraphPattern, QueryDataset};
use spargebra::{Query, SparqlParser};

/// A function that is true until the request is cancelled.
const GOES_ON: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:goesOn");

/// A parser that knows relweave's [`PREFIXES`], for text that is within the limits.
pub fn parser(text: &str, base: Option<&NamedNode>) -> Result<SparqlParser> {
    check_sparql(text)?;
    let parser = PREFIXES
        .into_iter()
        .try_fold(SparqlParser::new(), |parser, (name, iri)| {
            parser.with_prefix(name, iri)
        });
    let parser = parser.and_then(|parser| {
        base.into_iter()
            .try_fold(parser, |parser, base| parser.with_base_iri(base.as_str()))
    });
    parser.map_err(|error| Error::Invalid(format!("the base IRI is malformed: {error}")))
}

/// Checks a query's syntax and limits, without running it.
pub fn check_query(query: &str) -> Result<()> {
    parser(query, None)?.parse_query(query)?;
    Ok(())
}

pub fn parts(
    query: &mut Query,
) -> (
    &mut GraphPattern,
    &Option<QueryDataset>,
    &Option<Iri<String>>,
) {
    let (Query::Select {
        pattern,
        dataset,
        base_iri,
    }
    | Query::Construct {
        pattern,
        dataset,
        base_iri,
        ..
    }
    | Query::Describe {
        pattern,
        dataset,
        base_iri,
    }
    | Query::Ask {
        pattern,
        dataset,
        base_iri,
    }) = query;
    (pattern, dataset, base_iri)
}

/// Stands in for Oxigraph's HTTP client, even where another crate has switched that on.
struct NoService;

impl DefaultServiceHandler for NoService {
    type Error = Error;

    fn handle(
        &self,
        name: &NamedNode,
        _: &GraphPattern,
        _: Option<&Iri<String>>,
    ) -> Result<QuerySolutionIter<'static>> {
        Err(Error::Invalid(if *name == rw::EXTRACT {
            "rw:extract cannot be used in the selection of a job".into()
        } else {
            format!("relweave calls no other service, such as {name}")
        }))
    }
}

pub fn evaluator(token: &CancellationToken) -> SparqlEvaluator {
    let watched = token.clone();
    SparqlEvaluator::new()
        .with_default_service_handler(NoService)
        .with_cancellation_token(token.clone())
        .with_custom_function(GOES_ON.into(), move |_| {
            Some(Literal::from(!watched.is_cancelled()).into())
        })
}

/// Oxigraph looks at its token only when it reads the store, and a product of `VALUES` reads
/// nothing. So each table dries up on cancellation, and [`check`] then reports the short result.
pub fn make_cancellable(pattern: &mut GraphPattern) {
    if matches!(pattern, GraphPattern::Values { bindings, .. } if bindings.len() > 1) {
        let expr = Expression::FunctionCall(Function::Custom(GOES_ON.into()), Vec::new());
        *pattern = GraphPattern::Filter {
            expr,
            inner: Box::new(std::mem::take(pattern)),
        };
    } else {
        children(pattern).into_iter().for_each(make_cancellable);
    }
}

pub fn prepare(mut query: Query, token: &CancellationToken) -> PreparedSparqlQuery {
    make_cancellable(parts(&mut query).0);
    evaluator(token).for_query(query)
}

pub fn check(token: &CancellationToken) -> Result<(), QueryEvaluationError> {
    if token.is_cancelled() {
        Err(QueryEvaluationError::Cancelled)
    } else {
        Ok(())
    }
}

/// Results that end in an error if the token is cancelled before their last row.
pub fn in_time<'a>(
    results: QueryResults<'a>,
    token: &CancellationToken,
) -> Result<QueryResults<'a>> {
    fn watched<T>(
        mut rows: impl Iterator<Item = Result<T, QueryEvaluationError>>,
        token: CancellationToken,
    ) -> impl Iterator<Item = Result<T, QueryEvaluationError>> {
        let mut going = Some(token);
        std::iter::from_fn(move || {
            let (token, row) = (going.take()?, rows.next());
            let checked = check(&token);
            going = (checked.is_ok() && row.is_some()).then_some(token);
            checked.err().map(Err).or(row)
        })
    }
    check(token)?;
    Ok(match results {
        QueryResults::Graph(triples) => {
            QueryTripleIter::new(watched(triples, token.clone())).into()
        }
        QueryResults::Solutions(rows) => {
            QuerySolutionIter::new(rows.variables().into(), watched(rows, token.clone())).into()
        }
        answer => answer,
    })
}
