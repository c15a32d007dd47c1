//! From facts to N-Quads. The part that concluded a fact describes it, with quotes from the parts
//! that have its documents. Each line then goes to one part, so that none is written twice.

use super::documents::Selected;
use super::post::{Outbox, Post};
use super::premises::{Known, Premises};
use super::scope::Scope;
use super::{Tally, Task, schema};
use anyhow::Result;
use oxigraph::model::{NamedNode, Quad, Triple};
use relweave_engine::corpus::{ByteSpan, DocumentId};
use relweave_engine::reason::ScoredTriple;
use relweave_engine::rules::{Fact, PremiseSource};
use relweave_plugin::format;
use relweave_plugin::stages::Node;
use relweave_plugin::stages::Standing;
use relweave_plugin::stages::{Bid, Winners};
use relweave_plugin::stages::{Claim, fitting};
use relweave_plugin::stages::{Describer, statements_of};
use relweave_plugin::stages::{GraphContext, Input};
use relweave_plugin::stages::{Quote, passage, quotes, versions};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The lines in a frame of the result.
const FRAME_LINES: usize = 10_000;

/// A quad in N-Quads.
#[derive(Serialize, Deserialize)]
struct Line(String);

/// The provenance node of a text as the job saw it.
#[derive(Clone, Serialize, Deserialize)]
struct Version {
    document: DocumentId,
    iri: String,
    lines: Vec<String>,
}

/// A part's facts and the statements that they cite, as its letter to itself.
#[derive(Serialize, Deserialize)]
struct Findings(Vec<Fact>, Vec<ScoredTriple>);

#[derive(Serialize, Deserialize)]
struct Cited {
    document: DocumentId,
    span: ByteSpan,
    from: usize,
}

/// Answers [`Cited`].
#[derive(Serialize, Deserialize)]
struct Quoted {
    document: DocumentId,
    span: ByteSpan,
    start: u64,
    end: u64,
    text: String,
}

/// A part's best bid, for the owner of its entity. The answer is the best of all.
#[derive(Serialize, Deserialize)]
struct Bidding(Bid, usize);

relweave_engine::renumber_fields! {
    Line {} Version { document } Findings { 0, 1 } Cited { document } Quoted { document } Bidding { 0 }
}

fn line(quad: &Quad) -> String {
    format!("{quad} .\n")
}

fn send_line(task: &Task, outbox: &mut Outbox, line: String) -> Result<()> {
    outbox.send(task.part_of(&line), Line(line))
}

/// Sends a fact or a candidate, and the nodes of its support that are not among those `seen`.
pub fn send_support<'a>(
    task: &Task,
    outbox: &mut Outbox,
    triple: &Triple,
    support: &'a Node,
    seen: &mut FxHashSet<&'a NamedNode>,
) -> Result<()> {
    let standing = Standing::of_support(support);
    // By its triple, so that the part which has it as a candidate sees whether it is a fact too.
    let placed = line(&standing.quad(triple).into_owned());
    outbox.send(task.part_of(triple.to_string()), Line(placed))?;
    let mut quads = Vec::from_iter(seen.is_empty().then(format::mark));
    support.quads(seen, &mut quads);
    quads
        .iter()
        .try_for_each(|quad| send_line(task, outbox, line(quad)))
}

pub fn keep_versions(task: &Task, outbox: &mut Outbox, input: &Input) -> Result<()> {
    versions(input, task.job)
        .iter()
        .enumerate()
        .try_for_each(|(rank, version)| {
            let mut quads = Vec::new();
            version.quads(&mut FxHashSet::default(), &mut quads);
            let version = Version {
                document: DocumentId::new(rank),
                iri: version.iri.as_str().into(),
                lines: quads.iter().map(line).collect(),
            };
            outbox.send(task.part, version)
        })
}

fn claims<'a>(
    task: &Task,
    input: &'a GraphContext,
    facts: &'a [Fact],
) -> (Vec<Claim<'a>>, Vec<Triple>) {
    fitting(input, facts, |relation| {
        input.properties.written(relation, task.job.vocabulary)
    })
}

/// Asks for what describing the facts will need.
pub fn prepare(
    task: &Task,
    outbox: &mut Outbox,
    scope: &Scope,
    input: &GraphContext,
    premises: &Premises,
    mut facts: Vec<Fact>,
) -> Result<()> {
    let claims = claims(task, input, &facts).0;
    for bid in Winners::of(input, &claims).bids() {
        outbox.send(scope.owner_of_entity(bid.owner), Bidding(bid, task.part))?;
    }
    let statements = cited(&mut facts, &premises.reading.scored_triples);
    let citations = statements.iter().flat_map(|statement| &statement.evidence);
    for (document, span) in
        FxHashSet::from_iter(citations.map(|citation| (citation.document, citation.span)))
    {
        outbox.send(
            scope.owner_of_document(document),
            Cited {
                document,
                span,
                from: task.part,
            },
        )?;
    }
    let heads: FxHashSet<_> = facts.iter().map(|fact| fact.triple.head).collect();
    let grounds = facts
        .iter()
        .flat_map(|fact| &fact.derivations)
        .flat_map(|derivation| &derivation.premises);
    let grounds: FxHashSet<&PremiseSource> = grounds.collect();
    for known in &premises.known {
        if heads.contains(&known.triple.head)
            || grounds.contains(&PremiseSource::Known(known.triple))
        {
            outbox.send(task.part, known.clone())?;
        }
    }
    outbox.send(task.part, Findings(facts, statements))
}

/// The statements that the facts rest on. The facts then point into that list.
fn cited(facts: &mut [Fact], statements: &[ScoredTriple]) -> Vec<ScoredTriple> {
    let used = Vec::from_iter(BTreeSet::from_iter(facts.iter().flat_map(statements_of)));
    for fact in facts {
        let grounds = fact
            .derivations
            .iter_mut()
            .flat_map(|derivation| &mut derivation.premises);
        let stated = grounds.filter_map(|ground| match ground {
            PremiseSource::Scored(index) => Some(index),
            PremiseSource::Known(_) => None,
        });
        for index in stated.chain(&mut fact.scored_triple) {
            *index = used.partition_point(|other| other < index);
        }
    }
    used.iter()
        .map(|&index| statements[index].clone())
        .collect()
}

/// Answers [`Cited`] and [`Bidding`].
pub fn quote(_: &Task, post: &mut Post) -> Result<()> {
    // The scope has all of this part's documents and no others, so their ids are their ranks.
    let (scope, (mut versions, cited)) = post.open::<(Version, Cited)>()?;
    versions.sort_by_key(|version| version.document);
    let texts = Selected::texts(post)?;
    let quotes = quotes(
        &texts,
        cited
            .iter()
            .map(|cited| (cited.document, cited.span))
            .collect(),
    );
    let mut versioned = FxHashSet::default();
    post.send(&scope, |outbox| {
        cited.into_iter().try_for_each(
            |Cited {
                 document,
                 span,
                 from,
             }| {
                if versioned.insert((document, from)) {
                    outbox.send(from, versions[document.index()].clone())?;
                }
                let Quote {
                    start, end, text, ..
                } = quotes[&(document, span)];
                outbox.send(
                    from,
                    Quoted {
                        document,
                        span,
                        start,
                        end,
                        text: text.into(),
                    },
                )
            },
        )
    })?;
    let (scope, (bids,)) = post.open::<(Bidding,)>()?;
    let winners = Winners::among(bids.iter().map(|bidding| bidding.0));
    post.send(&scope, |outbox| {
        bids.iter()
            .try_for_each(|&Bidding(bid, from)| outbox.send(from, winners.over(bid)))
    })
}

pub fn supports(task: &Task, post: &mut Post) -> Result<()> {
    let (scope, (mut findings, known, versions, quoted, bids)) =
        post.open::<(Findings, Known, Version, Quoted, Bid)>()?;
    let Some(Findings(facts, statements)) = findings.pop() else {
        return Ok(());
    };
    let model = (task.model)()?;
    let input = schema::input(task, post, &model, &scope, known)?;
    let nodes: FxHashMap<_, _> = versions
        .iter()
        .map(|version| {
            (
                version.document,
                Node::bare(NamedNode::new_unchecked(&version.iri)),
            )
        })
        .collect();
    let passages = quoted.iter().map(
        |&Quoted {
             document,
             span,
             start,
             end,
             ref text,
         }| {
            let iri = NamedNode::new_unchecked(&scope.documents[document.index()].iri);
            let quote = Quote {
                document: iri,
                start,
                end,
                text,
            };
            ((document, span), passage(&quote, nodes[&document].clone()))
        },
    );
    let describer = Describer::new(&input, task.job, &model, &statements, passages.collect());
    let (mut claims, misfits) = claims(task, &input, &facts);
    let winners = Winners::among(bids);
    claims.retain(|claim| winners.allow(&input, claim));
    let supports = Vec::from_iter(claims.iter().map(|claim| describer.support(claim)));
    let mut seen = FxHashSet::default();
    post.send_plain(|outbox| {
        for (claim, support) in claims.iter().zip(&supports) {
            send_support(task, outbox, &claim.triple, support, &mut seen)?;
        }
        let used = versions
            .into_iter()
            .filter(|version| seen.contains(&nodes[&version.document].iri));
        used.flat_map(|version| version.lines)
            .try_for_each(|line| send_line(task, outbox, line))
    })?;
    let mut tally = Tally::default();
    misfits
        .iter()
        .for_each(|triple| tally.notices.add_misfit(triple));
    post.report(tally)
}

/// The part's lines, in order and each once.
pub fn lines(task: &Task, post: &mut Post) -> Result<()> {
    let mut lines = Vec::from_iter(post.plain::<Line>()?.into_iter().map(|line| line.0));
    lines.sort_unstable();
    lines.dedup();
    let [fact, candidate] =
        [Standing::Fact, Standing::Candidate].map(|standing| format!(" {} .\n", standing.graph()));
    let triples = lines.iter().filter_map(|line| line.strip_suffix(&fact));
    let facts = FxHashSet::from_iter(triples.map(String::from));
    let is_fact = |triple: &str| facts.contains(triple);
    lines.retain(|line| !line.strip_suffix(&candidate).is_some_and(is_fact));
    for lines in lines.chunks(FRAME_LINES) {
        post.emit(task.part as u32, lines.concat().into_bytes())?;
    }
    let candidates = lines.iter().filter(|line| line.ends_with(&candidate));
    post.report(Tally {
        facts: facts.len(),
        candidates: candidates.count(),
        ..Tally::default()
    })
}
