//! The forms that documents, mentions and names come in.

use crate::library::{BIRTH, BORN, Graph, NAMES, born, prefixed};
use oxigraph::model::NamedNode;
use relweave_plugin::{Job, Notice};

fn nif(text: &str, spans: [(usize, usize); 2]) -> String {
    let mention = |((start, end), (name, words))| {
        format!(
            "[] nif:referenceContext ex:note ; nif:beginIndex {start} ; nif:endIndex {end} ; nif:anchorOf '{words}' ; its:taIdentRef ex:{name} ."
        )
    };
    format!(
        "ex:note nif:isString '''{text}''' . {}",
        spans
            .into_iter()
            .zip([("Ida", "Ida Voss"), ("Bergen", "Bergen")])
            .map(mention)
            .collect::<String>()
    )
}

#[test]
fn every_form_of_input() {
    let annotation = |entity, selector| {
        format!(
            "[] oa:hasBody ex:{entity} ; oa:hasTarget [ oa:hasSource ex:note ; oa:hasSelector [ {selector} ] ] ."
        )
    };
    for graph in [
        nif(BORN, [(0, 8), (39, 45)]),
        format!("{} ex:note its:taIdentRef ex:Ida .", born()),
        format!(
            "ex:note schema:text {BORN:?} . {} {}",
            annotation("Ida", "oa:start 0 ; oa:end 8"),
            annotation("Bergen", "oa:exact 'Bergen' ; oa:prefix 'in '")
        ),
        format!(
            "ex:g {{ [] <http://schema.org/articleBody> {BORN:?}@en-GB }} ex:h {{ ex:Ida foaf:name 'Ida Voss' . ex:Bergen skos:altLabel 'Bergen'@en }}"
        ),
        format!("{NAMES} ex:Ida dbo:abstract 'She is a painter. She was born in Bergen.' ."),
        format!(
            "{NAMES} ex:other rdfs:label 'Bergen' . ex:note dct:abstract {BORN:?} ; schema:mentions ex:Bergen ; foaf:primaryTopic ex:Ida ."
        ),
        format!(
            "{NAMES} ex:Bergen owl:sameAs ex:A . ex:A rdfs:label 'Bergen' . ex:note schema:text {BORN:?} ; schema:name 'Ida Voss' ; schema:about ex:Ida ."
        ),
    ] {
        assert!(Graph::enriched(&graph).has(BIRTH), "{graph}");
    }
}

#[test]
fn offsets_are_repaired_or_counted_and_quotes_stay_exact() {
    let text = format!("😀😀 e\u{301}. {BORN}");
    let graph = Graph::new(&nif(&text, [(9, 17), (48, 54)]));
    assert_eq!(
        graph
            .run(Job::default())
            .notices
            .count(Notice::RepairedMention),
        2
    );
    let quotes = graph.rows(
        "SELECT (SUBSTR(?text, ?start + 1, ?end - ?start) = ?quote AS ?same) { ex:note nif:isString ?text .
         GRAPH rw:provenance { [] oa:hasSelector [ oa:start ?start ; oa:end ?end ], [ oa:exact ?quote ] } }",
    );
    assert!(graph.has(BIRTH) && quotes.into_iter().eq(["true"]));
    let summary = Graph::new(&nif(BORN, [(0, 8), (400, 406)])).run(Job::default());
    assert_eq!(
        (summary.notices.count(Notice::MisfitMention), summary.facts),
        (1, 0)
    );
}

#[test]
fn selections_narrow_what_is_read() {
    let graph = Graph::new(&format!(
        "ex:g {{ {NAMES} ex:note ex:body {BORN:?} }} ex:h {{ ex:other schema:text {BORN:?} }}"
    ));
    let only = |name: &str| vec![NamedNode::new(format!("http://example.org/{name}")).unwrap()];
    assert!(
        graph
            .run(Job {
                from_graphs: only("h"),
                ..Job::default()
            })
            .idle
            .unwrap()
            .contains("1 text and 0 names")
    );
    assert!(
        graph
            .run(Job {
                from_graphs: only("g"),
                ..Job::default()
            })
            .idle
            .unwrap()
            .contains("http://example.org/body")
    );
    graph.run(Job {
        documents: Some(prefixed("SELECT * { ?document ex:body ?text }")),
        ..Job::default()
    });
    assert!(graph.has(BIRTH));
    assert!(
        graph
            .rows("SELECT ?d { GRAPH rw:provenance { [] oa:hasSource ?d } }")
            .into_iter()
            .eq(["ex:note"])
    );
}

#[test]
fn asked_pairs_are_the_only_ones_written() {
    let ask = |row: &str| {
        let graph = Graph::new(crate::library::CORPUS);
        let pairs = prefixed(&format!(
            "SELECT * {{ VALUES (?head ?tail ?headDocument ?tailDocument) {{ ({row}) }} }}"
        ));
        (
            graph
                .run(Job {
                    pairs: Some(pairs),
                    ..Job::default()
                })
                .notices
                .count(Notice::PairWithoutPath),
            Vec::from_iter(graph.facts()),
        )
    };
    assert_eq!(
        ask("ex:Ingrid ex:Skarvik UNDEF UNDEF"),
        (0, vec!["ex:Ingrid wdt:P19 ex:Skarvik".into()])
    );
    assert_eq!(
        ask("ex:Ingrid ex:Norway ex:biography ex:gazetteer"),
        (0, vec!["ex:Ingrid wdt:P27 ex:Norway".into()])
    );
    assert_eq!(
        ask("ex:Ingrid ex:Norway ex:review ex:gazetteer"),
        (1, Vec::new())
    );
}

#[test]
fn other_languages_and_blank_entities_are_counted() {
    let summary = Graph::new(&format!(
        "{} ex:de schema:text 'Ida Voss malt.'@de . [] rdfs:label 'painter' .",
        born()
    ))
    .run(Job::default());
    assert_eq!(
        [
            summary.documents,
            summary.notices.count(Notice::ForeignText),
            summary.notices.count(Notice::BlankEntity)
        ],
        [1, 1, 1]
    );
}

#[test]
fn the_end_of_a_long_document_is_read_with_its_topic() {
    let text = format!(
        "Ida Voss is a painter. {} She was born in Bergen.",
        "Her early canvases show boats and empty rooms. Critics called the work quiet and severe. The studio had one window, which faced north. ".repeat(40)
    );
    assert!(
        Graph::enriched(&format!(
            "{NAMES} ex:note schema:about ex:Ida ; schema:text {text:?} ."
        ))
        .has(BIRTH)
    );
}
