//! Lists the properties that a job would write and how each is understood, and those of the user's
//! that it cannot write.

use crate::described::{examples, of_side};
use crate::error::Result;
use crate::graph::view::View;
use crate::job::Job;
use crate::notices::counted;
use crate::prepared::Prepared;
use crate::read::{Input, Selection};
use crate::schema::descriptions::labels;
use crate::schema::unwritten::unwritten;
use crate::schema::{Obstacle, Properties};
use oxigraph::model::NamedNode;
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use relweave_engine::{Engine, Progress};
use std::fmt;

/// One line of [`Relweave::relations`](crate::Relweave::relations). A property that is written in
/// several ways has a line for each.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedProperty {
    pub property: NamedNode,
    pub label: Option<String>,
    pub understood: Understood,
}

/// Where the facts of a property come from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Understood {
    /// It is one of the model's relations.
    BuiltIn,
    /// The same, but the job would write it only if it were asked for.
    OnRequest,
    /// It follows from one of the model's relations, whose subject is its object if `inverse`.
    Mapped {
        relation: NamedNode,
        inverse: bool,
    },
    /// It is marked `rw:Relation`. The numbers count the pairs that the job would read.
    Described {
        examples: usize,
        counterexamples: usize,
    },
    NotWritten(Obstacle),
}

impl fmt::Display for Understood {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BuiltIn => formatter.write_str("built in"),
            Self::OnRequest => formatter.write_str("built in, on request"),
            Self::Mapped { relation, inverse } => {
                let inverse = if *inverse { "the inverse of " } else { "" };
                write!(formatter, "mapped to {inverse}{relation}")
            }
            Self::Described {
                examples: 0,
                counterexamples: 0,
            } => formatter.write_str("described"),
            Self::Described {
                examples,
                counterexamples,
            } => write!(
                formatter,
                "described, with {} and {}",
                counted(*examples, "example"),
                counted(*counterexamples, "counterexample")
            ),
            Self::NotWritten(obstacle) => write!(formatter, "not written: {obstacle}"),
        }
    }
}

/// Reads the job's texts only if there are described relations, to count their examples.
pub fn list<'a>(
    snapshot: &'a Transaction<'a>,
    job: &Job,
    engine: &Engine,
    progress: &dyn Progress,
    token: &CancellationToken,
) -> Result<Vec<ListedProperty>> {
    let graphs = &job.graphs();
    let (view, model) = (View { snapshot, graphs }, engine.model());
    let properties = Properties::of_model(view, model, &job.properties)?;
    let mut occurrences = Vec::new();
    if !properties.descriptions().readable.is_empty() {
        let selection = Selection::read(snapshot, job, token)?;
        let input = Input::read(snapshot, job, selection, model, progress, token)?;
        let Prepared {
            input: Input { context, .. },
            window_index,
            ..
        } = Prepared::new(input, engine, progress)?;
        occurrences = examples::choose_in(&window_index, &context.entities, context.examples());
    }

    let mut lines = Vec::new();
    for (id, _) in properties.all() {
        let forms = job.forms(&properties, id);
        let Some(relation) = model.manifest().relations.get(id.index()) else {
            let count = |holds| of_side(&occurrences, id.index(), holds).count();
            let understood = Understood::Described {
                examples: count(true),
                counterexamples: count(false),
            };
            lines.push((forms[0].property.clone(), None, understood));
            continue;
        };
        let standard = properties.standard(id, job.vocabulary);
        let own = NamedNode::new_unchecked(&relation.iri);
        if forms.is_empty() && job.properties.is_empty() {
            let label = Some(relation.label.clone());
            lines.push((standard.property.clone(), label, Understood::OnRequest));
        }
        for form in forms {
            let (label, understood) = if form == standard || form.property == own {
                (Some(relation.label.clone()), Understood::BuiltIn)
            } else {
                let (relation, inverse) = (own.clone(), form.inverse);
                (None, Understood::Mapped { relation, inverse })
            };
            lines.push((form.property.clone(), label, understood));
        }
    }
    let mut obstacles = unwritten(view, &properties)?;
    obstacles.retain(|property, _| job.properties.is_empty() || job.properties.contains(property));
    lines.retain(|(property, ..)| !obstacles.contains_key(property));
    let obstacles = obstacles.into_iter();
    lines.extend(obstacles.map(|(property, why)| (property, None, Understood::NotWritten(why))));

    let listed = |(property, label, understood): (NamedNode, Option<String>, Understood)| {
        Ok(ListedProperty {
            label: label.or(labels(view, &property)?.into_iter().next()),
            property,
            understood,
        })
    };
    lines.into_iter().map(listed).collect()
}
