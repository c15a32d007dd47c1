//! Reads a folder of model-written passages, and makes documents of them: single passages, lists,
//! digests and joined pairs.

use super::files::{read_lines, text_files};
use super::passage::Passage;
use super::slots::{Kind, Name, Pools};
use super::{Article, Sample, Variation};
use crate::example::Coverage;
use crate::mining::Implications;
use crate::random::Random;
use anyhow::{Context, Result, ensure};
use rand::Rng;
use rand::seq::IndexedRandom;
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use std::path::Path;
use std::sync::Arc;

/// The separators between the items of a list or a digest.
pub const BETWEEN_ITEMS: [&str; 6] = [" ", " ", "\n", "\n", "\n- ", "\n\n"];
/// The share of entities that lose their mentions, as they would in a graph that lacks them.
const UNKNOWN: f64 = 0.06;
/// The shares of joined pairs that are chosen so that a rule derives a fact across them, and whose
/// two texts are put in one document.
const IMPLYING: f64 = 0.35;
const ADJACENT: f64 = 0.15;
/// How many random draws are tried to find a passage or a name that fits.
const TRIES: usize = 200;

pub struct Written {
    pub passages: Vec<Passage>,
    pub dev: Vec<Passage>,
    /// The rules that hold between documents too.
    pub implications: Implications,
    pools: Pools,
    /// The text of all its files, for the hash that identifies a run's data.
    pub content: String,
}

impl Written {
    /// `facts` are those of the labelled articles, which show which relations tend to occur
    /// together. `narrow` is the coverage of `passages/` and `dev/`, which are labelled only for
    /// the articles' relations.
    pub fn read(
        folder: &Path,
        relations: &[Relation],
        facts: &[Triple],
        narrow: Option<&Arc<Coverage>>,
    ) -> Result<Self> {
        let mut content = String::new();
        let mut read = |path: &Path| read_lines(path).inspect(|text| content += text);
        let [names, rules] = ["names.tsv", "implications.txt"].map(|name| folder.join(name));
        let pools = Pools::parse(&read(&names)?).with_context(|| names.display().to_string())?;
        let implications = Implications::parse(&read(&rules)?, relations)
            .with_context(|| rules.display().to_string())?;
        let companions = Implications::companions(facts);
        let wide = Coverage::new((0..relations.len()).map(RelationId::new), 1.0);
        let mut passages_in = |name: &str, coverage: Option<&Arc<Coverage>>| {
            let mut passages = Vec::new();
            for path in text_files(&folder.join(name))? {
                let text = format!("\n{}", read(&path)?);
                for (number, block) in text.split("\n@").enumerate().skip(1) {
                    let mut passage = Passage::parse(block, relations)
                        .and_then(|passage| has_names(passage, &pools))
                        .with_context(|| format!("{}, passage {number}", path.display()))?;
                    passage.close(&implications, &companions);
                    passage.coverage = Some(coverage.unwrap_or(&wide).clone());
                    passages.push(passage);
                }
            }
            anyhow::Ok(passages)
        };
        let mut passages = passages_in("passages", narrow)?;
        passages.extend(passages_in("wider", None)?);
        let mut dev = passages_in("dev", narrow)?;
        dev.extend(passages_in("wider-dev", None)?);
        ensure!(
            !passages.is_empty() && !dev.is_empty(),
            "{} needs passages in passages/*.txt and in dev/*.txt",
            folder.display()
        );
        Ok(Self {
            passages,
            dev,
            implications,
            pools,
            content,
        })
    }

    /// A different name for each slot, as far as the pools have enough.
    pub fn names(&self, passage: &Passage, random: &mut Random) -> Vec<Name> {
        let mut names = Vec::new();
        for &kind in &passage.slots {
            let mut drawn = (0..TRIES)
                .filter_map(|_| self.pools.draw(kind, random))
                .peekable();
            let first = drawn.peek().cloned();
            let name = drawn.find(|name| !names.contains(name)).or(first);
            names.extend(name);
        }
        names
    }

    /// Adds one passage, or several that belong together in some way.
    pub fn add_to(&self, sample: &mut Sample, random: &mut Random) {
        let parts = match random.random_range(0..10) {
            0..3 => self
                .any(|_| true, random)
                .map(|one| vec![self.fill(one, random)]),
            3..5 => self.list(random),
            5..7 => self.digest(random),
            _ => self.joined(random),
        };
        for (article, mut variation) in parts.into_iter().flatten() {
            let known: Vec<bool> = article
                .entities
                .iter()
                .map(|_| !random.random_bool(UNKNOWN))
                .collect();
            variation
                .mentions
                .retain(|mention| known[mention.entity.index()]);
            sample.add(&article, &variation, true);
        }
    }

    fn any(&self, fits: impl Fn(&Passage) -> bool, random: &mut Random) -> Option<&Passage> {
        let mut drawn = (0..TRIES).filter_map(|_| self.passages.choose(random));
        drawn.find(|passage| fits(passage))
    }

    fn fill(&self, passage: &Passage, random: &mut Random) -> (Article, Variation) {
        passage.filled(&self.names(passage, random))
    }

    /// One short passage, repeated with other names.
    fn list(&self, random: &mut Random) -> Option<Vec<(Article, Variation)>> {
        let passage = self.any(
            |passage| passage.is_one_line() && !passage.facts.is_empty(),
            random,
        )?;
        let most = if random.random_bool(0.1) { 20 } else { 6 };
        let mut items: Vec<_> = (0..random.random_range(2..=most))
            .map(|_| self.fill(passage, random))
            .collect();
        let between = *BETWEEN_ITEMS.choose(random)?;
        if between != " " && random.random_bool(0.4) {
            for (article, _) in &mut items {
                let end = article.text.trim_end_matches('.').len();
                let last_mention = article.mentions.last()?.span.end;
                article.text.truncate(end.max(last_mention));
            }
        }
        Some(in_one_document(items, between))
    }

    /// Several passages in one document. Each shares a relation with the first, if such a one is
    /// found.
    fn digest(&self, random: &mut Random) -> Option<Vec<(Article, Variation)>> {
        let first = self.any(|_| true, random)?;
        let is_alike = |other: &Passage| {
            let mut facts = other.facts.iter();
            facts.any(|fact| first.facts.iter().any(|own| own.relation == fact.relation))
        };
        let mut items = vec![self.fill(first, random)];
        for _ in 0..random.random_range(1..=3) {
            let other = self
                .any(is_alike, random)
                .or_else(|| self.any(|_| true, random))?;
            items.push(self.fill(other, random));
        }
        Some(in_one_document(items, BETWEEN_ITEMS.choose(random)?))
    }

    /// Two passages with one name in common.
    fn joined(&self, random: &mut Random) -> Option<Vec<(Article, Variation)>> {
        let implying = random.random_bool(IMPLYING);
        let (first, own, second, other) = (0..TRIES).find_map(|_| {
            let first = self.passages.choose(random)?;
            let fact = first.facts.choose(random)?;
            let own = if implying || random.random_bool(0.6) {
                fact.tail
            } else {
                fact.head
            };
            let kind = first.slots[own.index()];
            let bridge = |passage: &Passage| match implying {
                true => {
                    let mut facts = passage.facts.iter();
                    let next = facts.find(|next| {
                        passage.slots[next.head.index()] == kind
                            && self.implications.joins([fact.relation, next.relation])
                    });
                    next.map(|next| next.head)
                }
                false => passage
                    .slots
                    .iter()
                    .position(|&slot| slot == kind)
                    .map(EntityId::new),
            };
            let second = self.any(|passage| bridge(passage).is_some(), random)?;
            (kind.class.kind() == EntityKind::Named).then_some((
                first,
                own,
                second,
                bridge(second)?,
            ))
        })?;
        let [names, mut others] = [first, second].map(|passage| self.names(passage, random));
        others[other.index()] = names[own.index()].clone();
        let mut both = vec![first.filled(&names), second.filled(&others)];
        both.rotate_left(random.random_range(0..2));
        if random.random_bool(ADJACENT) {
            both[1].1.follows = BETWEEN_ITEMS.choose(random).copied();
        }
        Some(both)
    }
}

fn in_one_document(
    mut items: Vec<(Article, Variation)>,
    between: &'static str,
) -> Vec<(Article, Variation)> {
    for (index, (_, variation)) in items.iter_mut().enumerate() {
        variation.follows = (index > 0).then_some(between);
        // Together they have many pairs, so each needs less weight.
        variation.weight /= 2.0;
    }
    items
}

fn has_names(passage: Passage, pools: &Pools) -> Result<Passage> {
    let mut random = crate::random::stream(0, "names");
    let has_pool = |&kind: &Kind| pools.draw(kind, &mut random).is_some();
    ensure!(
        passage.slots.iter().all(has_pool),
        "names.tsv has no name for one of its kinds of slot"
    );
    Ok(passage)
}
