//! The read stage: from a store snapshot to the documents, graph context and asked pairs of a job.

pub mod annotations;
pub mod context;
mod dates;
pub mod diagnostics;
pub mod known;
pub mod labels;
pub mod mentions;
mod offsets;
pub mod questions;
mod selection;
pub mod texts;
pub mod verdicts;

pub use annotations::annotations;
pub use context::GraphContext;
pub use mentions::Linking;
pub use selection::Selection;

use crate::error::{Error, Result};
use crate::graph::aliases::Aliases;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::job::Job;
use crate::schema::Properties;
use diagnostics::Diagnostics;
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use relweave_engine::corpus::{Corpus, Document, DocumentId, EntityId, Mention};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_engine::plan::Question;
use relweave_engine::renumber::{Listed, Numbering, Renumber};
use relweave_engine::{Model, Progress, Stage};
use texts::Text;

/// All that a job reads from the store.
pub struct Input {
    pub documents: Documents,
    pub context: GraphContext,
    /// The pairs that the user asked about, if the job has a query for them.
    pub questions: Option<Vec<Question>>,
    pub diagnostics: Diagnostics,
}

/// The texts of a job, and the mentions that were found in them.
pub struct Documents {
    /// One for each document of the corpus, in the same order.
    pub texts: Vec<Text>,
    pub corpus: Corpus,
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
    #[tracing::instrument(name = "read", skip_all)]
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
        let numeric = documents.iter().flat_map(numeric).collect();
        let context = GraphContext::read(view, relations, properties, entities, given, numeric)?;
        let questions = asked.map(|asked| {
            let asked = asked
                .into_iter()
                .map(|(ends, given)| (ends.map(|end| new.entity(end)), given));
            let nodes = texts.iter().map(|text| text.node.clone().into());
            questions::questions(asked, nodes.zip((0..).map(DocumentId::new)))
        });
        let corpus = Corpus {
            documents,
            entities: context.entities.kinds(),
        };
        Ok(Self {
            diagnostics: Diagnostics::read(view, &texts, names, notices)?,
            documents: Documents { texts, corpus },
            context,
            questions,
        })
    }
}

/// The entities that a document mentions with a digit.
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
