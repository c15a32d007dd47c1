//! The SPARQL in the manual runs as it stands.

use crate::library::{CORPUS, Graph};

#[test]
fn the_sparql_examples_do_what_they_say() {
    let graph = Graph::new(CORPUS);
    let examples: Vec<&str> = include_str!("../../docs/jobs.md")
        .split("```sparql")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .collect();
    let [question, job, request, verdict] = examples[..] else {
        panic!("the manual has other examples now")
    };
    assert!(
        graph
            .rows(question)
            .iter()
            .any(|row| row.starts_with("wdt:P19") && row.ends_with("She was born in Skarvik."))
    );
    for (update, holds) in [(job, true), (request, true), (verdict, false)] {
        graph.update(update);
        assert_eq!(graph.has("ex:Ingrid wdt:P19 ex:Skarvik"), holds);
    }
}
