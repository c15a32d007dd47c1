//! The user's own terms: vocabularies, mappings, domains and ranges.

use crate::library::{BIRTH, Graph, NAMES, born};
use relweave_plugin::{Job, Notice, Vocabulary};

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

/// What published ontologies say, in a few lines.
const PUBLIC_ONTOLOGY: &str = "
PREFIX dul: <http://www.ontologydesignpatterns.org/ont/dul/DUL.owl#>
dbo: a owl:Ontology ; dct:abstract 'Ida Voss was born in Oslo.' .
dbo:birthPlace rdfs:subPropertyOf dul:hasLocation ; rdfs:domain dbo:Animal ; rdfs:range dbo:Place ;
  owl:equivalentProperty <http://www.wikidata.org/entity/P19>, schema:birthPlace .
dbo:sourceCountry owl:equivalentProperty dul:hasLocation ; rdfs:domain dbo:Stream .
dbo:birthDate a owl:DatatypeProperty, owl:FunctionalProperty ; rdfs:range xsd:date .
dbo:hometown rdfs:subPropertyOf dbo:birthPlace .
dbo:Person rdfs:subClassOf dbo:Animal ; rdfs:label 'person' .
<http://dbpedia.org/datatype/day> a rdfs:Datatype ; rdfs:label 'Bergen' .
schema:Book schema:isPartOf <https://bib.schema.org> .";

#[test]
fn a_public_ontology_changes_no_fact_and_the_users_terms_still_count() {
    let own = format!(
        "{} ex:Ida a ex:Painter ; dbo:hometown ex:Bergen . ex:Oslo rdfs:label 'Oslo' ; a ex:Ship .
         ex:Jon rdfs:label 'Jon Moe' . ex:year schema:text 'Jon Moe was born in 1950.' .
         ex:ship schema:text 'Jon Moe was born in Oslo.' .
         ex:bornIn owl:equivalentProperty dbo:birthPlace ; rdfs:range ex:Town .
         dbo:birthPlace rdfs:subPropertyOf ex:near .",
        born()
    );
    for vocabulary in [Vocabulary::Wikidata, Vocabulary::Dbpedia] {
        let job = Job {
            vocabulary,
            complete: true,
            ..Job::default()
        };
        let (without, with) = (
            Graph::new(&own),
            Graph::new(&format!("{own} {PUBLIC_ONTOLOGY}")),
        );
        let (before, after) = (without.run(job.clone()), with.run(job));
        assert_eq!(with.facts(), without.facts());
        assert_eq!(
            (after.documents, after.mentions, after.known),
            (before.documents, before.mentions, before.known)
        );
        assert!(with.has("ex:Ida ex:bornIn ex:Bergen") && with.has("ex:Ida ex:near ex:Bergen"));
        assert!(!with.has("ex:Jon ex:bornIn ex:Oslo"));
        assert!(with.facts().iter().any(|fact| fact.ends_with(" 1950")));
        assert_eq!(before.notices.count(Notice::PublicStatement), 0);
        assert_eq!(after.notices.count(Notice::PublicStatement), 10);
    }
}

#[test]
fn a_date_is_new_or_in_conflict_only_at_the_precision_that_it_has() {
    for (said, given, is_new, conflicts) in [
        ("in 1891", "'1891-03-12'^^xsd:date", false, false),
        (
            "in 1891",
            "'1891-01-01T00:00:00Z'^^xsd:dateTime",
            false,
            false,
        ),
        ("in 1891", "'1892-03-12'^^xsd:date", true, true),
        ("on 12 March 1891", "'1891'^^xsd:gYear", true, false),
        (
            "on 12 March 1891",
            "'1891-01-01T00:00:00Z'^^xsd:dateTime",
            true,
            false,
        ),
        ("on 12 March 1891", "'1891-01-01'^^xsd:date", true, true),
    ] {
        let graph = Graph::enriched(&format!(
            "{NAMES} ex:note schema:text 'Ida Voss was born {said}.' . ex:Ida schema:birthDate {given} ."
        ));
        let lists = |query| graph.rows(query).iter().any(|row| row.contains("wdt:P569"));
        assert!(lists(include_str!("../../queries/facts.rq")), "{said}");
        assert_eq!(
            lists(include_str!("../../queries/new-facts.rq")),
            is_new,
            "{said} {given}"
        );
        assert_eq!(
            lists(include_str!("../../queries/conflicts.rq")),
            conflicts,
            "{said} {given}"
        );
    }
}

#[test]
fn a_year_stops_being_new_as_soon_as_the_graph_has_its_day() {
    let graph = Graph::enriched(&format!(
        "{NAMES} ex:note schema:text 'Ida Voss was born in 1891.' ."
    ));
    let is_new = || {
        let rows = graph.rows(include_str!("../../queries/new-facts.rq"));
        rows.iter().any(|row| row.contains("wdt:P569"))
    };
    assert!(is_new());
    graph.update("INSERT DATA { GRAPH ex:g { ex:Ida wdt:P569 '1891-03-12'^^xsd:date } }");
    assert!(!is_new());
    assert_eq!(graph.run(Job::default()).known, 1);
}

#[test]
fn facts_follow_a_redirect() {
    assert!(Graph::enriched(&format!("{} ex:Dead owl:sameAs ex:Ida .", born())).has(BIRTH));
}
