//! The job's two queries. One whose patterns all have the same subject runs on every part of the graph
//! by itself. Any other runs on the first part, which is sent the triples of the properties that it names.

use super::directory::{Ask, AskIn, Homes};
use super::post::Post;
use super::scope::Scope;
use super::spelling::{SentTerm, quad_letters};
use super::{Tally, Task};
use anyhow::Result;
use oxigraph::model::Quad;
use oxigraph::sparql::CancellationToken;
use relweave_engine::corpus::EntityId;
use relweave_plugin::Error;
use relweave_plugin::Job;
use relweave_plugin::stages::Aliases;
use relweave_plugin::stages::Entities;
use relweave_plugin::stages::Footprint;
use relweave_plugin::stages::View;
use relweave_plugin::stages::asked;
use serde::{Deserialize, Serialize};

quad_letters! {
    /// Has a selected text, and goes to its document's part.
    Holder
}

/// A row of the query for documents.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub document: SentTerm,
    pub text: Option<SentTerm>,
}

/// A row of the query for pairs.
#[derive(Serialize, Deserialize)]
pub struct Query {
    pub head: EntityId,
    pub tail: EntityId,
    pub documents: [Option<SentTerm>; 2],
}

relweave_engine::renumber_fields! { Row {} Query { head, tail } }

pub struct Selections<'a> {
    documents: Option<(&'a str, Footprint)>,
    pairs: Option<(&'a str, Footprint)>,
}

impl<'a> Selections<'a> {
    pub fn of(job: &'a Job) -> Result<Self> {
        let read = |what: &str, query: &'a Option<String>| -> Result<_> {
            let Some(query) = query.as_deref() else {
                return Ok(None);
            };
            match Footprint::of(query)? {
                Footprint::Everything(reason) => Err(Error::Invalid(format!(
                    "the query for {what} would need the whole input on one machine: {reason}"
                )).into()),
                Footprint::Unsteady => Err(Error::Invalid(format!(
                    "the query for {what} would select otherwise in a task that runs again; put a constant in place of NOW, RAND, UUID or BNODE"
                )).into()),
                footprint => Ok(Some((query, footprint))),
            }
        };
        Ok(Self {
            documents: read("documents", &job.documents)?,
            pairs: read("pairs", &job.pairs)?,
        })
    }

    /// Whether the first part needs a quad.
    pub fn joins(&self, quad: &Quad) -> bool {
        [&self.documents, &self.pairs].into_iter().flatten().any(|(_, footprint)| {
            matches!(footprint, Footprint::Properties(named) if named.contains(&quad.predicate))
        })
    }

    /// Runs the queries that join subjects or, without `joining`, the others.
    pub fn run(
        &self,
        task: &Task,
        post: &mut Post,
        view: View,
        aliases: Aliases,
        joining: bool,
    ) -> Result<()> {
        let due = |query: &Option<(&'a str, Footprint)>| {
            let (query, footprint) = query.as_ref()?;
            (joining != matches!(footprint, Footprint::OneSubject)).then_some(*query)
        };
        if let Some(query) = due(&self.documents) {
            send_documents(task, post, view, query)?;
        }
        due(&self.pairs).map_or(Ok(()), |query| send_pairs(task, post, view, aliases, query))
    }
}

fn send_documents(task: &Task, post: &mut Post, view: View, query: &str) -> Result<()> {
    let rows = view.select("documents", query, &["document"], &CancellationToken::new())?;
    post.send_plain(|outbox| {
        for row in rows {
            let row = row?;
            let Some(document) = row.get("document") else {
                continue;
            };
            let (part, text) = (task.part_of(document.as_ref()), row.get("text"));
            let holder = text.and_then(|text| view.quads(None, None, Some(text.as_ref())).next());
            if let Some(holder) = holder {
                outbox.send(part, Holder::of(&holder?))?;
            }
            let (document, text) = (SentTerm(document.clone()), text.cloned().map(SentTerm));
            outbox.send(part, Row { document, text })?;
        }
        Ok(())
    })
}

/// Each question goes to its part, and so will the windows of its ends.
fn send_pairs(
    task: &Task,
    post: &mut Post,
    view: View,
    aliases: Aliases,
    query: &str,
) -> Result<()> {
    let (mut entities, mut tally) = (Entities::new(aliases), Tally::default());
    let rows = asked(
        view,
        query,
        &CancellationToken::new(),
        &mut entities,
        &mut tally.notices,
    )?;
    let scope = Scope::of_entities(task, entities.terms().to_vec());
    let mut sought = rustc_hash::FxHashSet::default();
    post.send(&scope, |outbox| {
        for ([head, tail], documents) in rows {
            let from = scope.owner_of_question(head, tail);
            let documents = documents.map(|document| document.map(SentTerm));
            for (entity, document) in [head, tail].into_iter().zip(documents.clone()) {
                if sought.insert((entity, from)) {
                    let ask = Ask {
                        entity,
                        from,
                        homes: Homes::First,
                    };
                    outbox.send(scope.owner_of_entity(entity), ask)?;
                }
                if let Some(document) = document {
                    outbox.send(
                        task.part_of(document.0.as_ref()),
                        AskIn {
                            document,
                            entity,
                            from,
                        },
                    )?;
                }
            }
            outbox.send(
                from,
                Query {
                    head,
                    tail,
                    documents,
                },
            )?;
        }
        Ok(())
    })?;
    post.report(tally)
}
