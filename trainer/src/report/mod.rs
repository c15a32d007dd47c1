//! Describes a model and its scores: in Markdown for its model card and the terminal, and as an
//! HTML page with plots.

mod page;
mod table;

pub use table::Table;

use crate::draft::Draft;
use crate::metrics::{Predictions, Tally};
use anyhow::Result;
use relweave_engine::Model;
use relweave_engine::corpus::RelationId;
use relweave_engine::model::{Decision, Kind, Relation, files};
use relweave_engine::rules::Rule;
use std::cmp::Reverse;
use std::io::Write;
use std::path::Path;

const PAGE: &str = "report.html";
const RULES_SHOWN: usize = 15;

pub struct Report {
    about: String,
    /// The results of each evaluation. The table of relations and `before` are for the first.
    predictions: Vec<Predictions>,
    /// The results of the model that training started from.
    before: Option<Predictions>,
    tables: Vec<(&'static str, Table)>,
}

impl Report {
    /// `about` is a sentence or two on how the model was made or evaluated.
    pub fn new(
        model: &Model,
        about: String,
        predictions: Vec<Predictions>,
        mut before: Option<Predictions>,
    ) -> Self {
        let manifest = model.manifest();
        let network = match manifest.kind {
            Kind::Shared => format!(
                "LGCR with a shared encoder, fine-tuned from {}, and ",
                manifest.encoder
            ),
            Kind::Joint => format!(
                "LGCR with a joint encoder, fine-tuned from {}, and ",
                manifest.encoder
            ),
            Kind::Rules => String::new(),
        };
        let is_scored = predictions
            .iter()
            .any(|predictions| predictions.tally(|_| true).wanted > 0);
        let scores = if is_scored {
            "All scores are percentages."
        } else {
            "There were no labels to spare, so it has no scores."
        };
        let Decision {
            threshold,
            sure_threshold,
            ..
        } = manifest.decision;
        let sure = sure_threshold.unwrap_or(threshold);
        let candidates = match sure > threshold {
            true => format!(", and a candidate from {threshold:.2}"),
            false => String::new(),
        };
        let about = format!(
            "{network}{} LogiRE rules. Relations: {}. It writes a fact from a confidence of {sure:.2} up{candidates}. {about} {scores}",
            model.rules().rules.len(),
            manifest.relations.len(),
        );
        before
            .iter_mut()
            .for_each(|before| before.name = format!("{}, by the starting model", before.name));
        let mut tables = vec![
            ("Scores", totals(predictions.iter().chain(&before))),
            ("Sure facts alone", sure_facts(&predictions, sure_threshold)),
            (
                "Each relation",
                by_relation(&manifest.relations, &predictions[0], before.as_ref()),
            ),
            ("The surest rules", best_rules(model, &predictions[0])),
        ];
        tables.retain(|(_, table)| is_scored && !table.rows.is_empty());
        Self {
            about,
            predictions,
            before,
            tables,
        }
    }

    pub fn markdown(&self) -> String {
        let sections = self
            .tables
            .iter()
            .map(|(title, table)| format!("\n## {title}\n\n{}", table.markdown()));
        format!(
            "# A relweave model\n\n{}\n{}",
            table::escape(&self.about),
            sections.collect::<String>()
        )
    }

    /// Saves the model with its card and page, and prints the card.
    pub fn deliver(&self, draft: &Draft, folder: &Path) -> Result<()> {
        draft.save(
            folder,
            [
                (files::CARD, self.markdown()),
                (PAGE, page::page(self).into_string()),
            ],
        )?;
        // The model is saved already, so a closed standard output is not an error.
        _ = std::io::stdout().write_all(self.markdown().as_bytes());
        eprintln!(
            "wrote the model to {}; {} has these scores with plots",
            folder.display(),
            folder.join(PAGE).display()
        );
        Ok(())
    }
}

/// A table row: the name, the number of labelled facts, precision, recall, F1, and any `more`
/// scores.
fn cells(name: String, tally: Tally, more: impl IntoIterator<Item = f32>) -> Vec<String> {
    let scores = [tally.precision(), tally.recall(), tally.f1()]
        .into_iter()
        .chain(more);
    [name, tally.wanted.to_string()]
        .into_iter()
        .chain(scores.map(|score| format!("{score:.1}")))
        .collect()
}

fn totals<'a>(all: impl Iterator<Item = &'a Predictions>) -> Table {
    let row = |predictions: &Predictions| {
        let ranked = [
            Predictions::best([predictions]).1.f1(),
            predictions.auc(),
            predictions.precision_at(500),
            predictions.precision_at(1000),
            predictions.calibration_error(),
        ];
        cells(
            predictions.name.clone(),
            predictions.tally(|_| true),
            ranked,
        )
    };
    Table::new(
        &[
            "on",
            "labelled facts",
            "precision",
            "recall",
            "F1",
            "best F1",
            "AUC",
            "P@500",
            "P@1000",
            "calibration error",
        ],
        all.map(row),
    )
}

/// The scores of the facts that reach the sure threshold. The other tables count candidates too.
fn sure_facts(all: &[Predictions], threshold: Option<f32>) -> Table {
    let row = |predictions: &Predictions| {
        Some(cells(
            predictions.name.clone(),
            predictions.tally_at(threshold?, |_| true),
            [],
        ))
    };
    Table::new(
        &["on", "labelled facts", "precision", "recall", "F1"],
        all.iter().filter_map(row),
    )
}

fn by_relation(
    relations: &[Relation],
    predictions: &Predictions,
    before: Option<&Predictions>,
) -> Table {
    let tally = |predictions: &Predictions, index: usize| {
        predictions.tally(|relation| relation.index() == index)
    };
    let mut tallies: Vec<(usize, Tally)> = (0..relations.len())
        .map(|index| (index, tally(predictions, index)))
        .collect();
    tallies.retain(|(_, tally)| tally.wanted + tally.found > 0);
    tallies.sort_by_key(|(_, tally)| Reverse(tally.wanted));
    let row = |(index, own): (usize, Tally)| {
        let Relation { name, label, .. } = &relations[index];
        let name = if name == label {
            name.clone()
        } else {
            format!("{name} {label}")
        };
        cells(name, own, before.map(|before| tally(before, index).f1()))
    };
    let headers = [
        "relation",
        "labelled facts",
        "precision",
        "recall",
        "F1",
        "F1 before",
    ];
    Table::new(
        &headers[..5 + usize::from(before.is_some())],
        tallies.into_iter().map(row),
    )
}

/// For each of the most frequent relations, the rule that gives the highest confidence on its own.
fn best_rules(model: &Model, predictions: &Predictions) -> Table {
    let table = model.rules();
    let label = |relation: RelationId| model.manifest().relations[relation.index()].label.clone();
    let confidence = |rule: &Rule| table.confidence_alone(rule);
    let mut rules: Vec<_> = table
        .rules
        .iter()
        .filter(|rule| confidence(rule) >= model.manifest().decision.threshold)
        .collect();
    rules.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
    rules.sort_by_cached_key(|rule| {
        (
            Reverse(predictions.tally(|relation| relation == rule.head).wanted),
            rule.head,
        )
    });
    rules.dedup_by_key(|rule| rule.head);
    let rows = rules.iter().take(RULES_SHOWN).map(|rule| {
        vec![
            rule.format(label),
            format!("{:.1}", 100.0 * confidence(rule)),
        ]
    });
    Table::new(&["rule", "confidence alone"], rows)
}
