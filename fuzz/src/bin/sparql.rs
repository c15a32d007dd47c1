//! What passes the limits is within them as the parser reads it, and is soon parsed and rewritten.
//! The rewrite answers or refuses every use of `rw:extract`, and leaves other queries as they are.
//!
//! The input is SPARQL in which the parts between two `` ` `` are repeated, so that a short input can
//! nest deeply. Each of [`EXCESSES`] is written as one character.
#![no_main]

// The plugin's own files, because its crate would bring RocksDB with it.
#[allow(dead_code)]
#[path = "../../../plugin/src/error.rs"]
mod error;
#[allow(dead_code)]
#[path = "../../../plugin/src/algebra/expressions.rs"]
mod expressions;
#[allow(dead_code)]
#[path = "../../../plugin/src/limits.rs"]
mod limits;
#[path = "../../../plugin/src/algebra/rewrite.rs"]
mod rewrite;
#[path = "../../../plugin/src/algebra/size.rs"]
mod size;
#[allow(dead_code)]
#[path = "../../../plugin/src/terms.rs"]
mod terms;

use cpu_time::ThreadTime;
use error::{Error, Result};
use limits::{SPARQL_DEPTH, SPARQL_OPTIONALS, SPARQL_TOKENS};
use rewrite::{Outer, children, refuse_in_exists, rewrite};
use size::check_sparql;
use spargebra::algebra::GraphPattern;
use spargebra::term::{TermPattern, TriplePattern};
use spargebra::{GraphUpdateOperation, Query, SparqlParser};
use std::sync::LazyLock;
use std::time::Duration;

const REPEATS: [usize; 5] = [1, 11, 20, 30, SPARQL_OPTIONALS + 1];
/// With the instrumentation, which makes the parser several times slower.
const LONGEST: Duration = Duration::from_secs(5);

/// Expressions past a limit. The parser must never come to their variable.
static EXCESSES: LazyLock<[(char, String); 2]> = LazyLock::new(|| {
    let [open, close] = ["(", ")"].map(|bracket| bracket.repeat(SPARQL_DEPTH + 1));
    let list = ",1".repeat(SPARQL_TOKENS);
    [
        ('§', format!("{open}?excess{close}")),
        ('¶', format!("COALESCE(?excess{list})")),
    ]
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    if input.contains("excess") || input.matches('¶').count() > 1 {
        return;
    }
    let repeats = if input.contains('`') {
        &REPEATS[..]
    } else {
        &[1]
    };
    for &times in repeats {
        let parts = input.split('`').zip([1, times].into_iter().cycle());
        let mut text: String = parts.map(|(part, times)| part.repeat(times)).collect();
        for (mark, excess) in &*EXCESSES {
            text = text.replacen(*mark, excess, 1);
        }
        let start = ThreadTime::now();
        if check_sparql(&text).is_ok() {
            patterns(&text).into_iter().for_each(check);
        }
        assert!(start.elapsed() < LONGEST, "slow with {times} repeats");
    }
});

fn patterns(text: &str) -> Vec<GraphPattern> {
    let parser = || {
        let parser = SparqlParser::new().with_base_iri("http://example.com/");
        let parser = parser.and_then(|parser| parser.with_prefix("", "urn:example:"));
        let parser = parser.and_then(|parser| parser.with_prefix("rw", "urn:relweave:"));
        parser.expect("the IRIs are constant")
    };
    if let Ok(
        Query::Select { pattern, .. }
        | Query::Construct { pattern, .. }
        | Query::Describe { pattern, .. }
        | Query::Ask { pattern, .. },
    ) = parser().parse_query(text)
    {
        return vec![pattern];
    }
    let update = parser().parse_update(text).into_iter();
    update
        .flat_map(|update| update.operations)
        .filter_map(|operation| match operation {
            GraphUpdateOperation::DeleteInsert { pattern, .. } => Some(*pattern),
            _ => None,
        })
        .collect()
}

fn check(mut pattern: GraphPattern) {
    // The derived form shows what is inside expressions too, and escapes the quotes of a literal.
    let shown = format!("{pattern:?}");
    assert!(!shown.contains(r#"name: "excess""#), "a limit is evaded");
    assert!(optionals(&mut pattern) <= SPARQL_OPTIONALS);

    let service = r#"Service { name: NamedNode(NamedNode { iri: "urn:relweave:extract" })"#;
    let has_service = [
        r#"NamedNode(NamedNode { iri: ""#,
        r#"Variable(Variable { name: ""#,
    ]
    .iter()
    .any(|name| shown.contains(&format!("Service {{ name: {name}")));
    if refuse_in_exists(&mut pattern).is_err() {
        return assert!(has_service, "a query without a service is refused");
    }
    let mut rewritten = pattern.clone();
    let result = rewrite(&mut rewritten, &Outer::default(), &mut answer);
    if !shown.contains(service) {
        assert!(result.is_ok() && rewritten == pattern);
    } else if result.is_ok() {
        assert!(!format!("{rewritten:?}").contains(service), "unanswered");
    }
}

fn optionals(pattern: &mut GraphPattern) -> usize {
    let own = usize::from(matches!(pattern, GraphPattern::LeftJoin { .. }));
    own + children(pattern).into_iter().map(optionals).sum::<usize>()
}

/// Stands in for the model, which needs the object of the first pattern bound.
fn answer(patterns: &[TriplePattern], outer: GraphPattern) -> Result<GraphPattern> {
    let mut variables = Vec::new();
    if let TermPattern::Variable(head) = &patterns[0].object {
        let mut bound = false;
        outer.on_in_scope_variable(|variable| bound |= variable == head);
        if !bound {
            return Err(Error::Unbound);
        }
        variables.push(head.clone());
    }
    Ok(GraphPattern::Values {
        variables,
        bindings: Vec::new(),
    })
}
