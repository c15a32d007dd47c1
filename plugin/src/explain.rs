//! Why a fact or a candidate is there, as a tree. It reads the store by SELECT queries alone, so it
//! works on an endpoint too. `explain.rq` walks the provenance, and this file arranges its rows.

use crate::error::{Error, Result};
use crate::graph::language::is_english;
use crate::graph::names::{NAMES, TITLES};
use crate::plugin::Relweave;
use crate::terms::{PREFIXES, rw};
use crate::write::node::Node;
use oxigraph::model::{NamedNodeRef, Term, Triple};
use oxigraph::sparql::{QueryResults, QuerySolution};
use relweave_engine::model::{Manifest, Relation};
use std::collections::BTreeMap;
use std::fmt;
use termtree::{GlyphPalette, Tree};

/// A line of text, and the reasons for what it says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Explanation {
    pub line: String,
    pub reasons: Vec<Explanation>,
}

impl Explanation {
    fn tree(&self) -> Tree<String> {
        // Labels and quotes are users' text, whose control characters must not reach a terminal.
        let parts = self.line.split(char::is_control);
        let line = Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" ");
        Tree::new(line).with_leaves(self.reasons.iter().map(Self::tree))
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let narrow = GlyphPalette {
            item_indent: "─ ",
            skip_indent: "  ",
            ..GlyphPalette::new()
        };
        write!(formatter, "{}", self.tree().with_glyphs(narrow))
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

/// As [`Relweave::explain`], for a store that is reached through a function that runs a SELECT.
pub fn explain<E: From<Error>>(
    triple: &Triple,
    select: &dyn Fn(&str) -> Result<Vec<QuerySolution>, E>,
) -> Result<Option<Explanation>, E> {
    crate::format::check_by_query(select)?;
    let manifest = Manifest::built_in().map_err(|error| Error::Engine(error.into()))?;
    let explainer = Explainer {
        select,
        relations: manifest.relations,
    };
    let statement = Node::statement(triple).iri.to_string();
    let rows = select(&include_str!("explain.rq").replace("UNDEF", &statement))?;
    let nodes = |link: NamedNodeRef| {
        let linked = |row: &&QuerySolution| row.get("link") == Some(&link.into());
        grouped(rows.iter().filter(linked), "node")
    };
    let supports = |link| {
        let supports = nodes(link).map(|rows| explainer.support(&rows));
        let mut surest_first = supports.collect::<Result<Vec<_>, E>>()?;
        surest_first.sort_by(|a, b| b.cmp(a));
        Ok::<_, E>(surest_first)
    };
    let (asserting, proposing) = (supports(rw::SUPPORTS)?, supports(rw::PROPOSES)?);
    let remark = if asserting.is_empty() && !proposing.is_empty() {
        " (a candidate, not a fact)"
    } else {
        ""
    };
    let mut reasons = [asserting, proposing].concat();
    if reasons.is_empty() {
        for premise in nodes(rw::STATEMENT) {
            let sentences = explainer.sentences(&premise)?;
            reasons.extend((!sentences.is_empty()).then(|| Explanation {
                line: "not a fact, but a premise of a rule chain".into(),
                reasons: sentences,
            }));
        }
    }
    let line = explainer.triple([
        &triple.subject.clone().into(),
        &triple.predicate.clone().into(),
        &triple.object,
    ])? + remark;
    Ok((!reasons.is_empty()).then_some(Explanation { line, reasons }))
}

/// The rows that bind `column`, grouped by its value and in the order of those values.
fn grouped<'a>(
    rows: impl Iterator<Item = &'a QuerySolution>,
    column: &str,
) -> std::collections::btree_map::IntoValues<String, Vec<&'a QuerySolution>> {
    let mut groups = BTreeMap::<String, Vec<_>>::new();
    for row in rows {
        if let Some(value) = row.get(column) {
            groups.entry(value.to_string()).or_default().push(row);
        }
    }
    groups.into_values()
}

/// The first value that any of the rows has in a column, as text.
fn text(rows: &[&QuerySolution], column: &str) -> Option<String> {
    rows.iter().find_map(|row| row.get(column)).map(short)
}

/// A literal's value, or an IRI with its prefix if it has one.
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

/// Puts rows of `explain.rq` into words, and looks up the names of the things in them.
struct Explainer<'a, E> {
    select: &'a dyn Fn(&str) -> Result<Vec<QuerySolution>, E>,
    relations: Vec<Relation>,
}

impl<E> Explainer<'_, E> {
    /// The built-in model's label for a relation, or else the preferred English name in the store.
    fn label(&self, term: &Term) -> Result<String, E> {
        let Term::NamedNode(iri) = term else {
            return Ok(short(term));
        };
        let mut relations = self.relations.iter();
        if let Some(relation) = relations.find(|relation| relation.iri == iri.as_str()) {
            return Ok(relation.label.clone());
        }
        let ranked = NAMES.iter().chain(&TITLES).enumerate();
        let ranked = String::from_iter(ranked.map(|(rank, name)| format!("({rank} {name})")));
        let named = format!("{iri} ?property ?name");
        let rows = (self.select)(&format!(
            "SELECT ?name {{ VALUES (?rank ?property) {{ {ranked} }} \
             LATERAL {{ {{ {named} }} UNION {{ GRAPH ?graph {{ {named} }} }} }} }} \
             ORDER BY ?rank STR(?name)"
        ))?;
        let mut names = rows.iter().filter_map(|row| row.get("name"));
        let english = names.find(|name| matches!(name, Term::Literal(name) if is_english(name)));
        Ok(short(english.unwrap_or(term)))
    }

    fn triple(&self, terms: [&Term; 3]) -> Result<String, E> {
        let [subject, predicate, object] = terms.map(|term| self.label(term));
        Ok(format!("{} ─{}→ {}", subject?, predicate?, object?))
    }

    fn support(&self, rows: &[&QuerySolution]) -> Result<Explanation, E> {
        let value = |column| text(rows, column);
        let line = match value("job") {
            None => "confidence 1, accepted by a person".into(),
            Some(job) => {
                let is_proposal = rows[0].get("link") == Some(&rw::PROPOSES.into());
                let parts = [
                    value("confidence").map(|confidence| format!("confidence {confidence}")),
                    is_proposal.then(|| ", too low to assert".into()),
                    value("known").map(|_| ", in the graph already".into()),
                    Some(format!(", from job {job}")),
                    value("model").map(|model| format!(" with model {model}")),
                    value("graph").map(|graph| format!(", for the graph {graph}")),
                ];
                parts.into_iter().flatten().collect()
            }
        };
        let chains = grouped(rows.iter().copied(), "derivation").map(|rows| self.chain(&rows));
        let mut chains = chains.collect::<Result<Vec<_>, E>>()?;
        chains.sort();
        let mut own = rows.to_vec();
        own.retain(|row| row.get("derivation").is_none());
        Ok(Explanation {
            line,
            reasons: [self.sentences(&own)?, chains].concat(),
        })
    }

    /// The sentences that the rows cite, in the order of the documents' text.
    fn sentences(&self, rows: &[&QuerySolution]) -> Result<Vec<Explanation>, E> {
        let mut sentences = Vec::new();
        for row in rows.iter().filter(|row| row.get("quote").is_some()) {
            let [quote, document, start, end, effect] =
                ["quote", "document", "start", "end", "effect"]
                    .map(|column| text(&[row], column).unwrap_or_default());
            let page =
                text(&[row], "page").map_or_else(String::new, |page| format!("page {page}, "));
            let mut line = format!("“{quote}” {document} {page}{start}–{end}, effect {effect}");
            if let Some(bridge) = row.get("bridge") {
                line += &format!(", through {}", self.label(bridge)?);
            }
            sentences.push((document, start.parse::<u64>().ok(), line));
        }
        sentences.sort();
        let leaf = |(_, _, line)| Explanation {
            line,
            reasons: Vec::new(),
        };
        Ok(sentences.into_iter().map(leaf).collect())
    }

    fn chain(&self, rows: &[&QuerySolution]) -> Result<Explanation, E> {
        let mut reasons = Vec::new();
        for premise in grouped(rows.iter().copied(), "step") {
            let [Some(s), Some(p), Some(o)] = ["s", "p", "o"].map(|end| premise[0].get(end)) else {
                continue;
            };
            let (mut line, sentences) = (self.triple([s, p, o])?, self.sentences(&premise)?);
            if sentences.is_empty() {
                line += ", from the graph";
            }
            reasons.push(Explanation {
                line,
                reasons: sentences,
            });
        }
        Ok(Explanation {
            line: format!("rule: {}", text(rows, "rule").unwrap_or_default()),
            reasons,
        })
    }
}
