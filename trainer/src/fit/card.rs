//! The model card: what the model is, what it learned from, and how it scores.

use crate::data::Splits;
use crate::draft::Draft;
use crate::evaluate::report;
use anyhow::Result;

pub fn card(draft: &Draft, splits: &Splits, seed: u64, notes: &str) -> Result<String> {
    let (manifest, dev) = (&draft.manifest, splits.dev.len());
    Ok(format!(
        "# A relweave model

LGCR with a shared encoder, fine-tuned from `{encoder}`, and {rules} LogiRE rules (`rules.txt`). \
It knows {relations} relations, and writes a fact from a confidence of {threshold:.2} up.

It was trained with seed {seed} on {complete} completely labelled articles, {sparse} sparsely \
labelled ones and {unlabelled} without labels. The last two kinds are also model-labelled in training.

{notes}## Scores on dev

These {dev} articles chose the thresholds, so expect a little less on other text. The figures are \
percentages, for the int8 graphs on a CPU.

{scores}",
        encoder = manifest.encoder,
        rules = draft.rules.rules.len(),
        relations = manifest.relations.len(),
        threshold = manifest.decision.threshold,
        complete = splits.complete.len() + splits.held_out.len(),
        sparse = splits.sparse.len(),
        unlabelled = splits.unlabelled.len(),
        notes = if notes.trim().is_empty() { String::new() } else { format!("{}\n\n", notes.trim()) },
        scores = report(&draft.engine()?, &splits.dev)?,
    ))
}
