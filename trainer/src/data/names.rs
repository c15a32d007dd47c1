//! Swaps rare names between articles, so that a model must read a fact from the text and cannot
//! memorise it.

use super::{Article, Class};
use crate::random::Random;
use rand::seq::IndexedRandom;
use relweave_engine::corpus::{ByteSpan, EntityKind};
use std::collections::{BTreeMap, BTreeSet};

/// A word is rare if at most this many articles have it, ignoring case.
const MOST_ARTICLES: usize = 2;

/// The rare words of names, by the class of what they name.
pub struct RareNames {
    classes: BTreeMap<String, Class>,
    pools: [Vec<String>; Class::COUNT],
}

impl RareNames {
    pub fn new<'a>(articles: impl Iterator<Item = &'a Article>) -> Self {
        let mut counts = BTreeMap::<String, usize>::new();
        let mut classes = BTreeMap::new();
        for article in articles {
            let words = article.words((0..article.text.len()).into());
            let words: BTreeSet<String> = words
                .map(|word| article.text[word.range()].to_lowercase())
                .collect();
            words
                .into_iter()
                .for_each(|word| *counts.entry(word).or_default() += 1);
            for mention in &article.mentions {
                let entity = &article.entities[mention.entity.index()];
                let words = article
                    .words(mention.span)
                    .map(|word| &article.text[word.range()]);
                let names =
                    words.filter(|word| word.len() > 3 && word.starts_with(char::is_uppercase));
                let class = entity.class.filter(|_| entity.kind() == EntityKind::Named);
                classes.extend(names.filter_map(|name| Some((name.to_owned(), class?))));
            }
        }
        classes.retain(|word, _| {
            counts
                .get(&word.to_lowercase())
                .is_some_and(|&count| count <= MOST_ARTICLES)
        });
        let mut pools = [const { Vec::new() }; Class::COUNT];
        classes
            .iter()
            .for_each(|(word, &class)| pools[class as usize].push(word.clone()));
        Self { classes, pools }
    }

    /// Replaces each rare word by the same other word everywhere, so a family keeps one surname,
    /// and articles that share a name still do.
    pub fn swap(&self, articles: &mut [Article], random: &mut Random) {
        let mut chosen = BTreeMap::new();
        for article in articles {
            let edit = |span: ByteSpan| {
                let (word, &class) = self.classes.get_key_value(&article.text[span.range()])?;
                let pool = &self.pools[class as usize];
                let other = chosen.entry(word).or_insert_with(|| pool.choose(random));
                Some((span, (*other)?.clone()))
            };
            let words = article.words((0..article.text.len()).into());
            *article = article.edited(&Vec::from_iter(words.filter_map(edit)));
        }
    }
}
