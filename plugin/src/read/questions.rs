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

/// A row of the query for pairs: the head and the tail, and the document to read each in, if given.
pub type AskedPair = ([EntityId; 2], [Option<Term>; 2]);

/// Runs the job's query for pairs. Rows that name no two entities are skipped with a notice.
pub fn asked_pairs(
    view: View,
    query: &str,
    token: &CancellationToken,
    entities: &mut Entities,
    notices: &mut Notices,
) -> Result<Vec<AskedPair>> {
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

/// Turns rows into questions for the engine. `texts` gives the node of each text. A row that names
/// a document with several texts gives a question for each text.
pub fn questions(
    asked: impl IntoIterator<Item = AskedPair>,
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
        let [of_head, of_tail] = given.map(|given| {
            given.map_or(&[None][..], |given| {
                documents.get(&given).map_or(&absent, Vec::as_slice)
            })
        });
        for &head_text in of_head {
            questions.extend(of_tail.iter().map(|&tail_text| Question {
                head,
                tail,
                documents: [head_text, tail_text],
            }));
        }
    }
    questions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::iri;

    #[test]
    fn a_row_asks_about_each_text_of_its_document_and_never_about_another() {
        let texts = [("ex:a", 0), ("ex:b", 1), ("ex:a", 2)]
            .map(|(node, id)| (Term::from(iri(node)), DocumentId::new(id)));
        let head_texts = |document: Option<&str>| {
            let documents = [document.map(|node| iri(node).into()), None];
            let asked = [([0, 1].map(EntityId::new), documents)];
            let questions = questions(asked, texts.clone()).into_iter();
            Vec::from_iter(questions.map(|question| Some(question.documents[0]?.index())))
        };
        assert_eq!(head_texts(None), [None]);
        assert_eq!(head_texts(Some("ex:a")), [Some(0), Some(2)]);
        assert!(matches!(head_texts(Some("ex:empty"))[..], [Some(3..)]));
    }
}
