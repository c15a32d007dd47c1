//! The articles of a run, divided by what each is for.

use super::Article;
use super::docred::{Records, read_json, relation_iri};
use crate::random;
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use relweave_engine::corpus::EntityKind;
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const FEWEST_ARTICLES: usize = 12;
/// One complete article in this many is held out for the rules, and as many for dev if none is given.
const HELD_OUT: usize = 6;
/// A relation takes a kind of tail that at least one of this many labels has.
const RARE_TAIL: usize = 5;

#[derive(clap::Args)]
pub struct Sources {
    /// DocRED files in which every true fact is labelled
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    docred: Vec<PathBuf>,
    /// DocRED files in which many true facts have no label
    #[arg(long, value_name = "FILE", num_args = 1..)]
    sparse: Vec<PathBuf>,
    /// DocRED files with entities only, for the model to label
    #[arg(long, value_name = "FILE", num_args = 1..)]
    unlabelled: Vec<PathBuf>,
    /// Completely labelled DocRED files to choose thresholds on [default: a sixth of --docred]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    dev: Vec<PathBuf>,
    /// A JSON object that gives each relation a readable label
    #[arg(long, value_name = "FILE")]
    relations: Option<PathBuf>,
}

pub struct Splits {
    pub relations: Vec<Relation>,
    pub lexicon: Lexicon,
    pub complete: Vec<Article>,
    /// Complete articles that LGCR sees only in its last stage, after the rules were fitted on them.
    pub held_out: Vec<Article>,
    pub sparse: Vec<Article>,
    pub unlabelled: Vec<Article>,
    pub dev: Vec<Article>,
}

impl Sources {
    pub fn files(&self) -> [&[PathBuf]; 4] {
        [&self.docred, &self.sparse, &self.unlabelled, &self.dev]
    }

    pub fn read(&self, seed: u64) -> Result<Splits> {
        let [complete, sparse, unlabelled, dev] = self.files().map(Records::read);
        let records = [complete?, sparse?, unlabelled?, dev?];
        let labels = self
            .relations
            .as_deref()
            .map(read_json)
            .transpose()?
            .unwrap_or_default();
        let mut relations = relations(
            records.iter().flat_map(Records::relation_names).collect(),
            &labels,
        )?;
        let mut complete = records[0].articles(&relations, false)?;
        ensure!(
            complete.len() >= FEWEST_ARTICLES
                && complete.iter().any(|article| !article.labels.is_empty()),
            "--docred has {} articles; training needs at least {FEWEST_ARTICLES}, with labels",
            complete.len()
        );
        let sparse = records[1].articles(&relations, true)?;
        set_tails(&mut relations, complete.iter().chain(&sparse));
        complete.shuffle(&mut random::stream(seed, "splits"));
        let share = complete.len() / HELD_OUT;
        let mut dev = records[3].articles(&relations, false)?;
        if dev.is_empty() {
            dev = complete.split_off(complete.len() - share);
        }
        let held_out = complete.split_off(complete.len() - share);
        let unlabelled = records[2].articles(&relations, true)?;
        let lexicon = Lexicon::learn(
            [&complete, &held_out, &sparse, &unlabelled]
                .into_iter()
                .flatten()
                .map(|article| &*article.text),
        );
        Ok(Splits {
            unlabelled,
            lexicon,
            relations,
            complete,
            held_out,
            sparse,
            dev,
        })
    }
}

fn relations(keys: BTreeSet<&str>, labels: &BTreeMap<String, String>) -> Result<Vec<Relation>> {
    let mut relations = Vec::<Relation>::new();
    for key in keys {
        let iri = relation_iri(key)?;
        let mut name = iri
            .rsplit(['/', '#', ':'])
            .find(|part| !part.is_empty())
            .unwrap_or("relation")
            .to_owned();
        // These two words have a meaning of their own in the rules file.
        while ["always", "text"].contains(&&*name)
            || relations.iter().any(|relation| relation.name == name)
        {
            name.push('_');
        }
        if relations.iter().all(|relation| relation.iri != iri) {
            relations.push(Relation {
                label: labels.get(key).unwrap_or(&name).clone(),
                name,
                iri,
                tails: Vec::new(),
            });
        }
    }
    Ok(relations)
}

fn set_tails<'a>(relations: &mut [Relation], articles: impl Iterator<Item = &'a Article>) {
    let mut counts = vec![BTreeMap::<EntityKind, usize>::new(); relations.len()];
    for article in articles {
        for label in &article.labels {
            let kind = article.entities[label.triple.tail.index()].kind();
            *counts[label.triple.relation.index()]
                .entry(kind)
                .or_default() += 1;
        }
    }
    for (relation, counts) in relations.iter_mut().zip(counts) {
        let total: usize = counts.values().sum();
        relation.tails = counts
            .into_iter()
            .filter(|&(_, count)| count * RARE_TAIL >= total)
            .map(|(kind, _)| kind)
            .collect();
    }
}
