//! A divided job, with its frames moved in this process. `cluster/test_enrich.py` runs it on Spark.

mod world;

use crate::library::{CORPUS, Graph, born, prefixed};
use crate::variant::Variant;
use anyhow::Result;
use oxigraph::model::{NamedNode, Quad};
use relweave_cluster::{Frame, Step, Tally, Task, frames};
use relweave_plugin::terms::{rw, wdt};
use relweave_plugin::{Device, Job, Model, Vocabulary};
use std::collections::HashMap;
use world::{hub, world};

struct Divided {
    /// In order.
    lines: Vec<String>,
    /// For each step, the bytes that each part was sent.
    loads: Vec<Vec<usize>>,
    summary: String,
}

fn divided(quads: &[Quad], job: &Job, parts: usize, split_above: usize) -> Result<Divided> {
    divided_with(&Model::built_in().unwrap(), quads, job, parts, split_above)
}

fn divided_with(
    model: &Model,
    quads: &[Quad],
    job: &Job,
    parts: usize,
    split_above: usize,
) -> Result<Divided> {
    let model = || Ok(model.clone());
    let task = |part| Task {
        job,
        model: &model,
        device: Device::Cpu,
        part,
        parts,
        split_above,
    };
    let mut tallies = Vec::new();
    let mut for_parts = |output: Vec<u8>| {
        let frames = frames(&output[..]).map(Result::unwrap);
        let (for_driver, others): (Vec<_>, Vec<_>) =
            frames.partition(|frame| frame.address == Frame::DRIVER);
        for frame in for_driver {
            frame.write(&mut tallies).unwrap();
        }
        others
    };
    task(0).check()?;
    let mut output = Vec::new();
    for some in quads.chunks(100) {
        task(0).scatter(some.to_vec(), &mut output)?;
    }
    let mut written = HashMap::from([(Step::INPUT.to_string(), for_parts(output))]);
    for step in Step::after_input() {
        let mut output = Vec::new();
        for part in 0..parts {
            let mut input = Vec::new();
            let frames = step
                .reads()
                .flat_map(|earlier| &written[&earlier.to_string()]);
            for frame in frames.filter(|frame| frame.address as usize == part) {
                frame.write(&mut input).unwrap();
            }
            task(part).run(step, &input[..], &mut output)?;
        }
        written.insert(step.to_string(), for_parts(output));
    }
    let load = |step: Step, part| {
        let frames = written[&step.to_string()]
            .iter()
            .filter(|frame| frame.address as usize == part);
        frames.map(|frame| frame.bytes.len()).sum()
    };
    let result = &written[&Step::after_input().last().unwrap().to_string()];
    let mut lines = Vec::from_iter(result.iter().flat_map(|frame| {
        str::from_utf8(&frame.bytes)
            .unwrap()
            .lines()
            .map(String::from)
    }));
    lines.sort();
    let loads = Step::after_input().map(|step| (0..parts).map(|part| load(step, part)).collect());
    Ok(Divided {
        lines,
        loads: loads.collect(),
        summary: Tally::read(&tallies[..])?.to_string(),
    })
}

fn quads(graph: &Graph) -> Vec<Quad> {
    graph.0.store().iter().map(Result::unwrap).collect()
}

/// Returns the lines.
#[track_caller]
fn agrees(trig: &str, job: Job, divisions: &[(usize, usize)]) -> String {
    agrees_with(&Model::built_in().unwrap(), trig, job, divisions)
}

#[track_caller]
fn agrees_with(model: &Model, trig: &str, job: Job, divisions: &[(usize, usize)]) -> String {
    let graph = Graph::with_models(trig, &[("model", model.clone())]);
    let input = quads(&graph);
    graph.run(job.clone());
    let own = [rw::FACTS, job.facts_graph(), rw::CANDIDATES, rw::PROVENANCE].map(Into::into);
    let written = quads(&graph)
        .into_iter()
        .filter(|quad| own.contains(&quad.graph_name));
    let mut whole = Vec::from_iter(written.map(|quad| format!("{quad} .")));
    whole.sort();
    for &(parts, split_above) in divisions {
        let lines = divided_with(model, &input, &job, parts, split_above)
            .unwrap()
            .lines;
        let only = |own: &[String], other: &[String]| {
            let only = own.iter().filter(|line| other.binary_search(line).is_err());
            Vec::from_iter(only.take(12).cloned()).join("\n")
        };
        assert!(
            lines == whole,
            "{parts} parts, split above {split_above}\nlost:\n{}\nnew:\n{}",
            only(&whole, &lines),
            only(&lines, &whole)
        );
    }
    whole.join("\n")
}

fn has_all(lines: &str, terms: &[&str]) {
    for term in terms {
        assert!(lines.contains(term), "the case should have {term}");
    }
}

#[test]
fn parts_write_the_same_candidates() {
    let accepted = "GRAPH rw:review { [] rdf:subject ex:Ingrid ; rdf:predicate wdt:P19 ; rdf:object ex:Skarvik ; rw:verdict rw:Accepted }";
    let trig = format!("{CORPUS} {accepted}");
    for sure in [0.97, 1.0] {
        let model = Variant::sure_from(Some(sure)).model();
        let lines = agrees_with(&model, &trig, Job::default(), &[(3, 1000)]);
        has_all(&lines, &["relweave:candidates>", "relweave:facts>"]);
    }
}

#[test]
fn parts_write_the_same_chosen_properties_to_the_job_s_graph() {
    let accepted = |object| {
        format!(
            "[] rdf:subject ex:Ingrid ; rdf:predicate wdt:P19 ; rdf:object {object} ; rw:verdict rw:Accepted ."
        )
    };
    let trig = format!(
        "{CORPUS} rw:review {{ {} {} }}",
        accepted("ex:Skarvik"),
        accepted("ex:Nowhere")
    );
    let job = Job {
        properties: vec![wdt::BIRTH_PLACE.into(), wdt::INCEPTION.into()],
        to_graph: Some(NamedNode::new("urn:out").unwrap()),
        ..Job::default()
    };
    let model = Variant::sure_from(Some(1.0)).model();
    let lines = agrees_with(&model, &trig, job.clone(), &[(3, 1000)]);
    has_all(
        &lines,
        &[
            "Skarvik> <urn:out> .",
            "Nowhere> <urn:relweave:facts> .",
            "relweave:candidates>",
        ],
    );
    let mine = quads(&Graph::new("<urn:out> { ex:a ex:b ex:c }"));
    let refusal = divided(&mine, &job, 2, 1000).err().unwrap();
    assert!(refusal.to_string().contains("triples of your own"));
}

#[test]
fn parts_skip_the_output_graphs_of_the_input() {
    let old = "<urn:old> {
          ex:Ida wdt:P19 ex:Bergen . ex:Other rdfs:label 'Ida Voss' . ex:bornIn owl:equivalentProperty wdt:P19 .
          ex:more schema:text 'Ida Voss died in Bergen.' }
        rw:provenance { <urn:old> a rw:OutputGraph }";
    let plain = quads(&Graph::new(&born()));
    let with_old = quads(&Graph::new(&format!("{} {old}", born())));
    let old = NamedNode::new("urn:old").unwrap();
    for to_graph in [None, Some(old.clone())] {
        let job = Job {
            to_graph,
            ..Job::default()
        };
        let [plain, with_old] =
            [&plain, &with_old].map(|input| divided(input, &job, 3, 1000).unwrap());
        has_all(&plain.lines.concat(), &["org/Bergen>"]);
        assert_eq!(
            (plain.lines, plain.summary),
            (with_old.lines, with_old.summary)
        );
    }
    let reading = Job {
        from_graphs: vec![old],
        ..Job::default()
    };
    let refusal = divided(&with_old, &reading, 3, 1000).err().unwrap();
    assert!(refusal.to_string().contains("no job reads it"));
}

#[test]
fn parts_write_what_one_process_does() {
    let cases = std::env::var("RELWEAVE_TEST_WORLDS").map_or(2, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let job = Job {
            complete: seed % 2 == 1,
            ..Job::default()
        };
        let lines = agrees(&world(seed), job, &[(3, 1000), (5, 3), (2, 0)]);
        has_all(
            &lines,
            &[
                "relweave:bridge>",
                "relweave:Given>",
                "ns#_2>",
                "relweave:conflictsWith>",
                "relweave:review>",
                "org/bornIn>",
            ],
        );
    }
}

#[test]
fn so_they_do_for_described_relations() {
    // Most triples of `ex:nativeOf` are stated nowhere, and `ex:diedIn` has more examples than are read.
    let mut trig = world(0)
        + "ex:nativeOf a rw:Relation ; rdfs:label 'was born in' ; rdfs:range ex:Place .
        ex:diedIn a rw:Relation ; skos:altLabel 'died in' ; rdfs:comment 'the subject died in the object' .
        ex:deathplaceOf owl:inverseOf ex:diedIn . ex:nameless a rw:Relation .
        ex:printed a rw:Relation ; rdfs:label 'was published in' . ex:Book ex:printed '1961'^^xsd:gYear .
        ex:founded a rw:Relation ; rdfs:label 'was founded in' ; rdfs:range xsd:gYear .
        GRAPH rw:review {
          [] rdf:subject ex:Alias ; rdf:predicate ex:nativeOf ; rdf:object ex:Sweden ; rw:verdict rw:Rejected .
          [] rdf:subject ex:Eva ; rdf:predicate ex:nativeOf ; rdf:object ex:Oslo ; rw:verdict rw:Accepted }";
    for person in 0..80 {
        trig += &format!(
            "ex:Oslo ex:deathplaceOf ex:p{person} . ex:p{person} ex:nativeOf ex:t{}, ex:t{} .",
            person % 30,
            person % 7
        );
    }
    let all = Job {
        min_confidence: Some(0.1),
        ..Job::default()
    };
    let asked = Job {
        pairs: Some(prefixed(
            "SELECT * { ?head a ex:Person VALUES ?tail { ex:Oslo } }",
        )),
        properties: vec![NamedNode::new_unchecked("http://example.org/diedIn")],
        ..all.clone()
    };
    has_all(
        &agrees(&trig, all, &[(3, 1000), (4, 3)]),
        &["org/diedIn>", "relweave:described>"],
    );
    has_all(
        &agrees(&trig, asked, &[(3, 1000)]),
        &["relweave:described>"],
    );
}

#[test]
fn so_they_do_for_asked_pairs() {
    for (seed, pattern) in (0..).zip([
        "[] ex:head ?head ; ex:tail ?tail",
        "?head a ex:Person . ?tail a ex:Place . ?headDocument schema:about ?head OPTIONAL { ?tailDocument schema:about ?tail }",
        "VALUES ?head { ex:Norway ex:Oslo ex:p1 ex:p2 ex:Nobody } VALUES ?tail { ex:Norway ex:Oslo ex:Sweden ex:t1 ex:p3 }",
    ]) {
        let job = Job {
            pairs: Some(prefixed(&format!("SELECT * {{ {pattern} }}"))),
            min_confidence: Some(0.05),
            no_rules: seed == 1,
            ..Job::default()
        };
        has_all(&agrees(&world(seed), job, &[(4, 1000), (3, 3)]), &["relweave:bridge>"]);
    }
}

#[test]
fn so_they_do_for_selected_documents_and_graphs() {
    for (pattern, mark) in [
        ("?document ex:body ?text", "org/body>"),
        ("?document ex:part/ex:body ?text", "relweave:text>"),
        (
            "?document ex:body ?body BIND(CONCAT(?body, ' So it is said.') AS ?text)",
            "relweave:computed>",
        ),
        ("?document schema:about [ a ex:Person ]", "org/text>"),
    ] {
        let job = Job {
            documents: Some(prefixed(&format!("SELECT * {{ {pattern} }}"))),
            min_confidence: Some(0.1),
            ..Job::default()
        };
        has_all(&agrees(&world(0), job, &[(3, 10)]), &[mark]);
    }
    let job = Job {
        from_graphs: vec![NamedNode::new("http://example.org/archive").unwrap()],
        vocabulary: Vocabulary::Dbpedia,
        ..Job::default()
    };
    has_all(
        &agrees(&world(0), job, &[(3, 10)]),
        &["relweave:fromGraph>", "ontology/birthPlace>"],
    );
}

#[test]
fn parts_link_the_names_that_people_write() {
    let trig = r#"
        ex:Mira rdfs:label "Tölvan, Mira" . ex:Skarvik rdfs:label "Skarvik" .
        ex:Orlex rdfs:label "ORLEX HOLDINGS PLC" . ex:US rdfs:label "United States" .
        ex:one schema:text "Mira Toelvan is a painter. She was born in Skar-\nvik." .
        ex:two schema:text "Orlex is a company in the U.S. that was founded in 1987." ."#;
    has_all(
        &agrees(trig, Job::default(), &[(5, 1000)]),
        &["/Mira>", "/Skarvik>", "/Orlex>", "/US>"],
    );
}

#[test]
fn parts_follow_links_and_annotations_as_one_process_does() {
    let trig = "
        ex:Ida rdfs:label 'Ida Voss' ; wdt:P551 ex:Near . ex:Near rdfs:label 'Skarvik' . ex:Far rdfs:label 'Skarvik' .
        ex:Listed owl:sameAs ex:Far . ex:Karl rdfs:label 'Karl Lind' .
        ex:one schema:text 'Ida Voss was born in Skarvik.' .
        ex:two schema:text 'Karl Lind died in Skarvik.' ; schema:mentions ex:Listed .
        ex:three nif:isString 'Eva was born in Oslo.' . ex:four nif:isString 'Eva died in Bergen.' .
        [] nif:referenceContext ex:three, ex:four ; nif:anchorOf 'Eva' ; its:taIdentRef ex:Eva .
        [] oa:hasBody ex:Oslo, ex:remark ; oa:hasTarget [ oa:hasSource ex:three ; oa:hasSelector [ oa:exact 'Oslo' ] ] .
        ex:remark rdf:value 'Check this' .
        [] oa:hasBody ex:Bergen ; oa:hasTarget [ oa:hasSource ex:four ; oa:hasSelector [ nif:anchorOf 'Bergen' ] ] .
        ex:orphan nif:referenceContext ex:gone ; nif:anchorOf 'Eva' ; its:taIdentRef ex:Eva .
        <urn:gone#char=0,3> its:taIdentRef ex:Eva .
        [] oa:hasBody ex:Eva ; oa:hasTarget [ oa:hasSource ex:gone ; oa:hasSelector [ oa:exact 'Eva' ] ] .";
    let job = Job {
        min_confidence: Some(0.1),
        ..Job::default()
    };
    let lines = agrees(trig, job.clone(), &[(7, 1000)]);
    has_all(
        &lines,
        &["org/Near>", "org/Far>", "org/Oslo>", "org/Bergen>"],
    );
    let summary = divided(&quads(&Graph::new(trig)), &job, 7, 1000)
        .unwrap()
        .summary;
    assert!(
        summary.contains("their document has no text: 3,"),
        "{summary}"
    );
}

#[test]
fn a_hub_is_spread_over_the_parts() {
    let input = quads(&Graph::new(&hub(1200)));
    let worst = |split_above| {
        let loads = divided(&input, &Job::default(), 6, split_above)
            .unwrap()
            .loads;
        let all: usize = loads.iter().flatten().sum();
        // A step that moves next to nothing may be uneven.
        let weighty = loads
            .iter()
            .filter(|load| load.iter().sum::<usize>() > all / 100);
        let shares = weighty
            .map(|load| *load.iter().max().unwrap() as f32 / load.iter().sum::<usize>() as f32);
        shares.fold(0.0, f32::max)
    };
    let (split, whole) = (worst(100), worst(usize::MAX));
    assert!(split < 2.0 / 6.0 && whole > 3.0 / 6.0, "{split} {whole}");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let refusal = |trig: &str, job: Job| {
        divided(&quads(&Graph::new(trig)), &job, 2, 1000)
            .err()
            .unwrap()
            .to_string()
    };
    let pairs = Some("SELECT * { ?head ?p ?x . ?x ?q ?tail }".into());
    assert!(
        refusal(
            "",
            Job {
                pairs,
                ..Job::default()
            }
        )
        .contains("whole input")
    );
    let documents = Some("SELECT ?text { ?d ?p ?text }".into());
    assert!(
        refusal(
            "",
            Job {
                documents,
                ..Job::default()
            }
        )
        .contains("must bind ?document")
    );
    let from_graphs = vec![NamedNode::new("urn:absent").unwrap()];
    assert!(
        refusal(
            "ex:a ex:b ex:c .",
            Job {
                from_graphs,
                ..Job::default()
            }
        )
        .contains("no graph <urn:absent>")
    );
    assert!(
        refusal("rw:review { ex:v rw:verdict rw:Rejected }", Job::default()).contains("verdict")
    );
}
