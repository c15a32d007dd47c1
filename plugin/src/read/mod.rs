//! The read stage: from a store snapshot to the engine's corpus, premises and questions.

mod aliases;
mod annotations;
pub mod entities;
pub mod idle;
pub mod labels;
mod mentions;
mod offsets;
mod selection;
pub mod texts;
pub mod view;

pub use aliases::Aliases;
pub use annotations::annotations;
pub use mentions::Linking;
pub use selection::Selection;

use crate::error::{Error, Result};
use crate::job::Job;
use crate::review::Verdicts;
use crate::schema::{Constraints, Properties};
use crate::summary::{Notice, Notices};
use entities::Entities;
use oxigraph::model::{NamedNode, Term, Triple as RdfTriple};
use oxigraph::sparql::{CancellationToken, QuerySolutionIter};
use oxigraph::store::Transaction;
use relweave_engine::corpus::{Corpus, DocumentId, EntityId, EntityKind, RelationId, Triple};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_engine::plan::Question;
use relweave_engine::{Model, Progress, Stage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use texts::Text;
use view::View;

/// All that a job needs of the store.
pub struct Input {
    pub graphs: Vec<NamedNode>,
    /// One for each document of the corpus.
    pub texts: Vec<Text>,
    pub corpus: Corpus,
    pub entities: Entities,
    pub properties: Properties,
    pub constraints: Constraints,
    /// The user's triples of the model's relations, each with the form that the graph has it in.
    pub known: BTreeMap<Triple, RdfTriple>,
    pub rejected: FxHashSet<Triple>,
    pub questions: Option<Vec<Question>>,
    pub notices: Notices,
    /// How many names the graph has, where some document needed linking.
    names: Option<usize>,
    /// Where no text was found, a property that seems to hold some.
    other_text: Option<NamedNode>,
    /// For each relation, whether its tail may be any named entity and not only a date or number.
    named_tails: Vec<bool>,
    /// The entities whose mentions have digits: dates and numbers that an annotation gave an IRI.
    numeric: FxHashSet<EntityId>,
}

/// What reading needs of a model.
pub struct Knowledge<'a> {
    pub relations: &'a [Relation],
    pub lexicon: &'a Lexicon,
}

impl<'a> From<&'a Model> for Knowledge<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            relations: &model.manifest().relations,
            lexicon: model.lexicon(),
        }
    }
}

/// A row of the user's pairs: head, tail, and the documents of each.
type Asked = ([EntityId; 2], [Option<Term>; 2]);

impl Input {
    pub fn read<'a, 'm>(
        snapshot: &'a Transaction<'a>,
        job: &Job,
        selection: Selection,
        knowledge: impl Into<Knowledge<'m>>,
        progress: &dyn Progress,
        token: &CancellationToken,
    ) -> Result<Self> {
        let (
            Selection {
                texts,
                partial,
                mut notices,
            },
            graphs,
        ) = (selection, job.graphs());
        let view = View {
            snapshot,
            graphs: &graphs,
        };
        let Knowledge { relations, lexicon } = knowledge.into();
        let (mut entities, properties) = (
            Entities::new(Aliases::read(view)?),
            Properties::read(view, relations)?,
        );
        // The user's query stays on this thread, whose stack is deep enough for it.
        let mut annotated = Ok(Default::default());
        let (asked, known) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| annotated = annotations(view, &texts, partial));
            let rows = job
                .pairs
                .as_deref()
                .map(|query| view.select("pairs", query, &["head", "tail"], token))
                .transpose()?;
            let asked = rows
                .map(|rows| asked(rows, &mut entities, &mut notices))
                .transpose()?;
            Ok::<_, Error>((asked, known(view, &properties, &mut entities)?))
        })?;
        progress.advance(0)?;
        progress.begin(Stage::Link, 0);
        let mut linking = Linking {
            view,
            lexicon,
            entities: &mut entities,
            notices: &mut notices,
        };
        let (mut documents, names) = linking.documents(&texts, annotated?)?;

        let renumbered = entities.sort();
        let new = |entity: EntityId| renumbered[entity.index()];
        let mut numeric = FxHashSet::default();
        for document in &mut documents {
            document
                .topic
                .iter_mut()
                .for_each(|topic| topic.entity = new(topic.entity));
            for mention in &mut document.mentions {
                mention.entity = new(mention.entity);
                numeric.extend(
                    document.text[mention.span.range()]
                        .contains(|c: char| c.is_ascii_digit())
                        .then_some(mention.entity),
                );
            }
        }
        let known = known.into_iter().map(|(triple, given)| {
            (
                Triple {
                    head: new(triple.head),
                    tail: new(triple.tail),
                    ..triple
                },
                given,
            )
        });
        let corpus = Corpus {
            documents,
            entities: entities.kinds(),
        };
        let rejected = Verdicts::read(snapshot, relations)?.rejected;
        let rejected = rejected
            .iter()
            .flat_map(|triple| properties.ruled_out_by(triple, &entities))
            .collect();
        Ok(Self {
            questions: asked.map(|asked| questions(asked, &texts, new)),
            constraints: Constraints::read(view, &properties, &entities)?,
            named_tails: relations
                .iter()
                .map(|relation| {
                    relation.tails.is_empty() || relation.tails.contains(&EntityKind::Named)
                })
                .collect(),
            known: known.collect(),
            other_text: if texts.is_empty() {
                idle::likely_text_property(view)?
            } else {
                None
            },
            graphs,
            texts,
            corpus,
            entities,
            properties,
            rejected,
            notices,
            names,
            numeric,
        })
    }

    /// Whether a triple may be a fact or a premise.
    pub fn admits(&self, triple: Triple) -> bool {
        let fitting_tail = self.named_tails[triple.relation.index()]
            || self.corpus.entities[triple.tail.index()] != EntityKind::Named
            || self.numeric.contains(&triple.tail);
        fitting_tail && !self.rejected.contains(&triple) && self.constraints.allow(triple)
    }

    /// The other values that the user's graph has, where a relation takes only one.
    pub fn rivals(&self, fact: Triple) -> impl Iterator<Item = &Term> {
        let form = self.properties.standard(fact.relation, Default::default());
        let single = self.constraints.is_single_valued(form) && !self.known.contains_key(&fact);
        let first = Triple {
            tail: EntityId::new(0),
            relation: RelationId::new(0),
            ..fact
        };
        let given = self
            .known
            .range(first..)
            .map(|(triple, _)| triple)
            .take_while(move |triple| single && triple.head == fact.head);
        let tails = given
            .filter(move |triple| triple.relation == fact.relation)
            .map(|triple| self.entities.term(triple.tail));
        tails.filter(move |&tail| !entities::is_within(tail, self.entities.term(fact.tail)))
    }
}

fn asked(
    rows: QuerySolutionIter,
    entities: &mut Entities,
    notices: &mut Notices,
) -> Result<Vec<Asked>> {
    let mut asked = Vec::new();
    for row in rows {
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
                format_args!("in the pair {head} {tail}"),
            ),
            _ => notices.add(Notice::PairWithoutPath, format_args!("{head} {tail}")),
        }
    }
    Ok(asked)
}

fn questions(
    asked: Vec<Asked>,
    texts: &[Text],
    renumbered: impl Fn(EntityId) -> EntityId,
) -> Vec<Question> {
    let mut documents = FxHashMap::<Term, Vec<Option<DocumentId>>>::default();
    for (index, text) in texts.iter().enumerate() {
        documents
            .entry(text.node.clone().into())
            .or_default()
            .push(Some(DocumentId::new(index)));
    }
    // A document without a text has no window, and so gives the pair no path.
    let absent = [Some(DocumentId::new(texts.len()))];
    let mut questions = Vec::new();
    for (pair, given) in asked {
        let [head, tail] = pair.map(&renumbered);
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

/// Where the graph has a triple in several forms, the first in the order of their spelling stands for it.
fn known(
    view: View,
    properties: &Properties,
    entities: &mut Entities,
) -> Result<FxHashMap<Triple, RdfTriple>> {
    let mut known = FxHashMap::<Triple, RdfTriple>::default();
    for (relation, form) in properties.readable() {
        for quad in view.with(&[form.property.as_ref()]) {
            let given = RdfTriple::from(quad?);
            let (Some(subject), Some(object)) = (
                entities.add(&given.subject.clone().into()),
                entities.add(&given.object),
            ) else {
                continue;
            };
            let (head, tail) = form.turn(subject, object);
            let first = known
                .entry(Triple {
                    head,
                    tail,
                    relation,
                })
                .or_insert_with(|| given.clone());
            if *first != given && given.to_string() < first.to_string() {
                *first = given;
            }
        }
    }
    Ok(known)
}
