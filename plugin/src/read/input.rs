//! Runs the readers of this folder in order, and lists what they need from the graph.

use super::context::GraphContext;
use super::diagnostics::Diagnostics;
use super::documents::Documents;
use super::mentions::Linking;
use super::selection::Selection;
use super::{annotations, known, labels, mentions, questions, verdicts};
use crate::error::{Error, Result};
use crate::graph::aliases::Aliases;
use crate::graph::entities::Entities;
use crate::graph::needs::Need;
use crate::graph::view::View;
use crate::job::Job;
use crate::notices::counted;
use crate::schema::descriptions::{self, Descriptions};
use crate::schema::{Constraints, Properties, unwritten};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use relweave_engine::corpus::Corpus;
use relweave_engine::link::Lexicon;
use relweave_engine::model::{Kind, Relation};
use relweave_engine::plan::Question;
use relweave_engine::renumber::{IdLists, Numbering, Renumber};
use relweave_engine::{Model, Progress, Stage};

/// All that a job reads from the store.
pub struct Input {
    pub documents: Documents,
    pub context: GraphContext,
    /// The pairs that the user asked about, if the job has a query for them.
    pub questions: Option<Vec<Question>>,
    pub diagnostics: Diagnostics,
}

/// The parts of a model that the read stage uses. A trainer has them before it has a model.
pub struct ModelInfo<'a> {
    pub relations: &'a [Relation],
    pub lexicon: &'a Lexicon,
    pub reads_descriptions: bool,
}

impl<'a> From<&'a Model> for ModelInfo<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            relations: &model.manifest().relations,
            lexicon: model.lexicon(),
            reads_descriptions: model.manifest().described.is_some(),
        }
    }
}

/// The triples that [`Input::read`] looks at. It reads types and the class hierarchy only
/// `with_classes`, that is, if some relation has a class as its domain or range.
pub fn needs(with_classes: bool) -> Vec<Need> {
    let mut needs = [
        Aliases::NEEDS,
        Properties::NEEDS,
        Constraints::NEEDS,
        descriptions::NEEDS,
        unwritten::NEEDS,
        verdicts::NEEDS,
        annotations::NEEDS,
        labels::NEEDS,
        mentions::NEEDS,
    ]
    .concat();
    if with_classes {
        needs.extend(Constraints::CLASS_NEEDS);
    }
    needs
}

impl Input {
    #[tracing::instrument(name = "read", skip_all)]
    pub fn read<'a, 'm>(
        snapshot: &'a Transaction<'a>,
        job: &Job,
        selection: Selection,
        model: impl Into<ModelInfo<'m>>,
        progress: &dyn Progress,
        token: &CancellationToken,
    ) -> Result<Self> {
        let Selection {
            texts,
            partial,
            mut notices,
        } = selection;
        let ModelInfo {
            relations,
            lexicon,
            reads_descriptions,
        } = model.into();
        let view = View {
            snapshot,
            graphs: &job.graphs(),
        };
        let mut entities = Entities::new(Aliases::read(view)?);
        let descriptions =
            Descriptions::read(view, relations, reads_descriptions, &job.properties)?;
        let properties = Properties::with_descriptions(view, relations, descriptions)?;
        // The user's query stays on this thread, whose stack is deep enough for it.
        let mut annotated = Ok(Default::default());
        let (asked, mut known) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| annotated = annotations::annotations(view, &texts, partial));
            let ask =
                |query| questions::asked_pairs(view, query, token, &mut entities, &mut notices);
            let asked = job.pairs.as_deref().map(ask).transpose()?;
            let known = known::known_triples(view, &properties, &mut entities)?;
            Ok::<_, Error>((asked, known))
        })?;
        progress.advance(0)?;
        progress.begin(Stage::Link, 0);
        let mut linking = Linking {
            view,
            lexicon,
            entities: &mut entities,
            notices: &mut notices,
        };
        let (mut linked, name_count) = linking.documents(&texts, annotated?)?;

        // Entities were numbered as they were met. Sorting makes ids independent of the store's order.
        let mut sorted_ids = &IdLists {
            entities: entities.sort(),
            ..IdLists::default()
        };
        linked.renumber(&mut sorted_ids);
        for (triple, _) in &mut known {
            triple.renumber(&mut sorted_ids);
        }
        let corpus = Corpus {
            documents: linked,
            entities: entities.kinds(),
        };
        let documents = Documents { texts, corpus };
        let questions = asked.map(|asked| {
            let asked = asked
                .into_iter()
                .map(|(ends, nodes)| (ends.map(|end| sorted_ids.entity(end)), nodes));
            questions::questions(asked, documents.nodes())
        });
        let numeric = documents.numeric_entities();
        Ok(Self {
            context: GraphContext::read(view, relations, properties, entities, known, numeric)?,
            diagnostics: Diagnostics::read(view, &documents, name_count, notices)?,
            documents,
            questions,
        })
    }

    /// Says why a job had nothing to work on: what was looked for, and what was found.
    pub fn why_idle(&self, job: &Job, model: &Model) -> String {
        if model.manifest().kind == Kind::Rules {
            return format!(
                "the model has only rules, and they derive nothing from the {} of its relations",
                counted(self.context.known.len(), "triple")
            );
        }
        self.diagnostics
            .why_no_pairs(&self.documents, self.questions.as_deref(), job)
    }
}
