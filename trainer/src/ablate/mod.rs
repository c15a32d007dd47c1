//! `relweave-train ablate`: the papers' experiments, on dev.
//!
//! A full run for each variant would take hours. So the model's encoder and local scores are frozen,
//! and only its global graph is trained anew, the same way for each.

mod deletion;
mod irrelevant;
mod scorer;

use crate::course::recipe::{Diet, Hardship, Round};
use crate::course::samples::Sampler;
use crate::course::{open_model, positive};
use crate::data::{Article, Articles, Sample, Splits, Variation};
use crate::exam::Exam;
use crate::fit::{Checkpoints, Stage, Trainer};
use crate::learner::{Learner, Start};
use crate::metrics::Marks;
use crate::network::Variant;
use crate::parameters::Weights;
use crate::random;
use crate::report::Table;
use crate::rules::mining::Implications;
use anyhow::{Context, Result, ensure};
use relweave_engine::model::{Kind, files};
use relweave_engine::runtime::Graph;
use relweave_engine::{Device, Engine, Model};
use scorer::{Case, Masking, Scorer};
use std::path::PathBuf;
use std::time::Instant;

const VARIANTS: [(Variant, &str); 6] = [
    (Variant::Full, "graph trained anew"),
    (Variant::WithoutEffects, "without causal effects"),
    (Variant::WithoutConvolution, "without the convolution"),
    (Variant::WithoutSampling, "without sampling"),
    (Variant::WithoutTreatment, "without the treatment term"),
    (Variant::WithDegrees, "with the degree normaliser"),
];
/// The numbers of irrelevant paths that are added to each pair.
const ADDED: [usize; 5] = [0, 1, 3, 7, 15];
const MASKED: [f32; 4] = [0.0, 0.25, 0.5, 0.75];
/// The dev articles that a joint model is scored on.
const JOINT_ARTICLES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// Completely labelled DocRED files, to train each variant's graph on
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    docred: Vec<PathBuf>,
    #[command(flatten)]
    articles: Articles,
    /// A shared model's folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// A joint model's folder, to compare it with
    #[arg(long, value_name = "DIR")]
    joint: Option<PathBuf>,
    /// Of each variant's training
    #[arg(long, value_name = "X", default_value_t = 2.0, value_parser = positive)]
    epochs: f32,
}

fn is_graph(name: &str) -> bool {
    ["convolution.", "global.", "sharpness"]
        .iter()
        .any(|part| name.starts_with(part))
}

fn row(name: &str, figures: impl IntoIterator<Item = f32>) -> Vec<String> {
    [name.into()]
        .into_iter()
        .chain(figures.into_iter().map(|figure| format!("{figure:.1}")))
        .collect()
}

fn print(title: &str, table: &Table) {
    println!("## {title}\n\n{}", table.markdown());
}

fn best_f1(marks: &Marks) -> f32 {
    Marks::best([marks]).1.f1()
}

pub fn ablate(options: &Options) -> Result<()> {
    let engine = Engine::new(open_model(options.model.as_deref())?, Device::Cpu)?;
    let (model, cutter) = (
        engine.model(),
        engine.cutter().context("the model has only rules")?,
    );
    ensure!(
        model.manifest().kind == Kind::Shared,
        "give a shared model as --model, and a joint one as --joint"
    );
    let splits = options
        .articles
        .read(&options.docred, &model.manifest().relations, 0)?;
    ensure!(
        splits.relations.len() == model.manifest().relations.len(),
        "the articles have relations that the model lacks"
    );
    let others = &splits.unlabelled[..splits.unlabelled.len().min(3 * splits.dev.len())];
    let exams = [
        Exam::within(&splits.dev, cutter)?,
        Exam::across(&splits.dev, others, cutter)?,
    ];

    let mut graphs = vec![
        ("the model", Some(Graph::new(model, files::GLOBAL, false)?)),
        ("local scores alone", None),
    ];
    for (index, (variant, name)) in VARIANTS.into_iter().enumerate() {
        let variant = retrained(
            model,
            &splits,
            variant,
            options.epochs,
            format!("variant {} of {}", index + 1, VARIANTS.len()),
        )?;
        graphs.push((name, Some(Graph::new(&variant, files::GLOBAL, false)?)));
    }
    let scorer = Scorer::new(model)?;
    let cases = exams
        .iter()
        .map(|exam| Case::of(exam, &scorer))
        .collect::<Result<Vec<_>>>()?;
    let crowded = irrelevant::marks(&splits.dev, cutter, &scorer, &graphs, &ADDED)?;
    let mut parts = Vec::new();
    for ((name, graph), crowded) in graphs.iter().zip(&crowded) {
        let plain = cases.iter().map(|case| {
            Ok(best_f1(&case.marks(scorer.score(
                case,
                graph.as_ref(),
                0,
                None,
            )?)))
        });
        let plain: Vec<f32> = plain.collect::<Result<_>>()?;
        let last = &crowded[crowded.len() - 1];
        parts.push(row(
            name,
            [plain[0], plain[1], best_f1(last), last.tally(|_| true).f1()],
        ));
    }
    let headers = [
        "",
        "within, best F1",
        "across, best F1",
        "with 15 irrelevant paths, best F1",
        "the same, at the threshold for none",
    ];
    print("The parts of LGCR", &Table::new(&headers, parts));

    let mut rows = Vec::new();
    for ((name, _), marks) in graphs.iter().zip(&crowded).take(2) {
        rows.push(row(
            &format!("{name}, at the threshold for none"),
            marks.iter().map(|marks| marks.tally(|_| true).f1()),
        ));
        rows.push(row(
            &format!("{name}, at the best threshold"),
            marks.iter().map(best_f1),
        ));
    }
    print(
        "F1 across, as irrelevant paths are added",
        &Table::new(&row("paths added", ADDED.map(|added| added as f32)), rows),
    );

    let mut rows = Vec::new();
    for (case, exam) in cases.iter().zip(&exams) {
        for (at_random, order) in [(false, "lowest effect first"), (true, "at random")] {
            let f1 = |share| {
                Ok(best_f1(&case.marks(scorer.score(
                    case,
                    graphs[0].1.as_ref(),
                    0,
                    Some(Masking { share, at_random }),
                )?)))
            };
            rows.push(row(
                &format!("{}, {order}", exam.name),
                MASKED.into_iter().map(f1).collect::<Result<Vec<_>>>()?,
            ));
        }
    }
    print(
        "Best F1 as bridges are masked",
        &Table::new(
            &row(
                "share masked, in percent",
                MASKED.map(|share| 100.0 * share),
            ),
            rows,
        ),
    );

    let with = |name, no_rules| {
        let f1 = exams
            .iter()
            .map(|exam| Ok(exam.marks(&engine, no_rules)?.tally(|_| true).f1()));
        anyhow::Ok(row(name, f1.collect::<Result<Vec<_>>>()?))
    };
    print(
        "F1 at the model's thresholds",
        &Table::new(
            &["", "within", "across"],
            [with("with rules", false)?, with("without rules", true)?],
        ),
    );
    print(
        "Right facts that remain when sentences are blanked",
        &deletion::table(&splits.dev, &engine)?,
    );
    if let Some(joint) = &options.joint {
        let joint = Engine::new(open_model(Some(joint))?, Device::Cpu)?;
        let rows = [
            side_by_side("shared", &engine, &splits.dev)?,
            side_by_side("joint", &joint, &splits.dev)?,
        ];
        let headers = [
            "encoder",
            "within, best F1",
            "seconds",
            "across, best F1",
            "seconds",
        ];
        print(
            &format!("Shared against joint, on {JOINT_ARTICLES} articles"),
            &Table::new(&headers, rows),
        );
    }
    Ok(())
}

fn retrained(
    model: &Model,
    splits: &Splits,
    variant: Variant,
    epochs: f32,
    title: String,
) -> Result<Model> {
    let mut learner = Learner::new(
        &Start::Model(model.clone().into()),
        None,
        splits.relations.clone(),
        model.lexicon().clone(),
    )?;
    learner.encoder.weights.retain(|(name, _)| !is_graph(name));
    learner.shape.variant = variant;
    let folder = tempfile::tempdir()?;
    let trainer = Trainer {
        checkpoints: Checkpoints::open(folder.path(), "")?,
        seed: 0,
        device: candle_core::Device::Cpu,
    };
    // Without the convolution there is nothing to train.
    let epochs = if variant == Variant::WithoutConvolution {
        0.0
    } else {
        epochs
    };
    let round = Round {
        diet: Diet::Complete,
        epochs,
        rate: 1.5e-4,
        hardship: Hardship::Cut,
        teacher: false,
    };
    let articles: Vec<&Article> = splits.complete.iter().chain(&splits.held_out).collect();
    let implications =
        Implications::mine(&Sample::apart(&splits.complete, Variation::whole).facts());
    let sampler = Sampler::new(&learner, round, &implications, &articles);
    let stage = Stage {
        index: 0,
        title,
        learner: &learner,
        rate: round.rate,
        global: true,
        frozen: |name| !is_graph(name),
        deadline: None,
    };
    let steps = round.steps(&articles, &mut random::stream(0, "order"));
    trainer.train(&stage, Weights::new(), &steps, |group, random| {
        sampler.lesson(group, random)
    })?;
    trainer.draft(&learner, trainer.finished(0)?)?.model()
}

fn side_by_side(name: &str, engine: &Engine, dev: &[Article]) -> Result<Vec<String>> {
    let (dev, cutter) = (
        &dev[..dev.len().min(JOINT_ARTICLES)],
        engine.cutter().context("the model has only rules")?,
    );
    let mut figures = Vec::new();
    for exam in [Exam::within(dev, cutter)?, Exam::across(dev, &[], cutter)?] {
        let began = Instant::now();
        figures.extend([
            best_f1(&exam.marks(engine, true)?),
            began.elapsed().as_secs_f32(),
        ]);
    }
    Ok(row(name, figures))
}
