//! After any edits, runs and verdicts, a last run of each job leaves what one run on the final graph does.
//! And at no step can a removed text be found.

use crate::library::{CORPUS, Graph, named, prefixed};
use crate::variant::Variant;
use oxigraph::model::{GraphName, NamedNode, NamedNodeRef, Quad, Term};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use relweave_plugin::limits::DOCUMENT_BYTES;
use relweave_plugin::terms::{OWN_GRAPHS, rw, wdt};
use relweave_plugin::{Error, Job, Model, Vocabulary};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// An edit adds one of these, or takes it away if it is there.
const PARTS: [&str; 17] = [
    "ex:nativeOf a rw:Relation",
    "ex:nativeOf rdfs:comment 'the subject comes from the object'",
    "ex:nativeOf owl:equivalentProperty wdt:P19",
    "ex:Ingrid ex:nativeOf ex:Bergen",
    "GRAPH rw:review { ex:wrong rdf:subject ex:Ingrid ; rdf:predicate ex:nativeOf ; rdf:object ex:Norway ; rw:verdict rw:Rejected }",
    "GRAPH rw:review { ex:right rdf:subject ex:Ingrid ; rdf:predicate ex:nativeOf ; rdf:object ex:Skarvik ; rw:verdict rw:Accepted }",
    "ex:Skarvik rdfs:label 'Skarvik'",
    "ex:Tomas rdfs:label 'Tomas Brekke'",
    "ex:Other rdfs:label 'Bergen'",
    "ex:Bergen wdt:P17 ex:Norway",
    "ex:Nordland wdt:P131 ex:Norway",
    "ex:Alias owl:sameAs ex:Ingrid",
    "ex:bornIn owl:equivalentProperty wdt:P19",
    "ex:biography schema:about ex:Ingrid",
    "ex:letter schema:text 'Tomas Brekke was born in Bergen.'",
    "GRAPH rw:review { ex:no rdf:subject ex:Skarvik ; rdf:predicate dbo:country ; rdf:object ex:Norway ; rw:verdict rw:Rejected }",
    "GRAPH rw:review { ex:yes rdf:subject ex:Ingrid ; rdf:predicate wdt:P19 ; rdf:object ex:Skarvik ; rw:verdict rw:Accepted }",
];
/// Where a text may be, with `$` in its place.
const PLACES: [&str; 7] = [
    "ex:biography schema:text $",
    "ex:gazetteer schema:text $",
    "ex:profile schema:text $",
    "GRAPH ex:private { ex:diary schema:text $ }",
    "GRAPH ex:archive { ex:record schema:text $ }",
    "ex:memo ex:body $",
    "GRAPH ex:private { ex:page ex:words $ }",
];
/// Each time that one is written, it gets a mark of its own in place of `#`. The mark is a number of
/// spaces, so that it changes no fact.
const TEXTS: [Option<&str>; 3] = [
    None,
    Some("Skarvik is a town in#Norway. Ingrid Halvorsen died there in#2020."),
    Some("Ingrid Halvorsen was born in#Bergen."),
];
const ARCHIVE_NAMES: &str = "GRAPH ex:archive { ex:Ingrid rdfs:label 'Ingrid Halvorsen' .
    ex:Bergen rdfs:label 'Bergen' . ex:Skarvik skos:altLabel 'Skarvik' . ex:Norway rdfs:label 'Norway' }";
const GRAPH_UPDATES: [&str; 4] = [
    "DROP SILENT GRAPH ex:private",
    "CLEAR SILENT GRAPH ex:private",
    "MOVE SILENT ex:private TO ex:attic",
    "DROP SILENT GRAPH ex:attic",
];
const JOBS: usize = 8;
/// The graphs that two of the jobs write to.
const OUTPUTS: [&str; 2] = ["http://example.org/births", "http://example.org/notes"];

/// One that writes candidates, and one with other ordinary words.
static MODELS: LazyLock<[(&str, Model); 2]> = LazyLock::new(|| {
    let mut wordy = Variant::sure_from(None);
    wordy.words += "\nskarvik\n";
    let careful = Variant::sure_from(Some(0.8));
    [("careful", careful.model()), ("wordy", wordy.model())]
});

#[derive(Clone, Debug)]
enum Step {
    Toggle(usize),
    Rewrite(usize, usize),
    /// Puts a text that is over the limit in a place.
    Overfill(usize),
    UpdateGraph(usize),
    Run(usize),
}

fn jobs() -> [Job; JOBS] {
    let computing = |name, pattern: &str| Job {
        documents: Some(prefixed(&format!(
            "SELECT ?document (CONCAT('A note. ', ?body) AS ?text) {{ {pattern} }}"
        ))),
        ..named(name)
    };
    [
        Job {
            complete: true,
            ..named("all")
        },
        Job {
            documents: Some(prefixed(
                "SELECT * { VALUES ?document { ex:biography ex:gazetteer } }",
            )),
            vocabulary: Vocabulary::Schema,
            ..named("some")
        },
        Job {
            pairs: Some(prefixed(
                "SELECT * { VALUES ?head { ex:Ingrid ex:Tomas } VALUES ?tail { ex:Norway ex:Bergen } }",
            )),
            min_confidence: Some(0.1),
            ..named("pairs")
        },
        Job {
            properties: [wdt::BIRTH_PLACE.as_str(), "http://example.org/bornIn"]
                .map(NamedNode::new_unchecked)
                .into(),
            to_graph: Some(NamedNode::new_unchecked(OUTPUTS[0])),
            ..named("births")
        },
        Job {
            to_graph: Some(NamedNode::new_unchecked(OUTPUTS[1])),
            min_confidence: Some(0.1),
            ..computing("notes", "?document ex:body ?body")
        },
        computing("own", "?document ex:body ?body"),
        computing("joined", "?document ex:page/ex:words ?body"),
        Job {
            from_graphs: vec![NamedNode::new("http://example.org/archive").unwrap()],
            model: Some("wordy".into()),
            ..named("archive")
        },
    ]
}

fn rewrite(place: usize, text: Option<String>) -> String {
    let new = text.map(|text| PLACES[place].replace('$', &format!("'{text}'")));
    let old = PLACES[place].replace('$', "?text");
    format!(
        "DELETE WHERE {{ {old} }} ; INSERT DATA {{ {} }}",
        new.unwrap_or_default()
    )
}

fn take(graph: &Graph, step: &Step, number: usize) {
    let marked = |text: &str| text.replace('#', &" ".repeat(number + 2));
    match *step {
        Step::Toggle(part) => {
            let verb = if graph
                .rows(&format!("SELECT * {{ {} }}", PARTS[part]))
                .is_empty()
            {
                "INSERT"
            } else {
                "DELETE"
            };
            graph.update(&format!("{verb} DATA {{ {} }}", PARTS[part]));
        }
        Step::Rewrite(place, text) => graph.update(&rewrite(place, TEXTS[text].map(marked))),
        Step::Overfill(place) => {
            let text = marked(TEXTS[2].unwrap()) + &"x".repeat(DOCUMENT_BYTES);
            let result = graph.0.update(&prefixed(&rewrite(place, Some(text))));
            assert!(
                matches!(result, Ok(()) | Err(Error::TooLarge(_))),
                "{result:?}"
            );
        }
        Step::UpdateGraph(update) => graph.update(GRAPH_UPDATES[update]),
        Step::Run(job) => _ = graph.run(jobs()[job].clone()),
    }
}

fn marks(text: &str) -> impl Iterator<Item = usize> {
    let rests = text.split(" in ").skip(1);
    let spaces = rests.map(|rest| rest.len() - rest.trim_start_matches(' ').len());
    spaces.filter(|&spaces| spaces > 0)
}

/// The marks in the user's graphs, and those that relweave's graphs or `rw:extract` show.
fn held_and_shown(graph: &Graph) -> (BTreeSet<usize>, BTreeSet<usize>) {
    let (mut held, mut shown) = (BTreeSet::new(), BTreeSet::new());
    for quad in graph.0.store().iter().map(Result::unwrap) {
        if let Term::Literal(text) = &quad.object {
            let is_own = OWN_GRAPHS.map(GraphName::from).contains(&quad.graph_name);
            if is_own { &mut shown } else { &mut held }.extend(marks(text.value()));
        }
    }
    let paths = "SELECT ?quote { VALUES ?tail { ex:Bergen ex:Norway }
        SERVICE rw:extract { [] rw:head ex:Ingrid ; rw:tail ?tail ; rw:path ?path ; rw:quote ?quote } }";
    shown.extend(graph.rows(paths).iter().flat_map(|quote| marks(quote)));
    (held, shown)
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 40, ..Config::default() })]
    #[test]
    fn history_leaves_no_trace(
        steps in prop::collection::vec(prop_oneof![
            16 => (0..PARTS.len()).prop_map(Step::Toggle),
            10 => (0..PLACES.len(), 0..TEXTS.len()).prop_map(|(place, text)| Step::Rewrite(place, text)),
            1 => (0..PLACES.len()).prop_map(Step::Overfill),
            3 => (0..GRAPH_UPDATES.len()).prop_map(Step::UpdateGraph),
            10 => (0..JOBS).prop_map(Step::Run),
        ], 4..20),
        order in Just(Vec::from_iter(0..JOBS)).prop_shuffle(),
    ) {
        let start = format!("{CORPUS} {ARCHIVE_NAMES} ex:book ex:page ex:page . ex:memo a ex:Memo .
            ex:nativeOf a rw:Relation ; rdfs:label 'was born in' .");
        let (lived, fresh) = (Graph::with_models(&start, &*MODELS), Graph::with_models("", &*MODELS));
        let opening = (3..PLACES.len()).map(|place| Step::Rewrite(place, 2)).chain((0..JOBS).map(Step::Run));
        let opened = opening.clone().count();
        for (number, step) in opening.chain(steps).chain(order.into_iter().map(Step::Run)).enumerate() {
            if number == opened {
                let quotes = lived.rows("SELECT ?quote { GRAPH rw:provenance { [] oa:exact ?quote } }");
                prop_assert_eq!(quotes.iter().flat_map(|quote| marks(quote)).count(), 4, "each opening text must be quoted");
                prop_assert!(!lived.rows("SELECT * { GRAPH rw:provenance { ?reading rw:described true } }").is_empty(), "the described relation must have facts");
            }
            take(&lived, &step, number);
            let (held, shown) = held_and_shown(&lived);
            prop_assert!(shown.is_subset(&held), "after {:?}", step);
        }
        let outputs = OUTPUTS.map(NamedNodeRef::new_unchecked);
        let is_written = |quad: &Quad| {
            let mut written = [rw::FACTS, rw::CANDIDATES, rw::PROVENANCE, rw::JOBS].into_iter().chain(outputs);
            written.any(|graph| quad.graph_name.as_ref() == graph.into())
        };
        fresh.0.store().extend(lived.0.store().iter().map(Result::unwrap).filter(|quad| !is_written(quad))).unwrap();
        jobs().into_iter().for_each(|job| _ = fresh.run(job));
        for graph in [rw::FACTS, rw::CANDIDATES, rw::PROVENANCE].into_iter().chain(outputs) {
            let triples = format!("SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }}");
            prop_assert_eq!(lived.rows(&triples), fresh.rows(&triples), "in {}", graph);
        }
    }
}
