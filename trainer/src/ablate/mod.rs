//! The papers' ablation experiments, on the dev articles. Each prints a table.

mod deletion;
mod encoded;
mod irrelevant;
mod masking;
mod variants;

use crate::data::{Article, Splits, Variation};
use crate::evaluation::Evaluation;
use crate::metrics::Predictions;
use crate::report::Table;
use anyhow::{Context, Result};
use deletion::Survivors;
use encoded::{Condition, EncodedPairs};
use masking::Masking;
use relweave_engine::Engine;
use relweave_engine::plan::Cutter;
use std::io::Write;
use std::time::Instant;

/// The numbers of irrelevant paths that are added to each pair.
const ADDED_PATHS: [usize; 5] = [0, 1, 3, 7, 15];
/// The shares of each pair's bridges that are masked.
const MASKED_SHARES: [f32; 4] = [0.0, 0.25, 0.5, 0.75];
/// The number of dev articles on which a joint model is scored.
const JOINT_ARTICLES: usize = 20;

/// The experiments on one model with a shared encoder.
pub struct Ablations<'a> {
    engine: &'a Engine,
    dev: &'a [Article],
    /// Pairs within articles, pairs across the two halves of an article, and the latter in a corpus
    /// where unrelated articles share names.
    evaluations: [Evaluation; 3],
    /// The pairs of each evaluation.
    encoded: Vec<EncodedPairs<'a>>,
    variants: Vec<(&'static str, Engine)>,
}

impl<'a> Ablations<'a> {
    /// Trains each variant for `epochs`.
    pub fn new(engine: &'a Engine, splits: &'a Splits, epochs: f32) -> Result<Self> {
        let dev = &splits.dev;
        let evaluations = [
            Evaluation::within(dev, cutter(engine)?)?,
            Evaluation::across(dev, splits.distractors(), cutter(engine)?)?,
            Evaluation::joined(
                dev,
                Variation::halved,
                splits.implications(),
                cutter(engine)?,
            )?
            .between_windows("halves among joined articles"),
        ];
        Ok(Self {
            variants: variants::train(engine.model(), splits, epochs)?,
            encoded: evaluations
                .iter()
                .map(|evaluation| EncodedPairs::of(engine, evaluation))
                .collect::<Result<_>>()?,
            evaluations,
            engine,
            dev,
        })
    }

    pub fn print(&self) -> Result<()> {
        let cutter = cutter(self.engine)?;
        let globals = Vec::from_iter(self.global_graphs().map(|(_, global)| global));
        let with_irrelevant =
            irrelevant::predictions(self.dev, self.engine, cutter, &globals, &ADDED_PATHS)?;
        print("The parts of LGCR", &self.parts(&with_irrelevant)?)?;
        print(
            "F1 across, as irrelevant paths are added",
            &self.irrelevant_paths(&with_irrelevant),
        )?;
        print("Best F1 as bridges are masked", &self.masking()?)?;
        print("F1 at the model's thresholds", &self.rules()?)?;
        print(
            "Right facts that remain when sentences are blanked",
            &deletion_table(self.dev, self.engine)?,
        )
    }

    /// The global graphs to compare, with their names: the model's own, none, and each variant's.
    fn global_graphs(&self) -> impl Iterator<Item = (&str, Option<&Engine>)> {
        let variants = self
            .variants
            .iter()
            .map(|(name, engine)| (*name, Some(engine)));
        [
            ("the model", Some(self.engine)),
            ("local scores alone", None),
        ]
        .into_iter()
        .chain(variants)
    }

    /// The score of each global graph. `with_irrelevant` is the result of [`irrelevant::predictions`].
    fn parts(&self, with_irrelevant: &[Vec<Predictions>]) -> Result<Table> {
        let mut rows = Vec::new();
        for ((name, global), with_irrelevant) in self.global_graphs().zip(with_irrelevant) {
            let condition = Condition {
                global,
                ..Condition::default()
            };
            let figures = self
                .encoded
                .iter()
                .map(|pairs| Ok(best_f1(&pairs.predictions(condition)?)));
            let mut figures = figures.collect::<Result<Vec<_>>>()?;
            let last = &with_irrelevant[with_irrelevant.len() - 1];
            figures.extend([best_f1(last), f1(last)]);
            rows.push(row(name, figures));
        }
        let headers = [
            "",
            "within, best F1",
            "across, best F1",
            "among joined articles, best F1",
            "with 15 irrelevant paths, best F1",
            "the same, at the threshold for none",
        ];
        Ok(Table::new(&headers, rows))
    }

    fn irrelevant_paths(&self, with_irrelevant: &[Vec<Predictions>]) -> Table {
        let mut rows = Vec::new();
        for ((name, _), predictions) in self.global_graphs().zip(with_irrelevant).take(2) {
            let at = |threshold| format!("{name}, at the {threshold}");
            rows.push(row(&at("threshold for none"), predictions.iter().map(f1)));
            rows.push(row(&at("best threshold"), predictions.iter().map(best_f1)));
        }
        Table::new(
            &row("paths added", ADDED_PATHS.map(|added| added as f32)),
            rows,
        )
    }

    fn masking(&self) -> Result<Table> {
        let mut rows = Vec::new();
        for (pairs, evaluation) in self.encoded.iter().zip(&self.evaluations) {
            for (at_random, order) in [(false, "lowest effect first"), (true, "at random")] {
                let masked = |share| {
                    let condition = Condition {
                        global: Some(self.engine),
                        masking: Some(Masking { share, at_random }),
                        added_paths: 0,
                    };
                    Ok(best_f1(&pairs.predictions(condition)?))
                };
                let figures: Vec<f32> = MASKED_SHARES
                    .into_iter()
                    .map(masked)
                    .collect::<Result<_>>()?;
                rows.push(row(&format!("{}, {order}", evaluation.name), figures));
            }
        }
        let shares = MASKED_SHARES.map(|share| 100.0 * share);
        Ok(Table::new(&row("share masked, in percent", shares), rows))
    }

    fn rules(&self) -> Result<Table> {
        let mut rows = Vec::new();
        for (name, no_rules) in [("with rules", false), ("without rules", true)] {
            let predictions = self
                .evaluations
                .iter()
                .map(|evaluation| evaluation.predictions(self.engine, no_rules));
            rows.push(row(
                name,
                predictions.collect::<Result<Vec<_>>>()?.iter().map(f1),
            ));
        }
        Ok(Table::new(
            &["", "within", "across", "among joined articles"],
            rows,
        ))
    }
}

/// Prints the scores and times of a model with a shared encoder, and of one that encodes each path
/// jointly.
pub fn compare_encoders(shared: &Engine, joint: &Engine, dev: &[Article]) -> Result<()> {
    let dev = &dev[..dev.len().min(JOINT_ARTICLES)];
    let mut rows = Vec::new();
    for (name, engine) in [("shared", shared), ("joint", joint)] {
        let cutter = cutter(engine)?;
        let mut figures = Vec::new();
        for evaluation in [
            Evaluation::within(dev, cutter)?,
            Evaluation::across(dev, &[], cutter)?,
        ] {
            let began = Instant::now();
            figures.push(best_f1(&evaluation.predictions(engine, true)?));
            figures.push(began.elapsed().as_secs_f32());
        }
        rows.push(row(name, figures));
    }
    let headers = [
        "encoder",
        "within, best F1",
        "seconds",
        "across, best F1",
        "seconds",
    ];
    let title = format!("Shared against joint, on {} articles", dev.len());
    print(&title, &Table::new(&headers, rows))
}

fn deletion_table(dev: &[Article], engine: &Engine) -> Result<Table> {
    let Survivors {
        tried,
        without_cited,
        without_others,
    } = deletion::survivors(dev, engine)?;
    let percent = |count: usize| [100.0 * count as f32 / tried.max(1) as f32];
    let rows = [
        row("the cited ones", percent(without_cited)),
        row("as many others", percent(without_others)),
    ];
    Ok(Table::new(
        &["blanked", &format!("percent of {tried} facts")],
        rows,
    ))
}

fn cutter(engine: &Engine) -> Result<&Cutter> {
    engine.cutter().context("the model has only rules")
}

fn row(name: &str, figures: impl IntoIterator<Item = f32>) -> Vec<String> {
    [name.into()]
        .into_iter()
        .chain(figures.into_iter().map(|figure| format!("{figure:.1}")))
        .collect()
}

fn print(title: &str, table: &Table) -> Result<()> {
    Ok(writeln!(
        std::io::stdout(),
        "## {title}\n\n{}",
        table.markdown()
    )?)
}

fn f1(predictions: &Predictions) -> f32 {
    predictions.tally(|_| true).f1()
}

fn best_f1(predictions: &Predictions) -> f32 {
    Predictions::best([predictions]).1.f1()
}
