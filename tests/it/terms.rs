//! The user's own terms: vocabularies, mappings, domains and ranges.

use crate::library::{BIRTH, Graph, NAMES, born};
use relweave_plugin::{Job, Vocabulary};

#[test]
fn vocabularies_are_written_and_all_are_read() {
    for (vocabulary, property) in [
        (Vocabulary::Schema, "schema:birthPlace"),
        (Vocabulary::Dbpedia, "dbo:birthPlace"),
    ] {
        let graph = Graph::new(&format!(
            "{} ex:Ida <http://schema.org/birthPlace> ex:Bergen .",
            born()
        ));
        assert_eq!(
            graph
                .run(Job {
                    vocabulary,
                    ..Job::default()
                })
                .known,
            1
        );
        assert!(graph.has(&format!("ex:Ida {property} ex:Bergen")) && !graph.has(BIRTH));
        assert!(
            !graph
                .rows(include_str!("../../queries/new-facts.rq"))
                .iter()
                .any(|row| row.contains("birthPlace"))
        );
    }
}

#[test]
fn stated_mappings() {
    let mappings =
        "ex:bornIn owl:equivalentProperty wdt:P19 . ex:cradleOf owl:inverseOf ex:bornIn .
        wdt:P19 rdfs:subPropertyOf ex:near . ex:bornAtHomeIn rdfs:subPropertyOf wdt:P19 .";
    let graph = Graph::enriched(&format!("{} {mappings}", born()));
    assert!(
        [
            "ex:Ida ex:bornIn ex:Bergen",
            "ex:Bergen ex:cradleOf ex:Ida",
            "ex:Ida ex:near ex:Bergen"
        ]
        .iter()
        .all(|fact| graph.has(fact))
    );
    assert!(!graph.has("ex:Ida ex:bornAtHomeIn ex:Bergen"));
    for (given, known) in [
        ("ex:Ida ex:bornAtHomeIn ex:Bergen", true),
        ("ex:Bergen ex:cradleOf ex:Ida", true),
        ("ex:Ida ex:near ex:Bergen", false),
    ] {
        assert_eq!(
            Graph::new(&format!("{} {mappings} {given} .", born()))
                .run(Job::default())
                .known
                > 0,
            known,
            "{given}"
        );
    }
}

#[test]
fn domains_and_ranges_rule_out_typed_entities_only() {
    let schema = "ex:bornIn owl:equivalentProperty wdt:P19 ; rdfs:range ex:Place . ex:Town rdfs:subClassOf ex:Place . ex:Place rdfs:subClassOf ex:Object .";
    for (class, allowed) in [
        ("ex:Town", true),
        ("owl:Thing", true),
        ("ex:Object", true),
        ("dbo:Place", true),
        ("ex:Ship", false),
    ] {
        assert_eq!(
            Graph::enriched(&format!("{} {schema} ex:Bergen a {class} .", born())).has(BIRTH),
            allowed,
            "{class}"
        );
    }
}

#[test]
fn a_functional_property_gets_one_value_and_conflicts_are_listed() {
    let two = format!(
        "{} ex:Oslo rdfs:label 'Oslo' . ex:other schema:text 'Ida Voss is a painter. She was born in Oslo.' .",
        born()
    );
    let births = |graph: Graph| {
        graph
            .facts()
            .iter()
            .filter(|fact| fact.contains("wdt:P19"))
            .count()
    };
    assert_eq!(births(Graph::enriched(&two)), 2);
    assert_eq!(
        births(Graph::enriched(&format!(
            "{two} ex:bornIn a owl:FunctionalProperty ; owl:equivalentProperty wdt:P19 ."
        ))),
        1
    );
    let graph = Graph::enriched(&format!(
        "{NAMES} ex:note schema:text 'Ida Voss (born 3 May 1950) is a painter. She was born in Bergen.' .
         ex:Ida schema:birthPlace ex:Oslo ; schema:birthDate '1950'^^xsd:gYear ."
    ));
    let conflicts = Vec::from_iter(graph.rows(include_str!("../../queries/conflicts.rq")));
    assert!(
        conflicts.len() == 1
            && conflicts[0].starts_with(BIRTH)
            && conflicts[0].ends_with("ex:Oslo"),
        "{conflicts:?}"
    );
    assert!(
        graph
            .rows("SELECT (DATATYPE(?o) AS ?type) { GRAPH rw:facts { ex:Ida wdt:P569 ?o } }")
            .into_iter()
            .eq(["xsd:date"])
    );
}

#[test]
fn completing_derives_from_the_graph_alone_until_a_premise_goes() {
    let graph = Graph::enriched("ex:Harbour wdt:P131 ex:Bergen . ex:Bergen wdt:P17 ex:Norway .");
    assert!(graph.facts().is_empty());
    graph.run(Job {
        complete: true,
        name: Some(oxigraph::model::NamedNode::new("urn:complete").unwrap()),
        ..Job::default()
    });
    assert!(
        graph.has("ex:Harbour wdt:P17 ex:Norway") && !graph.has("ex:Harbour wdt:P17 ex:Bergen")
    );
    graph.update("DELETE DATA { ex:Bergen wdt:P17 ex:Norway }");
    graph.run(Job::default());
    assert!(!graph.has("ex:Harbour wdt:P17 ex:Norway"));
}
