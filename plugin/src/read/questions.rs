//! The pairs that the user asks about.

use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::notices::{Notice, Notices, mentioned};
use oxigraph::model::Term;
use oxigraph::sparql::CancellationToken;
use relweave_engine::corpus::{DocumentId, EntityId};
use relweave_engine::plan::Question;
use rustc_hash::FxHashMap;

/// A row of the user's pairs: head, tail, and the documents of each.
pub type Asked = ([EntityId; 2], [Option<Term>; 2]);

pub fn asked(
    view: View,
    query: &str,
    token: &CancellationToken,
    entities: &mut Entities,
    notices: &mut Notices,
) -> Result<Vec<Asked>> {
    let mut asked = Vec::new();
    for row in view.select("pairs", query, &["head", "tail"], token)? {
        let row = row?;
        let (Some(head), Some(tail)) = (row.get("head"), row.get("tail")) else {
            continue;
        };
        match (entities.add(head), entities.add(tail)) {
            (Some(head), Some(tail)) => asked.push((
                [head, tail],
                ["headDocument", "tailDocument"].map(|name| row.get(name).cloned()),
            )),
            _ if head.is_blank_node() || tail.is_blank_node() => notices.add(
                Notice::BlankEntity,
                format_args!("in the pair {} {}", mentioned(head), mentioned(tail)),
            ),
            _ => notices.add_pathless(head, tail),
        }
    }
    Ok(asked)
}

/// `texts` has the document of each text that a row may name.
pub fn questions(
    asked: impl IntoIterator<Item = Asked>,
    texts: impl IntoIterator<Item = (Term, DocumentId)>,
) -> Vec<Question> {
    let mut documents = FxHashMap::<Term, Vec<Option<DocumentId>>>::default();
    for (document, text) in texts {
        documents.entry(document).or_default().push(Some(text));
    }
    // A document without a text has no window, and so gives the pair no path.
    let absent = [Some(DocumentId::new(u32::MAX as usize))];
    let mut questions = Vec::new();
    for ([head, tail], given) in asked {
        let [near, far] = given.map(|given| {
            given.map_or(&[None][..], |given| {
                documents.get(&given).map_or(&absent, Vec::as_slice)
            })
        });
        for &near in near {
            questions.extend(far.iter().map(|&far| Question {
                head,
                tail,
                documents: [near, far],
            }));
        }
    }
    questions
}
