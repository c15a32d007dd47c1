//! Prints a model's rules, for reading or as SPARQL.

use crate::files::write_output;
use anyhow::Result;
use relweave_engine::rules::Rule;
use relweave_plugin::Model;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A model's folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// Print them as one SPARQL CONSTRUCT query
    #[arg(long)]
    sparql: bool,
    /// Print only the rules that reach this confidence by themselves, when their premises are certain [default: the model's threshold]
    #[arg(long, value_name = "X")]
    min_confidence: Option<f32>,
}

pub fn run(options: &Options) -> Result<()> {
    let model = match &options.model {
        Some(folder) => Model::open(folder)?,
        None => Model::built_in()?,
    };
    let min_confidence = options
        .min_confidence
        .unwrap_or(model.manifest().decision.threshold);
    let table = model.rules();
    let mut rules: Vec<(f32, &Rule)> = table
        .rules
        .iter()
        .map(|rule| (table.confidence_alone(rule), rule))
        .collect();
    rules.retain(|&(confidence, _)| confidence >= min_confidence);
    rules.sort_by(|a, b| a.1.head.cmp(&b.1.head).then(b.0.total_cmp(&a.0)));
    let line = |&(confidence, rule): &(f32, &Rule)| {
        let relations = &model.manifest().relations;
        let [names, labels] = [
            rule.format(|id| relations[id.index()].name.clone()),
            rule.format(|id| format!("{:?}", relations[id.index()].label)),
        ];
        format!("{confidence:.2}  {names:32} {labels}")
    };
    let text = if options.sparql {
        // Backslashes are removed, because some SPARQL engines decode escapes even inside a comment.
        let branches = rules.iter().map(|rule| {
            format!(
                "  {{ # {}\n    {} }}\n",
                line(rule).replace('\\', " "),
                pattern(&model, rule.1)
            )
        });
        let body = if rules.is_empty() {
            "  FILTER(false)\n".into()
        } else {
            branches.collect::<Vec<_>>().join("  UNION\n")
        };
        format!("CONSTRUCT {{ ?e0 ?relation ?tail }} WHERE {{\n{body}}}\n")
    } else {
        rules.iter().map(|rule| line(rule) + "\n").collect()
    };
    write_output(None, |output| Ok(output.write_all(text.as_bytes())?))
}

/// The SPARQL pattern that matches a rule's body. As in a job, a chain visits no entity twice, and passes through no date or number.
fn pattern(model: &Model, rule: &Rule) -> String {
    let iri = |relation: relweave_engine::corpus::RelationId| {
        &model.manifest().relations[relation.index()].iri
    };
    let node = |index: usize| {
        if index == rule.body.len() {
            "?tail".into()
        } else {
            format!("?e{index}")
        }
    };
    let (mut steps, mut tests) = (String::new(), Vec::new());
    for (index, atom) in rule.body.iter().enumerate() {
        let [subject, object] = if atom.inverse {
            [index + 1, index]
        } else {
            [index, index + 1]
        }
        .map(node);
        steps += &format!("{subject} <{}> {object} . ", iri(atom.relation));
        tests.push(format!("isIRI({})", node(index)));
        tests.extend(
            (0..=index).map(|earlier| format!("!sameTerm({}, {})", node(earlier), node(index + 1))),
        );
    }
    format!(
        "{steps}\n    FILTER({})\n    BIND(<{}> AS ?relation)",
        tests.join(" && "),
        iri(rule.head)
    )
}
