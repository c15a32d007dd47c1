//! A part's own documents. It gathers the little of the graph that bears on them, and links them as
//! if that were the store.

use super::annotations::Annotating;
use super::post::Post;
use super::schema::Shared;
use super::scope::{DocumentKey, Scope};
use super::selection::{Holder, Row};
use super::shards::{Described, Sought, Stored, Wanted, is_link, name};
use super::spelling::{SentQuad, SentTerm};
use super::{Tally, Task, directory, write};
use anyhow::Result;
use oxigraph::model::{GraphName, Quad, Term, Variable};
use oxigraph::sparql::{CancellationToken, QuerySolutionIter};
use relweave_engine::Device;
use relweave_engine::link::Sieve;
use relweave_plugin::Job;
use relweave_plugin::stages::{Aliases, Input, Selection};
use relweave_plugin::stages::{Home, Text, texts};
use relweave_plugin::terms::{nif, oa, rw};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// A text, as its part's letter to itself.
#[derive(Serialize, Deserialize)]
pub struct Selected {
    rank: usize,
    /// From the document to the text, by `rw:text` or `rw:computed` where it has no property for it.
    quad: SentQuad,
}

relweave_engine::renumber_fields! { Selected {} }

impl Selected {
    fn new(rank: usize, text: &Text) -> Self {
        let property = match &text.home {
            Home::Property(property) => property.as_ref(),
            Home::Elsewhere => rw::TEXT,
            Home::Computed => rw::COMPUTED,
        };
        let quad = Quad::new(
            text.node.clone(),
            property,
            text.literal.clone(),
            GraphName::DefaultGraph,
        );
        Self {
            rank,
            quad: SentQuad(quad),
        }
    }

    /// The part's texts, in order.
    pub fn texts(post: &Post) -> Result<Vec<Text>> {
        let mut letters = post.plain::<Self>()?;
        letters.sort_by_key(|letter| letter.rank);
        let text = |Self { quad, .. }| {
            let home = match quad.0.predicate.as_ref() {
                rw::TEXT => Home::Elsewhere,
                rw::COMPUTED => Home::Computed,
                property => Home::Property(property.into()),
            };
            Some(Text {
                home,
                ..Text::of(quad.0)?
            })
        };
        Ok(letters.into_iter().filter_map(text).collect())
    }
}

fn sieve(texts: &[Text]) -> Sieve {
    Sieve::new(&Vec::from_iter(
        texts.iter().map(|text| text.literal.value()),
    ))
}

/// Finds the texts, and asks about their nodes, their annotations and their words.
pub fn select(task: &Task, post: &mut Post) -> Result<()> {
    let rows = post.plain::<Row>()?.into_iter();
    let rows = rows.map(|row| Ok(vec![Some(row.document.0), row.text.map(|text| text.0)]));
    let variables = ["document", "text"].map(Variable::new_unchecked);
    let rows = task
        .job
        .documents
        .is_some()
        .then(|| QuerySolutionIter::from_tuples(variables.into(), rows));
    let mut tally = Tally::default();
    let quads = Stored::all(post)?.into_iter().chain(Holder::all(post)?);
    let texts = task.viewing(quads, |view| texts(view, rows, &mut tally.notices))?;

    let mut nodes: FxHashSet<Term> = texts.iter().map(|text| text.node.clone().into()).collect();
    nodes.extend(Annotating::all(post)?.into_iter().filter_map(
        |quad| match quad.predicate.as_ref() {
            nif::CONTEXT | oa::HAS_SOURCE | oa::HAS_SELECTOR => Some(quad.object),
            oa::HAS_TARGET => Some(quad.subject.into()),
            _ => None,
        },
    ));
    ask_about(task, post, nodes)?;
    post.send_plain(|outbox| {
        for (part, clues) in task.by_part(sieve(&texts).contents(), |&clue| clue) {
            outbox.send(
                part,
                Sought {
                    clues,
                    from: task.part,
                },
            )?;
        }
        let mut ranked = texts.iter().enumerate();
        ranked.try_for_each(|(rank, text)| outbox.send(task.part, Selected::new(rank, text)))
    })?;
    post.report(tally)
}

/// Asks about the entities that the documents link to or may name, under all their aliases.
pub fn follow(task: &Task, post: &mut Post) -> Result<()> {
    let texts = Selected::texts(post)?;
    let sieve = sieve(&texts);
    let mut nodes = FxHashSet::<Term>::default();
    for quad in Described::all(post)? {
        if is_link(&quad) {
            nodes.insert(quad.object);
        } else if name(&quad).is_some_and(|name| sieve.passes(name.value())) {
            nodes.insert(quad.subject.into());
        }
    }
    let topics = texts.iter().filter(|text| text.is_abstract());
    nodes.extend(topics.map(|text| text.node.clone().into()));
    let aliases = task.viewing(Shared::all(post)?, Aliases::read)?;
    let others = nodes.iter().flat_map(|node| match node {
        Term::NamedNode(iri) => aliases.all(iri),
        _ => &[],
    });
    nodes.extend(Vec::from_iter(others.cloned().map(Term::from)));
    ask_about(task, post, nodes)
}

fn ask_about(task: &Task, post: &mut Post, nodes: FxHashSet<Term>) -> Result<()> {
    post.send_plain(|outbox| {
        nodes.into_iter().try_for_each(|node| {
            let part = task.part_of(node.as_ref());
            outbox.send(
                part,
                Wanted {
                    node: SentTerm(node),
                    from: task.part,
                },
            )
        })
    })
}

/// Links the texts and cuts them into windows.
pub fn link(task: &Task, post: &mut Post) -> Result<()> {
    let engine = task.engine(Device::Cpu)?;
    let selection = Selection {
        texts: Selected::texts(post)?,
        ..Selection::default()
    };
    let job = Job {
        pairs: None,
        ..task.job.clone()
    };
    let quads = [
        Shared::all(post)?,
        Annotating::all(post)?,
        Described::all(post)?,
    ];
    let input = task.viewing(quads.into_iter().flatten(), |view| {
        Input::read(
            view.snapshot,
            &job,
            selection,
            engine.model(),
            &(),
            &CancellationToken::new(),
        )
    })?;
    let key = |(rank, text): (usize, &Text)| DocumentKey {
        iri: text.document().into_string(),
        part: task.part,
        rank,
    };
    let scope = Scope::of_documents(
        task,
        input.context.entities.terms().to_vec(),
        input.documents.texts.iter().enumerate().map(key).collect(),
        engine.window_index(&input.documents.corpus, &())?,
    );
    post.send(&scope, |outbox| {
        directory::register(task, outbox, &scope, &input)?;
        write::keep_versions(task, outbox, &input)
    })?;
    post.report(Tally {
        documents: input.documents.texts.len(),
        mentions: input.documents.corpus.mentions(),
        notices: input.diagnostics.notices,
        ..Tally::default()
    })
}
