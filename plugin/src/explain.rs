//! Why a fact or a candidate is there, as a tree. It reads by SELECT queries alone, so it works on an endpoint too.

use crate::error::{Error, Result};
use crate::graph::names::NAMES;
use crate::plugin::Relweave;
use crate::read::texts::is_english;
use crate::terms::{PREFIXES, STEPS, oa, prov, rw};
use crate::write::standing::Standing;
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{NamedNodeRef, Term, Triple};
use oxigraph::sparql::{QueryResults, QuerySolution};
use relweave_engine::model::{Manifest, Relation};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Explanation {
    pub line: String,
    pub reasons: Vec<Explanation>,
}

impl Explanation {
    fn draw(&self, indent: &str, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Labels and quotes are users' text, and must not steer a terminal.
        writeln!(
            formatter,
            "{}",
            self.line
                .split(char::is_control)
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        )?;
        for (index, reason) in self.reasons.iter().enumerate() {
            let (branch, trunk) = if index + 1 == self.reasons.len() {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            write!(formatter, "{indent}{branch}")?;
            reason.draw(&format!("{indent}{trunk}"), formatter)?;
        }
        Ok(())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.draw("", formatter)
    }
}

impl Relweave {
    /// None if relweave has neither support nor cited sentences for the triple.
    pub fn explain(&self, triple: &Triple) -> Result<Option<Explanation>> {
        explain(triple, &|query| match self.query(query)? {
            QueryResults::Solutions(solutions) => Ok(solutions.collect::<Result<_, _>>()?),
            _ => Ok(Vec::new()),
        })
    }
}

/// As [`Relweave::explain`], for a store that only `select` reaches.
pub fn explain<E: From<Error>>(
    triple: &Triple,
    select: &dyn Fn(&str) -> Result<Vec<QuerySolution>, E>,
) -> Result<Option<Explanation>, E> {
    crate::format::check_by_query(select)?;
    let relations = Manifest::built_in()
        .map_err(|error| Error::Engine(error.into()))?
        .relations;
    let reader = Reader { select, relations };
    let statement = crate::write::node::Node::statement(triple)
        .iri
        .clone()
        .into();
    let supports = |standing: Standing| {
        let nodes = reader.pointing(standing.link(), &statement)?;
        let supports = nodes.iter().map(|node| reader.support(node, standing));
        let mut reasons = supports.collect::<Result<Vec<_>, E>>()?;
        reasons.sort_by(|a, b| b.cmp(a));
        Ok::<_, E>(reasons)
    };
    let (asserting, proposing) = (supports(Standing::Fact)?, supports(Standing::Candidate)?);
    let remark = if asserting.is_empty() && !proposing.is_empty() {
        " (a candidate, not a fact)"
    } else {
        ""
    };
    let mut reasons = [asserting, proposing].concat();
    if reasons.is_empty() {
        for ground in reader.pointing(rw::STATEMENT, &statement)? {
            let sentences = reader.sentences(&reader.node(&ground)?)?;
            reasons.extend((!sentences.is_empty()).then(|| Explanation {
                line: "not a fact, but a premise of a rule chain".into(),
                reasons: sentences,
            }));
        }
    }
    let line = reader.triple(&[
        triple.subject.clone().into(),
        triple.predicate.clone().into(),
        triple.object.clone(),
    ])? + remark;
    Ok((!reasons.is_empty()).then_some(Explanation { line, reasons }))
}

struct Reader<'a, E> {
    select: &'a dyn Fn(&str) -> Result<Vec<QuerySolution>, E>,
    relations: Vec<Relation>,
}

/// A provenance node's properties and values.
#[derive(Default)]
struct Described(Vec<(Term, Term)>);

impl Described {
    fn all(&self, property: NamedNodeRef) -> Vec<&Term> {
        self.0
            .iter()
            .filter(|(own, _)| own.as_ref() == property.into())
            .map(|(_, value)| value)
            .collect()
    }

    fn text(&self, property: NamedNodeRef) -> String {
        self.all(property)
            .first()
            .map_or_else(String::new, |term| short(term))
    }
}

fn short(term: &Term) -> String {
    match term {
        Term::Literal(literal) => literal.value().into(),
        Term::NamedNode(iri) => {
            let prefixed = PREFIXES.iter().find_map(|(name, namespace)| {
                Some(format!("{name}:{}", iri.as_str().strip_prefix(namespace)?))
            });
            prefixed.unwrap_or_else(|| iri.to_string())
        }
        Term::BlankNode(_) => term.to_string(),
    }
}

impl<E> Reader<'_, E> {
    fn pairs(&self, pattern: &str) -> Result<Vec<(Term, Term)>, E> {
        let rows = (self.select)(&format!("SELECT ?a ?b WHERE {{ {pattern} }}"))?;
        Ok(rows
            .iter()
            .filter_map(|row| {
                Some((
                    row.get("a")?.clone(),
                    row.get("b").or(row.get("a"))?.clone(),
                ))
            })
            .collect())
    }

    fn node(&self, node: &Term) -> Result<Described, E> {
        self.pairs(&format!("GRAPH {} {{ {node} ?a ?b }}", rw::PROVENANCE))
            .map(Described)
    }

    /// The nodes that `property` leads to, as one.
    fn follow(&self, from: &Described, property: NamedNodeRef) -> Result<Described, E> {
        let nodes = from
            .all(property)
            .into_iter()
            .map(|node| Ok(self.node(node)?.0))
            .collect::<Result<Vec<_>, E>>()?;
        Ok(Described(nodes.concat()))
    }

    fn pointing(&self, property: NamedNodeRef, node: &Term) -> Result<Vec<Term>, E> {
        Ok(self
            .pairs(&format!(
                "GRAPH {} {{ ?a {property} {node} }}",
                rw::PROVENANCE
            ))?
            .into_iter()
            .map(|(node, _)| node)
            .collect())
    }

    fn label(&self, term: &Term) -> Result<String, E> {
        let Term::NamedNode(iri) = term else {
            return Ok(short(term));
        };
        if let Some(relation) = self
            .relations
            .iter()
            .find(|relation| relation.iri == iri.as_str())
        {
            return Ok(relation.label.clone());
        }
        let patterns = NAMES.iter().zip(0..).map(|(name, rank)| format!("{{ {{ {iri} {name} ?b }} UNION {{ GRAPH ?g {{ {iri} {name} ?b }} }} BIND({rank} AS ?a) }}"));
        let names = self
            .pairs(&patterns.collect::<Vec<_>>().join(" UNION "))?
            .into_iter();
        let english =
            names.filter(|(_, name)| matches!(name, Term::Literal(name) if is_english(name)));
        Ok(english
            .map(|(rank, name)| (short(&rank), short(&name)))
            .min()
            .map_or_else(|| short(term), |(_, name)| name))
    }

    fn triple(&self, [subject, predicate, object]: &[Term; 3]) -> Result<String, E> {
        Ok(format!(
            "{} ─{}→ {}",
            self.label(subject)?,
            self.label(predicate)?,
            self.label(object)?
        ))
    }

    fn support(&self, node: &Term, standing: Standing) -> Result<Explanation, E> {
        let support = self.node(node)?;
        let run = self.follow(&support, prov::WAS_GENERATED_BY)?;
        let known = if support.all(rw::KNOWN).is_empty() {
            ""
        } else {
            ", in the graph already"
        };
        let line = if run.0.is_empty() {
            "confidence 1, accepted by a person".into()
        } else {
            let model = self.follow(&run, prov::USED)?.text(rdfs::LABEL);
            let doubt = match standing {
                Standing::Fact => "",
                Standing::Candidate => ", too low to assert",
            };
            format!(
                "confidence {}{doubt}{known}, from job {} with model {model}",
                support.text(rw::CONFIDENCE),
                run.text(rw::JOB)
            )
        };
        let mut chains = support
            .all(rw::DERIVATION)
            .into_iter()
            .map(|derivation| self.chain(derivation))
            .collect::<Result<Vec<_>, E>>()?;
        chains.sort();
        Ok(Explanation {
            line,
            reasons: [
                self.sentences(&self.follow(&support, rw::READING)?)?,
                chains,
            ]
            .concat(),
        })
    }

    fn sentences(&self, reading: &Described) -> Result<Vec<Explanation>, E> {
        let mut sentences = Vec::new();
        for node in reading.all(rw::EVIDENCE) {
            let evidence = self.node(node)?;
            let passage = self.follow(&evidence, rw::PASSAGE)?;
            let selectors = self.follow(&passage, oa::HAS_SELECTOR)?;
            let [document, start, end, effect] = [
                passage.text(oa::HAS_SOURCE),
                selectors.text(oa::START),
                selectors.text(oa::END),
                evidence.text(rw::EFFECT),
            ];
            let bridge = evidence
                .all(rw::BRIDGE)
                .first()
                .map(|bridge| self.label(bridge))
                .transpose()?;
            let bridge = bridge.map_or_else(String::new, |bridge| format!(", through {bridge}"));
            let line = format!(
                "“{}” {document} {start}–{end}, effect {effect}{bridge}",
                selectors.text(oa::EXACT)
            );
            sentences.push((
                document,
                start.parse::<u64>().ok(),
                Explanation {
                    line,
                    reasons: Vec::new(),
                },
            ));
        }
        sentences.sort();
        Ok(sentences
            .into_iter()
            .map(|(.., sentence)| sentence)
            .collect())
    }

    fn chain(&self, node: &Term) -> Result<Explanation, E> {
        let derivation = self.node(node)?;
        let mut reasons = Vec::new();
        for premise in STEPS.into_iter().flat_map(|step| derivation.all(step)) {
            let premise = self.node(premise)?;
            let statement = self.follow(&premise, rw::STATEMENT)?;
            let terms: Vec<Term> = [rdf::SUBJECT, rdf::PREDICATE, rdf::OBJECT]
                .into_iter()
                .flat_map(|part| statement.all(part))
                .cloned()
                .collect();
            let Ok(terms) = terms.try_into() else {
                continue;
            };
            let given = if premise.all(rdf::TYPE).is_empty() {
                ""
            } else {
                ", from the graph"
            };
            reasons.push(Explanation {
                line: self.triple(&terms)? + given,
                reasons: self.sentences(&premise)?,
            });
        }
        Ok(Explanation {
            line: format!(
                "rule: {}",
                self.follow(&derivation, rw::RULE)?.text(rdfs::LABEL)
            ),
            reasons,
        })
    }
}
