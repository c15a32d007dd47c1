//! Which properties a job writes, and what `relweave relations` says about them.

use crate::library::{BIRTH, Graph, born, prefixed};
use crate::program::Folder;
use crate::variant::Variant;
use oxigraph::model::NamedNode;
use relweave_engine::model::Manifest;
use relweave_plugin::terms::{rw, wdt};
use relweave_plugin::{Job, Model, Notice, Obstacle, Summary, Understood, Vocabulary};
use std::path::Path;

/// The built-in model, with another IRI for the place of birth, and perhaps writing it on request only.
fn with_birthplace(iri: &str, on_request: bool) -> Model {
    let mut variant = Variant::sure_from(None);
    for relation in &mut variant.manifest.relations {
        if relation.iri == wdt::BIRTH_PLACE.as_str() {
            (relation.iri, relation.on_request) = (iri.into(), on_request);
        }
    }
    variant.model()
}

fn understood(graph: &Graph, property: &str) -> Vec<Understood> {
    let mut listed = graph.0.relations(&Job::default()).unwrap();
    listed.retain(|line| line.property.as_str() == property);
    listed.into_iter().map(|line| line.understood).collect()
}

#[test]
fn a_relation_on_request_is_written_only_when_it_is_asked_for() {
    let birthplace = wdt::BIRTH_PLACE.as_str();
    let graph = Graph::with_models(&born(), &[("shy", with_birthplace(birthplace, true))]);
    graph.run(Job::default());
    assert!(!graph.has(BIRTH) && !graph.candidates().contains(BIRTH));
    assert_eq!(understood(&graph, birthplace), [Understood::OnRequest]);
    let asked = |relation: &str| {
        graph.rows(&format!(
            "SELECT * {{ SERVICE rw:extract {{ [] rw:head ex:Ida ; rw:tail ?town ; rw:relation {relation} }} }}"
        ))
    };
    assert!(asked("wdt:P19").contains("ex:Bergen"));
    assert!(!asked("?relation").iter().any(|row| row.contains("P19")));

    let listed = Job {
        properties: vec![wdt::BIRTH_PLACE.into()],
        ..Job::default()
    };
    assert_eq!(graph.0.dry_run(&listed, &()).unwrap().added.len(), 1);

    let mapping = "DATA { ex:bornIn owl:equivalentProperty wdt:P19 }";
    graph.update(&format!("INSERT {mapping}"));
    graph.run(Job::default());
    assert!(graph.has(BIRTH) && graph.has("ex:Ida ex:bornIn ex:Bergen"));
    graph.update(&format!("DELETE {mapping}"));
    assert_eq!(graph.run(Job::default()).withdrawn.len(), 2);
}

#[test]
fn a_relation_in_relweaves_namespace_is_a_fact_like_any_other() {
    let model = with_birthplace("urn:relweave:birthplace", false);
    let graph = Graph::with_models(&born(), &[("own", model)]);
    let fact = "ex:Ida rw:birthplace ex:Bergen";
    graph.run(Job::default());
    let new_facts = graph.rows(include_str!("../../queries/new-facts.rq"));
    assert!(graph.has(fact) && new_facts.iter().any(|row| row.contains("rw:birthplace")));
    graph.verdict(fact, "Rejected");
    assert!(!graph.has(fact) && !graph.run(Job::default()).has_changes());
    graph.update("CLEAR GRAPH rw:review ; INSERT DATA { ex:Ida rw:birthplace ex:Bergen }");
    assert_eq!(graph.run(Job::default()).known, 1);
}

#[test]
fn no_built_in_relation_is_a_term_of_the_vocabulary() {
    let vocabulary = include_str!("../../docs/vocabulary.ttl");
    for relation in Manifest::built_in().unwrap().relations {
        if let Some(name) = relation.iri.strip_prefix(rw::NAMESPACE.as_str()) {
            assert!(!vocabulary.contains(&format!("\nrw:{name} ")), "{name}");
        }
    }
}

#[test]
fn a_model_takes_over_the_facts_that_an_earlier_one_wrote_in_a_narrower_property() {
    let earlier = with_birthplace("https://schema.org/musicBy", false);
    let graph = Graph::with_models(&born(), &[("earlier", earlier)]);
    let job = |model: &str| Job {
        model: Some(model.into()),
        vocabulary: Vocabulary::Schema,
        ..Job::default()
    };
    let first = graph.run(job("earlier")).job;
    assert!(graph.has("ex:Ida schema:musicBy ex:Bergen"));
    assert_eq!(graph.run(job("default")).job, first);
    assert!(!graph.has("ex:Ida schema:musicBy ex:Bergen"));
}

#[test]
fn a_model_that_cannot_read_descriptions_says_so_and_goes_on() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1/model");
    let trig = born() + "ex:grewUpIn a rw:Relation ; rdfs:label 'grew up in' .";
    let graph = Graph::with_models(&trig, &[("old", Model::open(&folder).unwrap())]);
    let Summary { pairs, notices, .. } = graph.run(Job::default());
    assert!(pairs > 0);
    assert_eq!(notices.count(Notice::UnreadDescription), 1, "{notices}");
    assert_eq!(
        understood(&graph, "http://example.org/grewUpIn"),
        [Understood::NotWritten(Obstacle::ModelReadsNoDescriptions)]
    );
}

#[test]
fn a_model_uses_its_own_column_for_a_marked_property() {
    let iri = "http://example.org/bornIn";
    let trig = born() + "ex:bornIn a rw:Relation ; rdfs:label 'is the enemy of' .";
    let graph = Graph::with_models(&trig, &[("trained", with_birthplace(iri, true))]);
    let only = Job {
        properties: vec![NamedNode::new_unchecked(iri)],
        ..Job::default()
    };
    for job in [Job::default(), only] {
        let summary = graph.run(job);
        assert_eq!(summary.notices.to_string(), "");
        assert!(graph.has("ex:Ida ex:bornIn ex:Bergen"));
    }
    assert_eq!(understood(&graph, iri), [Understood::BuiltIn]);
}

#[test]
fn enrich_points_to_the_list_which_says_why_a_property_is_not_written() {
    let ontology = "ex:mascotOf owl:inverseOf wdt:P822 . ex:cradleOf owl:inverseOf wdt:P19 ; rdfs:label 'cradle\\u001b of' .";
    let folder = Folder::loaded(&prefixed(&(born() + ontology)));
    let log = folder.command(&["enrich", "-l", "db"]).output().unwrap();
    let log = String::from_utf8(log.stderr).unwrap();
    assert!(
        log.contains("`relweave relations` says why): 1, such as <http://example.org/mascotOf>"),
        "{log}"
    );

    let list = folder.ok(&["relations", "-l", "db"]);
    let wdt = wdt::NAMESPACE.as_str();
    for line in [
        format!("<{wdt}P19>\tplace of birth\tbuilt in\n"),
        format!("<http://example.org/cradleOf>\tcradle  of\tmapped to the inverse of <{wdt}P19>\n"),
        format!(
            "<http://example.org/mascotOf>\t\tnot written: it is mapped to <{wdt}P822>, which the model lacks"
        ),
    ] {
        assert!(list.contains(&line), "{line}\n{list}");
    }
    let in_schema = folder.ok(&["relations", "-l", "db", "--vocabulary", "schema"]);
    assert!(in_schema.contains("<https://schema.org/birthPlace>\tplace of birth\tbuilt in\n"));
    let server = folder.serve(&[]);
    assert_eq!(folder.ok(&["relations", "--endpoint", &server.url]), list);
}
