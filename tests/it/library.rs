//! A store in memory, used through the plugin.

use oxigraph::io::RdfFormat;
use oxigraph::model::{NamedNode, Term};
use oxigraph::sparql::QueryResults;
use oxigraph::store::Store;
use relweave_plugin::terms::PREFIXES;
use relweave_plugin::{Job, Model, Relweave, Settings, Summary};
use std::collections::BTreeSet;

pub const CORPUS: &str = include_str!("../../examples/corpus.ttl");
pub const NAMES: &str = r#"ex:Ida rdfs:label "Ida Voss" . ex:Bergen rdfs:label "Bergen" ."#;
pub const BORN: &str = "Ida Voss is a painter. She was born in Bergen.";
pub const BIRTH: &str = "ex:Ida wdt:P19 ex:Bergen";

const OTHERS: [(&str, &str); 7] = [
    ("ex", "http://example.org/"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    (
        "nif",
        "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
    ),
    ("its", "http://www.w3.org/2005/11/its/rdf#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("dct", "http://purl.org/dc/terms/"),
];

/// Turtle or SPARQL, with the prefixes that the tests use.
pub fn prefixed(text: &str) -> String {
    PREFIXES
        .iter()
        .chain(&OTHERS)
        .map(|(name, iri)| format!("PREFIX {name}: <{iri}>\n"))
        .collect::<String>()
        + text
}

pub fn born() -> String {
    format!("{NAMES} ex:note schema:text {BORN:?} .")
}

pub fn named(name: &str) -> Job {
    Job {
        name: Some(NamedNode::new(format!("urn:{name}")).unwrap()),
        ..Job::default()
    }
}

fn short(term: &Term) -> String {
    match term {
        Term::Literal(literal) => literal.value().into(),
        Term::NamedNode(iri) => {
            let short = PREFIXES.iter().chain(&OTHERS).find_map(|(name, start)| {
                Some(format!("{name}:{}", iri.as_str().strip_prefix(start)?))
            });
            short.unwrap_or_else(|| iri.to_string())
        }
        Term::BlankNode(_) => "[]".into(),
    }
}

pub struct Graph(pub Relweave);

impl Graph {
    pub fn new(trig: &str) -> Self {
        Self::with_models(trig, &[])
    }

    /// The first model takes the built-in one's place.
    pub fn with_models(trig: &str, models: &[(&str, Model)]) -> Self {
        let store = Store::new().unwrap();
        store
            .load_from_slice(RdfFormat::TriG, &prefixed(trig))
            .unwrap();
        let models = models
            .iter()
            .map(|(name, model)| (name.to_string(), model.clone()));
        let settings = Settings {
            models: models.collect(),
            ..Settings::default()
        };
        Self(Relweave::with_settings(store, settings))
    }

    pub fn enriched(trig: &str) -> Self {
        let graph = Self::new(trig);
        graph.run(Job::default());
        graph
    }

    pub fn run(&self, job: Job) -> Summary {
        let summary = self.0.enrich(&job, &()).unwrap();
        self.check_provenance();
        summary
    }

    /// Also runs the jobs that it starts.
    pub fn update(&self, update: &str) {
        self.0.update(&prefixed(update)).unwrap();
        self.0.run_jobs().unwrap();
        self.check_provenance();
    }

    /// Each row's values, with spaces between.
    pub fn rows(&self, query: &str) -> BTreeSet<String> {
        let QueryResults::Solutions(rows) = self.0.query(&prefixed(query)).unwrap() else {
            panic!("not a SELECT")
        };
        rows.map(|row| {
            row.unwrap()
                .iter()
                .map(|(_, term)| short(term))
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
    }

    /// In `rw:facts` and in jobs' own graphs.
    pub fn facts(&self) -> BTreeSet<String> {
        self.rows(
            "SELECT ?s ?p ?o { { GRAPH rw:facts { ?s ?p ?o } } UNION
                { GRAPH rw:provenance { ?graph a rw:OutputGraph } LATERAL { GRAPH ?graph { ?s ?p ?o } } } }",
        )
    }

    pub fn candidates(&self) -> BTreeSet<String> {
        self.rows("SELECT ?s ?p ?o { GRAPH rw:candidates { ?s ?p ?o } }")
    }

    pub fn has(&self, fact: &str) -> bool {
        self.facts().contains(fact)
    }

    pub fn verdict(&self, fact: &str, verdict: &str) {
        let [subject, predicate, object] = fact.split(' ').collect::<Vec<_>>()[..] else {
            panic!("not a triple")
        };
        let triple =
            format!("rdf:subject {subject} ; rdf:predicate {predicate} ; rdf:object {object}");
        self.update(&format!(
            "INSERT DATA {{ GRAPH rw:review {{ [] {triple} ; rw:verdict rw:{verdict} }} }}"
        ));
    }

    /// What must hold in any store, at any moment.
    #[track_caller]
    pub fn check_provenance(&self) {
        let supported = "SELECT ?s ?p ?o { GRAPH rw:provenance { ?x rw:supports [ rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ] } }";
        assert_eq!(self.facts(), self.rows(supported));
        let proposed = self.rows(&supported.replace("rw:supports", "rw:proposes"));
        assert_eq!(self.candidates(), &proposed - &self.facts());
        for fault in [
            "?x rw:supports|rw:proposes ?y FILTER NOT EXISTS { { ?x rw:reading ?z } UNION { ?x rw:derivation ?z } UNION { ?x prov:wasGeneratedBy rw:review } }",
            "?x rw:statement ?y FILTER NOT EXISTS { ?x rw:evidence ?z } FILTER NOT EXISTS { ?x a rw:Given }",
            "?x ?p ?y FILTER(?p != rw:format && ?y != rw:OutputGraph) FILTER NOT EXISTS { ?z ?q ?x } FILTER NOT EXISTS { ?x rw:supports|rw:proposes ?z }",
            "?y ?p ?x FILTER(REGEX(STR(?x), '^urn:relweave:[a-z]+:') && ?p NOT IN (rw:job, rw:document, oa:hasSource)) FILTER NOT EXISTS { ?x ?q ?z }",
        ] {
            assert_eq!(
                self.rows(&format!(
                    "SELECT ?x {{ GRAPH rw:provenance {{ {fault} }} }}"
                )),
                BTreeSet::new(),
                "{fault}"
            );
        }
    }
}
