//! Plain SPARQL through the plugin: it can always be stopped, and means what it does in Oxigraph.

use crate::library::{Graph, prefixed};
use crate::program::{Folder, refuses};
use oxigraph::model::dataset::CanonicalizationAlgorithm;
use oxigraph::model::{Dataset, Term};
use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use relweave_plugin::{Error, SparqlOptions};
use std::time::Duration;

const DATA: &str =
    "ex:a ex:p ex:b, 1 ; ex:q 'x' . ex:b ex:p ex:c ; ex:q 'y'@en . ex:c ex:p [ ex:q 2 ] .
    ex:g { ex:a ex:p ex:c . ex:c ex:q 3 } ex:h { ex:b ex:p ex:a ; ex:q 4 }";

fn numbers(count: usize) -> Graph {
    Graph::new(&String::from_iter(
        (0..count).map(|n| format!("ex:n{n} a ex:Number ; ex:value {n} . ")),
    ))
}

fn repeated(times: usize, part: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..times).map(part)).join(" ")
}

fn failure(graph: &Graph, query: &str, options: &SparqlOptions) -> Error {
    match graph.0.query_with(&prefixed(query), options) {
        Err(error) => error,
        Ok(QueryResults::Solutions(mut rows)) => rows.find_map(Result::err).unwrap().into(),
        Ok(_) => panic!("it ended: {query}"),
    }
}

/// None of these would end in a lifetime.
#[test]
fn endless_queries_are_stopped() {
    let graph = numbers(300);
    let triples = repeated(8, |n| format!("?s{n} ex:value ?o{n} ."));
    let blanks = repeated(8, |_| "[] a ex:Number .".into());
    let values = repeated(60, |n| format!("VALUES ?v{n} {{ 1 2 }}"));
    let same = repeated(60, |_| "VALUES ?v { 1 1 }".into());
    let unions = repeated(60, |_| "{ {} UNION {} }".into());
    let optionals = repeated(8, |n| format!("OPTIONAL {{ ?s{n} ex:value ?o{n} }}"));
    let sum = repeated(8, |n| format!("+ ?o{n}"));
    let options = SparqlOptions {
        timeout: Some(Duration::from_millis(50)),
        ..SparqlOptions::default()
    };
    for pattern in [
        format!("{triples} FILTER(0 {sum} < 0)"),
        format!("{blanks} ?s ?p ?o"),
        format!("{same} VALUES ?v {{ 2 2 2 }}"),
        format!("{{ SELECT DISTINCT ?none {{ {values} }} }}"),
        format!("?s ?p ?o MINUS {{ {triples} }}"),
        format!("FILTER EXISTS {{ SELECT (COUNT(*) AS ?n) {{ {unions} }} }}"),
        format!("{triples} LATERAL {{ VALUES ?v {{ 1 }} FILTER(?v > 0 {sum} + 1) }}"),
        triples,
        values,
        unions,
        optionals,
    ] {
        let query = format!("SELECT (COUNT(*) AS ?count) {{ {pattern} }}");
        let error = failure(&graph, &query, &options);
        assert!(error.is_cancelled(), "{error}: {pattern}");
    }
    assert!(!options.cancellation.is_cancelled());
}

#[test]
fn a_join_too_wide_to_plan_is_refused() {
    let patterns = repeated(101, |n| format!("?s ex:p{n} ?o{n} ."));
    let query = format!("SELECT * {{ {patterns} }}");
    let error = failure(&numbers(1), &query, &SparqlOptions::default());
    assert!(matches!(error, Error::TooLarge(_)), "{error}");
}

#[test]
fn checkpoints_change_no_result() {
    let graph = Graph::new(DATA);
    let table = |results| {
        let QueryResults::Solutions(rows) = results else {
            panic!("not a SELECT")
        };
        let columns = format!("{:?}", rows.variables());
        let mut rows = Vec::from_iter(rows.map(|row| format!("{:?}", row.unwrap())));
        rows.sort();
        (columns, rows)
    };
    for pattern in [
        "?a ex:p ?b . ?c ex:q ?d . [] ex:p [] . ?b ex:p+ ?e . VALUES ?v { 1 2 }",
        "GRAPH ?g { ?a ex:p ?b . ?c ex:q ?d . GRAPH ex:h { ?e ex:q ?f } } ?a ex:p []",
        "GRAPH ?g {} GRAPH ?h { { SELECT ?a { ?a ex:p ?b } } OPTIONAL { ?a ex:q ?c } }",
        "?a ex:p ?b OPTIONAL { ?b ex:q ?c FILTER(?c != 2 && ?a != ?b) } MINUS { ?a ex:q 'y'@en }",
        "?a ex:p ?b FILTER(!BOUND(?z) && NOT EXISTS { ?a ex:q ?c . ?b ex:q ?d . ?e ex:q 2 })",
        "{ ?a ex:p ?b } UNION { ?a ex:q ?c } BIND(STR(?c) AS ?d) FILTER(?d)",
        "?a ex:p [] LATERAL { SELECT ?a ?b { ?a ?p ?b } ORDER BY DESC(?p) ?b LIMIT 1 }",
        "SELECT ?a (COUNT(DISTINCT *) AS ?n) { ?a ?p ?b . ?c ex:q ?d } GROUP BY ?a HAVING(?a != ex:c)",
        "?a ex:q ?b SERVICE SILENT <urn:elsewhere> { ?a ex:p ?c }",
    ] {
        let query = prefixed(&format!("SELECT * {{ {pattern} }}"));
        let plain = SparqlEvaluator::new().parse_query(&query).unwrap();
        let expected = table(plain.on_store(graph.0.store()).execute().unwrap());
        assert!(!expected.1.is_empty(), "{pattern}");
        assert_eq!(table(graph.0.query(&query).unwrap()), expected, "{pattern}");
    }
}

/// The oracle is a store whose default graph has each of the triples once.
#[test]
fn a_triple_in_several_graphs_matches_once() {
    let common = "ex:a ex:p ex:b ; ex:r ex:b ; ex:q 1 . ex:b ex:p ex:c, ex:b . ex:d ex:p ex:b .";
    let named = format!("ex:g {{ {common} }} ex:h {{ {common} ex:c ex:p ex:a ; ex:q 1 }}");
    let [several, one] = ["", "ex:c ex:p ex:a ; ex:q 1 ."].map(|more| {
        let folder = Folder::new();
        folder.write("data.trig", prefixed(&format!("{common} {more} {named}")));
        folder.ok(&["load", "-l", "db", "-f", "data.trig"]);
        folder
    });
    let (union, plain) = (several.serve(&["--union-default-graph"]), one.serve(&[]));
    let sorted = |(status, text): (u16, String)| {
        assert!(status == 200 && text.lines().count() > 1, "{text}");
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        lines.sort();
        lines
    };
    for pattern in [
        "?s ?p ?o",
        "?s ex:p ?o",
        "ex:a ex:p ex:b BIND(1 AS ?one)",
        "?s ?p ?s",
        "?s ?p []",
        "[] ex:p ?o . ?o ?p [ ex:p* ?end ]",
        "VALUES ?s { ex:a ex:a ex:b } ?s ?p ?o FILTER(?p != ex:q)",
        "?s ex:p ?m OPTIONAL { ?m ?p ?o OPTIONAL { ?o ?q 1 } }",
        "?s ex:q 1 { ?s ?p ?o } UNION { ?s ?p ?o } UNION { ?o ?p ?s }",
        "?s ex:p/^ex:p ?o",
        "?s (ex:p|ex:r) ?m . ?m ex:p+ ?o . ?o ex:p? ?end",
        "?s ex:p* ?o",
        "?s !(ex:q|ex:r) ?o",
        "?s ex:p ?o GRAPH ?g { ?o ?p [] }",
        "?s ?p ?o MINUS { ?s ?q 1 } FILTER EXISTS { ?o ?r ?s }",
        "?s ex:p ?o LATERAL { SELECT ?o (COUNT(*) AS ?n) { ?o ?p ?v } GROUP BY ?o }",
    ] {
        let query = format!("SELECT * {{ {pattern} }}");
        let expected = sorted(plain.query(&query));
        assert_eq!(sorted(union.query(&query)), expected, "{pattern}");
        let from = "FROM ex:g FROM ex:h FROM NAMED ex:g FROM NAMED ex:h";
        let query = format!("SELECT * {from} {{ {pattern} }}");
        assert_eq!(sorted(plain.query(&query)), expected, "{from}: {pattern}");
    }
    let [described, expected] = [&union, &plain].map(|server| {
        let path = "/query?query=DESCRIBE+%3Chttp://example.org/a%3E";
        sorted(server.send("GET", path, &[("accept", "application/n-triples")], ""))
    });
    assert_eq!(described, expected);
}

#[test]
fn a_syntax_error_has_its_true_place_and_cause() {
    let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
    let mut wrong = Vec::new();
    for (command, sparql, place, cause) in [
        ("query", "", "", "the query is empty"),
        ("query", " # nothing\n", "", "the query is empty"),
        (
            "query",
            "SELECT ?s, ?p { ?s ?p ?o }",
            "1:10:",
            "unexpected `,`",
        ),
        (
            "query",
            "ASK {?s ?p ?o}} LIMIT 1",
            "1:15:",
            "unexpected `}`",
        ),
        ("query", "CLEAR ALL", "", "this is an update"),
        ("update", "ASK {}", "", "this is a query"),
        (
            "query",
            "SELCT * { ?s ?p ?o }",
            "1:1:",
            "`SELCT`; did you mean SELECT?",
        ),
        (
            "query",
            "SELECT * WHER { ?s ?p ?o }",
            "1:10:",
            "did you mean WHERE?",
        ),
        (
            "query",
            "ASK { ?s ?p ?o optionall { ?s ?q ?r } }",
            "1:16:",
            "did you mean OPTIONAL?",
        ),
        (
            "update",
            "INSRT DATA { <urn:a> <urn:b> 2 }",
            "1:1:",
            "did you mean INSERT?",
        ),
        (
            "query",
            "SELECT * {\n  ?é ?p 'ø'\n  ?a ?b ?c\n}",
            "3:3:",
            "`?a`; is a \".\" missing",
        ),
        (
            "query",
            "ASK { ?s ?p ?o rdfs:label ?name }",
            "1:16:",
            "is a \";\" missing",
        ),
        (
            "update",
            "CLEAR ALL CLEAR DEFAULT",
            "1:11:",
            "is a \";\" missing",
        ),
        (
            "query",
            "SELECT * { ?s ?p } LIMIT 100000",
            "1:18:",
            "unexpected `}`",
        ),
        (
            "query",
            "ASK { ?s ?p ?o FILTER(?o > 1 }",
            "1:30:",
            "is a \")\" missing",
        ),
        (
            "query",
            "ASK { ?s ?p ?o\n",
            "1:15:",
            "ends too early; is a \"}\" missing?",
        ),
        (
            "query",
            "ASK { FILTER(LENGTH(?o) > 1) }",
            "1:14:",
            "unexpected `LENGTH`",
        ),
        (
            "query",
            "ASK { e:a ?p ?o . ?s ?p ?o }",
            "1:7:",
            "the prefix e: is not declared",
        ),
        (
            "query",
            "ASK { ?s ?p ?o FILTER(?o = my:a) } LIMIT 1000000",
            "1:28:",
            "the prefix my: is not",
        ),
        (
            "query",
            "ASK { <a> ?p ?o . ?s ?p ?o }",
            "1:7:",
            "`<a>` is not a valid, absolute IRI",
        ),
        (
            "query",
            "ASK { ?s ?p <urn:a }",
            "1:13:",
            "an IRI is not closed",
        ),
        (
            "query",
            "ASK { ?s ?p 'open\n}",
            "1:18:",
            "a string is not closed",
        ),
        (
            "query",
            "SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }",
            "",
            "a variable that is unbound",
        ),
        (
            "query",
            "SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } GRUOP BY ?s",
            "1:41:",
            "did you mean GROUP?",
        ),
        (
            "query",
            "ASK { ?s ?p ?o BIND(1 AS ?o) } LIMIT 1000000",
            "",
            "BIND is overriding",
        ),
        (
            "update",
            "INSERT DATA { ?s <urn:b> 2 } ; CLEAR DEFAULT",
            "",
            "Variables are not allowed",
        ),
    ] {
        let mut run = folder.command(&[command, "-l", "db", &format!("--{command}={sparql}")]);
        let message = String::from_utf8(run.output().unwrap().stderr).unwrap();
        if !message.contains(place) || !message.contains(cause) {
            wrong.push(format!("{sparql:?} gave {message}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
    folder.write("pairs.rq", "SELCT ?head ?tail {}");
    let mut enrich = folder.command(&["enrich", "-l", "db", "--pairs", "pairs.rq"]);
    refuses(&mut enrich, &["pairs.rq", "did you mean SELECT?"]);
}

#[test]
fn updates_do_what_oxigraph_does() {
    let quads = |graph: &Graph| {
        let mut quads = Dataset::from_iter(graph.0.store().iter().map(Result::unwrap));
        quads.canonicalize(CanonicalizationAlgorithm::Unstable);
        quads
    };
    for update in [
        "DELETE { ?a ex:p ?b } INSERT { ?b ex:p ?a . ?a ?b ?a . ?a ex:r ?unbound } WHERE { ?a ex:p ?b }",
        "INSERT { _:x ex:of ?a ; ex:value ?b . GRAPH ?b { ?a ex:r 1 } } WHERE { ?a ex:q ?b }",
        "WITH ex:g DELETE { ?a ex:p ?b } INSERT { GRAPH ?b { ?a ex:p ?b } } WHERE { ?a ex:p ?b }",
        "INSERT { ?a ex:in ?g } USING ex:g USING NAMED ex:h WHERE { ?a ?p ?b GRAPH ?g {} }",
        "DELETE WHERE { GRAPH ?g { ?a ex:q ?b } } ; COPY ex:g TO ex:i ; MOVE ex:h TO DEFAULT",
    ] {
        let [ours, plain] = [DATA; 2].map(Graph::new);
        ours.0.update(&prefixed(update)).unwrap();
        plain.0.store().update(&prefixed(update)).unwrap();
        assert_eq!(quads(&ours), quads(&plain), "{update}");
        assert_ne!(quads(&ours), quads(&Graph::new(DATA)), "{update}");
    }
}

#[test]
fn unlike_values_have_one_order() {
    let order = [
        "ex:a",
        "ex:ab",
        "-3",
        "9",
        "9.5",
        "1.0e1",
        "200",
        "100000000000000000000000",
        "'-0100'^^xsd:gYear",
        "'-0044-03-15'^^xsd:date",
        "'1950'^^xsd:gYear",
        "'1950-05'^^xsd:gYearMonth",
        "'1950-05-03'^^xsd:date",
        "'1950-05-04T01:00:00+05:00'^^xsd:dateTime",
        "'1950-05-03T21:00:00Z'^^xsd:dateTime",
        "'1950-05-03T21:00:00.5Z'^^xsd:dateTime",
        "'5'",
        "'5'@en",
        "'50'",
        "'NaN'^^xsd:double",
        "false",
        "true",
    ];
    let rows = repeated(order.len() * 50, |n| {
        let rank = n * 7 % order.len();
        format!("({rank} {})", order[rank])
    });
    let query = format!("SELECT ?rank {{ VALUES (?rank ?value) {{ {rows} }} }} ORDER BY ?value");
    let QueryResults::Solutions(rows) = Graph::new("").0.query(&prefixed(&query)).unwrap() else {
        panic!("not a SELECT")
    };
    let mut ranks = Vec::from_iter(rows.map(|row| row.unwrap()["rank"].clone()));
    ranks.dedup();
    let expected = (0..order.len() as u64).map(|rank| Term::Literal(rank.into()));
    assert_eq!(ranks, Vec::from_iter(expected));
}
