//! The papers' experiments, on dev. Each prints a table.

mod deletion;
mod irrelevant;
mod scorer;
mod variants;

use crate::data::{Article, Splits, Variation};
use crate::evaluation::Evaluation;
use crate::metrics::Marks;
use crate::report::Table;
use anyhow::{Context, Result};
use relweave_engine::Engine;
use relweave_engine::plan::Cutter;
use relweave_engine::runtime::Graph;
use scorer::{Case, Masking, Scorer};
use std::io::Write;
use std::time::Instant;

/// The numbers of irrelevant paths that are added to each pair.
const ADDED: [usize; 5] = [0, 1, 3, 7, 15];
const MASKED: [f32; 4] = [0.0, 0.25, 0.5, 0.75];
/// The dev articles that a joint model is scored on.
const JOINT_ARTICLES: usize = 20;

/// A shared model, the variants of its global graph, and dev.
pub struct Study<'a> {
    engine: &'a Engine,
    dev: &'a [Article],
    /// Within articles, across their halves, and across halves that are mixed with joined articles.
    evaluations: [Evaluation; 3],
    /// One for each evaluation.
    cases: Vec<Case>,
    scorer: Scorer,
    graphs: Vec<(&'static str, Option<Graph>)>,
}

impl<'a> Study<'a> {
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
        let scorer = Scorer::new(engine.model())?;
        Ok(Self {
            graphs: variants::graphs(engine.model(), splits, epochs)?,
            cases: evaluations
                .iter()
                .map(|evaluation| Case::of(evaluation, &scorer))
                .collect::<Result<_>>()?,
            evaluations,
            engine,
            dev,
            scorer,
        })
    }

    pub fn print(&self) -> Result<()> {
        let cutter = cutter(self.engine)?;
        let crowded = irrelevant::marks(self.dev, cutter, &self.scorer, &self.graphs, &ADDED)?;
        print("The parts of LGCR", &self.parts(&crowded)?)?;
        print(
            "F1 across, as irrelevant paths are added",
            &self.crowding(&crowded),
        )?;
        print("Best F1 as bridges are masked", &self.masking()?)?;
        print("F1 at the model's thresholds", &self.rules()?)?;
        print(
            "Right facts that remain when sentences are blanked",
            &deletion::table(self.dev, self.engine)?,
        )
    }

    fn best_f1(&self, case: &Case, graph: Option<&Graph>, masking: Option<Masking>) -> Result<f32> {
        Ok(best_f1(
            &case.marks(self.scorer.score(case, graph, 0, masking)?),
        ))
    }

    /// `crowded` has each graph's marks as irrelevant paths are added.
    fn parts(&self, crowded: &[Vec<Marks>]) -> Result<Table> {
        let mut rows = Vec::new();
        for ((name, graph), crowded) in self.graphs.iter().zip(crowded) {
            let cases = self
                .cases
                .iter()
                .map(|case| self.best_f1(case, graph.as_ref(), None));
            let mut figures = cases.collect::<Result<Vec<_>>>()?;
            let last = &crowded[crowded.len() - 1];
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

    fn crowding(&self, crowded: &[Vec<Marks>]) -> Table {
        let mut rows = Vec::new();
        for ((name, _), marks) in self.graphs.iter().zip(crowded).take(2) {
            let at = |threshold| format!("{name}, at the {threshold}");
            rows.push(row(&at("threshold for none"), marks.iter().map(f1)));
            rows.push(row(&at("best threshold"), marks.iter().map(best_f1)));
        }
        Table::new(&row("paths added", ADDED.map(|added| added as f32)), rows)
    }

    fn masking(&self) -> Result<Table> {
        let graph = self.graphs[0].1.as_ref();
        let mut rows = Vec::new();
        for (case, evaluation) in self.cases.iter().zip(&self.evaluations) {
            for (at_random, order) in [(false, "lowest effect first"), (true, "at random")] {
                let masked = |share| self.best_f1(case, graph, Some(Masking { share, at_random }));
                let figures: Vec<f32> = MASKED.into_iter().map(masked).collect::<Result<_>>()?;
                rows.push(row(&format!("{}, {order}", evaluation.name), figures));
            }
        }
        let shares = MASKED.map(|share| 100.0 * share);
        Ok(Table::new(&row("share masked, in percent", shares), rows))
    }

    fn rules(&self) -> Result<Table> {
        let mut rows = Vec::new();
        for (name, no_rules) in [("with rules", false), ("without rules", true)] {
            let marks = self
                .evaluations
                .iter()
                .map(|evaluation| evaluation.marks(self.engine, no_rules));
            rows.push(row(name, marks.collect::<Result<Vec<_>>>()?.iter().map(f1)));
        }
        Ok(Table::new(
            &["", "within", "across", "among joined articles"],
            rows,
        ))
    }
}

/// The scores and times of a shared model and a joint one.
pub fn side_by_side(shared: &Engine, joint: &Engine, dev: &[Article]) -> Result<()> {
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
            figures.push(best_f1(&evaluation.marks(engine, true)?));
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

fn f1(marks: &Marks) -> f32 {
    marks.tally(|_| true).f1()
}

fn best_f1(marks: &Marks) -> f32 {
    Marks::best([marks]).1.f1()
}
