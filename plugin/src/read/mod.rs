//! The read stage: from a store snapshot to the engine's corpus, premises and questions.

mod aliases;
pub mod annotations;
mod dates;
pub mod entities;
pub mod idle;
pub mod known;
pub mod labels;
pub mod mentions;
mod offsets;
pub mod questions;
#[cfg(test)]
pub mod samples;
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
use crate::summary::Notices;
use entities::Entities;
use oxigraph::model::{NamedNode, Term, Triple as RdfTriple};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use relweave_engine::corpus::{
    Corpus, Document, DocumentId, EntityId, EntityKind, Mention, RelationId, Triple,
};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_engine::plan::Question;
use relweave_engine::renumber::{Listed, Numbering, Renumber};
use relweave_engine::{Model, Progress, Stage};
use rustc_hash::FxHashSet;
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
    pub numeric: FxHashSet<EntityId>,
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

impl Input {
    pub fn read<'a, 'm>(
        snapshot: &'a Transaction<'a>,
        job: &Job,
        selection: Selection,
        knowledge: impl Into<Knowledge<'m>>,
        progress: &dyn Progress,
        token: &CancellationToken,
    ) -> Result<Self> {
        let Selection {
            texts,
            partial,
            mut notices,
        } = selection;
        let Knowledge { relations, lexicon } = knowledge.into();
        let view = View {
            snapshot,
            graphs: &job.graphs(),
        };
        let mut entities = Entities::new(Aliases::read(view)?);
        let properties = Properties::read(view, relations)?;
        // The user's query stays on this thread, whose stack is deep enough for it.
        let mut annotated = Ok(Default::default());
        let (asked, given) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| annotated = annotations(view, &texts, partial));
            let asked = |query| questions::asked(view, query, token, &mut entities, &mut notices);
            let asked = job.pairs.as_deref().map(asked).transpose()?;
            Ok::<_, Error>((asked, known::given(view, &properties, &mut entities)?))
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

        let mut new = &Listed {
            entities: entities.sort(),
            ..Listed::default()
        };
        documents.renumber(&mut new);
        let given = given.into_iter().map(|(mut triple, given)| {
            triple.renumber(&mut new);
            (triple, given)
        });
        let mut input = Self::of_graph(view, relations, properties, entities, given)?;
        input.questions = asked.map(|asked| {
            let asked = asked
                .into_iter()
                .map(|(ends, given)| (ends.map(|end| new.entity(end)), given));
            let nodes = texts.iter().map(|text| text.node.clone().into());
            questions::questions(asked, nodes.zip((0..).map(DocumentId::new)))
        });
        if texts.is_empty() {
            input.other_text = idle::likely_text_property(view)?;
        }
        input.numeric = documents.iter().flat_map(numeric).collect();
        input.corpus.documents = documents;
        Ok(Self {
            texts,
            notices,
            names,
            ..input
        })
    }

    /// What the graph says of some entities, which are in order. It has no documents.
    pub fn of_graph(
        view: View,
        relations: &[Relation],
        properties: Properties,
        entities: Entities,
        given: impl IntoIterator<Item = (Triple, RdfTriple)>,
    ) -> Result<Self> {
        let rejected = Verdicts::read(view.snapshot, relations)?.rejected;
        let rejected = rejected
            .iter()
            .flat_map(|triple| properties.ruled_out_by(triple, &entities));
        let takes_names = |relation: &Relation| {
            relation.tails.is_empty() || relation.tails.contains(&EntityKind::Named)
        };
        Ok(Self {
            graphs: view.graphs.to_vec(),
            texts: Vec::new(),
            corpus: Corpus {
                documents: Vec::new(),
                entities: entities.kinds(),
            },
            constraints: Constraints::read(view, &properties, &entities)?,
            known: known::known(given),
            rejected: rejected.collect(),
            named_tails: relations.iter().map(takes_names).collect(),
            entities,
            properties,
            questions: None,
            notices: Notices::default(),
            names: None,
            other_text: None,
            numeric: FxHashSet::default(),
        })
    }

    /// Counts the statements that were refused for a domain or range.
    pub fn note_ruled_out(&self, refused: &[Triple], notices: &mut Notices) {
        for &triple in refused
            .iter()
            .filter(|&&triple| !self.constraints.allow(triple))
        {
            let form = self
                .properties
                .standard(triple.relation, Default::default());
            let [head, tail] = [triple.head, triple.tail].map(|end| self.entities.term(end));
            notices.add_ruled_out(head, &form.property, tail);
        }
    }

    /// Whether a triple may be a fact or a premise.
    pub fn admits(&self, triple: Triple) -> bool {
        let fitting_tail = self.named_tails[triple.relation.index()]
            || self.corpus.entities[triple.tail.index()] != EntityKind::Named
            || self.numeric.contains(&triple.tail);
        fitting_tail && !self.rejected.contains(&triple) && self.constraints.allow(triple)
    }

    fn is_single_valued(&self, relation: RelationId) -> bool {
        self.constraints
            .is_single_valued(self.properties.standard(relation, Default::default()))
    }

    /// The user's triples that have the head and the relation of a fact.
    fn alike(&self, fact: Triple) -> impl Iterator<Item = (&Triple, &RdfTriple)> {
        let first = Triple {
            tail: EntityId::new(0),
            relation: RelationId::new(0),
            ..fact
        };
        self.known
            .range(first..)
            .take_while(move |(triple, _)| triple.head == fact.head)
            .filter(move |(triple, _)| triple.relation == fact.relation)
    }

    /// Whether the user's graph has a fact, or has its date more exactly.
    pub fn is_known(&self, fact: Triple) -> bool {
        let found = self.entities.term(fact.tail);
        let is_implied = || {
            self.alike(fact)
                .any(|(_, given)| dates::implies(&given.object, found))
        };
        self.known.contains_key(&fact) || (found.is_literal() && is_implied())
    }

    /// Whether one of the user's triples bears on facts that have another tail, in
    /// [`Self::is_known`] or [`Self::rivals`].
    pub fn bears_on_other_tails(&self, relation: RelationId, object: &Term) -> bool {
        self.is_single_valued(relation) || object.is_literal()
    }

    /// The other values that the user's graph has, where a relation takes only one.
    pub fn rivals(&self, fact: Triple) -> impl Iterator<Item = &Term> {
        let single = self.is_single_valued(fact.relation) && !self.is_known(fact);
        let found = self.entities.term(fact.tail);
        let given = single.then(|| self.alike(fact)).into_iter().flatten();
        given
            .filter(move |(_, given)| !dates::agree(&given.object, found))
            .map(|(triple, _)| self.entities.term(triple.tail))
    }
}

fn numeric(document: &Document) -> impl Iterator<Item = EntityId> {
    let has_digit = |mention: &&Mention| {
        document.text[mention.span.range()].contains(|c: char| c.is_ascii_digit())
    };
    document
        .mentions
        .iter()
        .filter(has_digit)
        .map(|mention| mention.entity)
}
