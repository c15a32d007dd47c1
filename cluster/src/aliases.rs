//! Which IRI of an `owl:sameAs` entity facts are about depends on which have a name. A name is with
//! the owner of its subject, so that part is asked before the aliases are shared.

use super::Task;
use super::post::{Outbox, Post};
use super::shards::{Stored, name};
use super::spelling::{SentTerm, quad_letters};
use anyhow::Result;
use oxigraph::model::{Quad, Term};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

quad_letters! {
    /// For the first part.
    AliasName
}

/// One end of an `owl:sameAs`, for its owner.
#[derive(Serialize, Deserialize)]
struct Alias(SentTerm);

relweave_engine::renumber_fields! { Alias {} }

pub fn ask_for_names(task: &Task, outbox: &mut Outbox, same_as: &Quad) -> Result<()> {
    [same_as.subject.clone().into(), same_as.object.clone()]
        .into_iter()
        .try_for_each(|end: Term| outbox.send(task.part_of(end.as_ref()), Alias(SentTerm(end))))
}

/// Sends the first part one name of each alias that has any.
pub fn send_names(_: &Task, post: &mut Post) -> Result<()> {
    let aliases = post.plain::<Alias>()?.into_iter();
    let mut waiting: FxHashSet<Term> = aliases.map(|alias| alias.0.0).collect();
    if waiting.is_empty() {
        return Ok(());
    }
    let mut names = Stored::all(post)?;
    names.retain(|quad| name(quad).is_some() && waiting.remove(&quad.subject.clone().into()));
    post.send_plain(|outbox| {
        names
            .iter()
            .try_for_each(|quad| outbox.send(0, AliasName::of(quad)))
    })
}
