//! The data of a training run on files: its training and dev articles, and the other labelled
//! texts.

use super::docred::Records;
use super::files::read_json;
use super::relations::{self, relation_iri};
use super::{Article, Catalogue, DescribedDev, Sample, Sentences, Variation, Written};
use crate::example::Coverage;
use crate::mining::Implications;
use crate::random;
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use relweave_engine::model::Relation;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FEWEST_ARTICLES: usize = 12;
/// Without dev files, one in this many completely labelled articles is held out for dev.
const HELD_OUT: usize = 6;
/// The probability that a true fact of an article has no label, for a relation that only the
/// written passages have.
const DOUBT: f32 = 0.1;

/// The paths of a run's data. The first four lists are files in DocRED's format.
pub struct ArticleFiles<'a> {
    pub complete: &'a [PathBuf],
    pub sparse: &'a [PathBuf],
    pub unlabelled: &'a [PathBuf],
    pub dev: &'a [PathBuf],
    /// A folder of written passages.
    pub passages: Option<&'a Path>,
    /// A JSON object that gives each relation a readable label.
    pub labels: Option<&'a Path>,
    /// Public data sets of single sentences.
    pub sentences: &'a [PathBuf],
    /// A JSON object that describes their relations.
    pub descriptions: Option<&'a Path>,
    /// Sentences for relations that training never sees.
    pub described_dev: Option<&'a Path>,
}

pub struct Splits {
    pub relations: Vec<Relation>,
    pub complete: Vec<Article>,
    pub sparse: Vec<Article>,
    pub unlabelled: Vec<Article>,
    pub dev: Vec<Article>,
    pub written: Option<Written>,
    pub sentences: Sentences,
    pub catalogue: Catalogue,
    pub described_dev: Vec<DescribedDev>,
    /// The relations that the articles are labelled for, if the written passages have more.
    pub coverage: Option<Arc<Coverage>>,
    /// The rules that were mined from the completely labelled articles, and hold within one
    /// article.
    pub mined: Implications,
}

/// Reads completely labelled articles. Their relations are numbered after the `known` ones.
pub fn labelled_articles(
    files: &[PathBuf],
    known: &[Relation],
) -> Result<(Vec<Relation>, Vec<Article>)> {
    let records = Records::read(files)?;
    let mut relations = named(known, records.relation_names(), &BTreeMap::new())?;
    let articles = records.articles(&relations, false)?;
    set_tails(&mut relations, articles.iter());
    Ok((relations, articles))
}

impl Splits {
    /// The rules that hold between articles: those listed with the written passages or, without
    /// those, all mined rules.
    pub fn implications(&self) -> &Implications {
        self.written
            .as_ref()
            .map_or(&self.mined, |written| &written.implications)
    }

    /// The texts of all training articles.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.complete, &self.sparse, &self.unlabelled]
            .into_iter()
            .flatten()
            .map(|article| &*article.text)
    }
}

impl ArticleFiles<'_> {
    /// Reads all files. Their relations are numbered after the `known` ones.
    pub fn read(&self, known: &[Relation], seed: u64) -> Result<Splits> {
        let [complete, sparse, unlabelled, dev] =
            [self.complete, self.sparse, self.unlabelled, self.dev].map(Records::read);
        let records = [complete?, sparse?, unlabelled?, dev?];
        let labels = self.labels.map(read_json).transpose()?.unwrap_or_default();
        let mut relations = named(
            known,
            records.iter().flat_map(Records::relation_names),
            &labels,
        )?;
        let catalogue = &mut Catalogue::read(self.passages, self.descriptions, &mut relations)?;
        let labelled = records.iter().flat_map(Records::relation_names);
        let labelled =
            labelled.filter_map(|name| relations::find(&relations, &relation_iri(name).ok()?));
        let coverage = self.passages.map(|_| Coverage::new(labelled, DOUBT));
        let articles = |records: &Records, relations: &[Relation], sparse| {
            let mut articles = records.articles(relations, sparse)?;
            articles
                .iter_mut()
                .for_each(|article| article.coverage = coverage.clone());
            anyhow::Ok(articles)
        };
        let mut complete = articles(&records[0], &relations, false)?;
        ensure!(
            complete.len() >= FEWEST_ARTICLES
                && complete.iter().any(|article| !article.labels.is_empty()),
            "--docred has {} articles; training needs at least {FEWEST_ARTICLES}, with labels",
            complete.len()
        );
        let sparse = articles(&records[1], &relations, true)?;
        set_tails(&mut relations, complete.iter().chain(&sparse));
        complete.shuffle(&mut random::stream(seed, "splits"));
        let share = complete.len() / HELD_OUT;
        let mut dev = articles(&records[3], &relations, false)?;
        if dev.is_empty() {
            dev = complete.split_off(complete.len() - share);
        }
        let unlabelled = articles(&records[2], &relations, true)?;
        let facts = Sample::apart(&complete, Variation::whole).facts();
        let written = |folder| Written::read(folder, &relations, &facts, coverage.as_ref());
        let written = self.passages.map(written).transpose()?;
        let mined = Implications::mine(&facts);
        let implications = written
            .as_ref()
            .map_or(&mined, |written| &written.implications);
        Ok(Splits {
            sentences: Sentences::read(self.passages, self.sentences, catalogue, implications)?,
            described_dev: DescribedDev::read(self.passages, self.described_dev, catalogue)?,
            catalogue: std::mem::take(catalogue),
            written,
            mined,
            coverage,
            unlabelled,
            relations,
            complete,
            sparse,
            dev,
        })
    }
}

fn named<'a>(
    known: &[Relation],
    names: impl Iterator<Item = &'a str>,
    labels: &BTreeMap<String, String>,
) -> Result<Vec<Relation>> {
    let mut relations = known.to_vec();
    for name in names.collect::<BTreeSet<_>>() {
        relations::add(
            &mut relations,
            &relation_iri(name)?,
            labels.get(name).map(String::as_str),
        );
    }
    Ok(relations)
}

fn set_tails<'a>(relations: &mut [Relation], articles: impl Iterator<Item = &'a Article>) {
    let tails = articles.flat_map(|article| {
        article.labels.iter().map(|label| {
            (
                label.triple.relation,
                article.entities[label.triple.tail.index()].kind(),
            )
        })
    });
    relations::set_tails(relations, tails);
}
