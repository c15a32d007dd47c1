use crate::files::write_output;
use crate::store_options::{EngineOptions, StoreOptions, Target};
use crate::stored::term;
use anyhow::{Result, anyhow, ensure};
use oxigraph::model::{Literal, NamedNode, Term, Triple};
use oxigraph::sparql::QuerySolution;
use relweave_engine::model::Manifest;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// An IRI, with or without <>, or a name that the graph gives it [default: any]
    subject: Option<String>,
    /// The same, or a short form such as wdt:P19, schema:birthPlace or 'place of birth' [default: any]
    predicate: Option<String>,
    /// The same, a date or number such as 1815-12-10, or a literal such as '"1815"^^xsd:gYear' [default: any]
    object: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let target = options.store.open_to_read(&EngineOptions::default())?;
    relweave_plugin::format::check_by_query(&|query| target.select(query))?;
    let asked = [&options.subject, &options.predicate, &options.object];
    let asked: Vec<&str> = asked.into_iter().flatten().map(String::as_str).collect();
    let choices = asked
        .iter()
        .map(|text| meanings(&target, text))
        .collect::<Result<Vec<_>>>()?;
    let triples = triples(&target, &choices)?;
    write_output(None, |output| {
        let mut is_first = true;
        for triple in &triples {
            if let Some(why) = relweave_plugin::explain(triple, &|query| target.select(query))? {
                let gap = if std::mem::take(&mut is_first) {
                    ""
                } else {
                    "\n"
                };
                write!(output, "{gap}{why}")?;
            }
        }
        if is_first && !asked.is_empty() {
            return Err(absence(&target, &asked, &triples)?);
        }
        Ok(())
    })
}

/// The terms that an argument may stand for: the IRI or literal that it spells, or else all things
/// that have it as a name.
fn meanings(target: &Target, text: &str) -> Result<Vec<Term>> {
    let written = term(text);
    if text.starts_with(['"', '<']) || matches!(written, Ok(Term::NamedNode(_))) {
        return Ok(vec![written?]);
    }
    // "1984" is a year, and may be a novel too.
    let mut found: Vec<Term> = written.into_iter().collect();
    let name = Literal::from(text);
    let named = format!("VALUES ?name {{ {name} {name}@en }} ?term ?property ?name");
    let rows = target.select(&format!(
        "SELECT DISTINCT ?term {{ {{ {named} }} UNION {{ GRAPH ?graph {{ {named} }} }} \
         FILTER(isIRI(?term)) }} ORDER BY ?term"
    ))?;
    found.extend(rows.iter().filter_map(|row| row.get("term").cloned()));
    for relation in Manifest::built_in()?.relations {
        let property = NamedNode::new(relation.iri)?.into();
        if relation.label == text && !found.contains(&property) {
            found.push(property);
        }
    }
    ensure!(
        !found.is_empty(),
        "{text:?} is neither an IRI nor a name in the graph; give a whole IRI, or a name as it is spelled there"
    );
    Ok(found)
}

/// The triples to explain. If all three terms are given, they are taken as they are, since the
/// triple may be only a premise. Otherwise they are the facts that fit and, if any term is given,
/// the candidates.
fn triples(target: &Target, choices: &[Vec<Term>]) -> Result<Vec<Triple>> {
    let triple = |[s, p, o]: [&Term; 3]| Triple::from_terms(s.clone(), p.clone(), o.clone()).ok();
    if let [subjects, predicates, objects] = choices {
        let pairs = subjects
            .iter()
            .flat_map(|s| predicates.iter().map(move |p| (s, p)));
        return Ok(pairs
            .flat_map(|(s, p)| objects.iter().filter_map(move |o| triple([s, p, o])))
            .collect());
    }
    let chosen = |row: &QuerySolution| {
        let terms = [row.get("s")?, row.get("p")?, row.get("o")?];
        let mut parts = choices.iter().zip(terms);
        parts
            .all(|(choice, term)| choice.contains(term))
            .then(|| triple(terms))?
    };
    let mut rows = target.select(include_str!("../../queries/facts.rq"))?;
    if !choices.is_empty() {
        rows.extend(target.select(include_str!("../../queries/candidates.rq"))?);
    }
    Ok(rows.iter().filter_map(chosen).collect())
}

/// Why there is nothing to explain.
fn absence(target: &Target, asked: &[&str], triples: &[Triple]) -> Result<anyhow::Error> {
    for triple in triples {
        let verdicts = target.select(&format!(
            "SELECT ?verdict {{ GRAPH rw:review {{ ?verdict rdf:subject {} ; rdf:predicate {} ; \
             rdf:object {} ; rw:verdict rw:Rejected }} }}",
            triple.subject, triple.predicate, triple.object
        ))?;
        if !verdicts.is_empty() {
            return Ok(anyhow!(
                "{triple} was rejected; to have it back, delete its verdict from rw:review and run the job again"
            ));
        }
    }
    let remedy = match asked {
        [_] => "`relweave query --stored facts` lists those that it has",
        _ => "give the subject alone to see those that it has",
    };
    Ok(anyhow!(
        "relweave has no fact for {}; {remedy}",
        asked.join(" ")
    ))
}
