//! Rewrites a sentence so that it denies, doubts or only plans what it stated. Encyclopedias rarely
//! have such sentences, and a model that has seen none reads "never married" as a marriage.

use super::wordings::{self, COPULA, PARTICIPLE, SENTENCE, VERB, Wordings};
use super::{Article, Class, Edit};
use crate::random::Random;
use rand::Rng;
use rand::seq::IteratorRandom;
use relweave_engine::corpus::{ByteSpan, EntityId, EntityKind};
use std::collections::BTreeSet;

/// The share of rewrites that keep the meaning, so that the model cannot learn that every rewritten
/// sentence is false.
const HARMLESS: f64 = 0.35;
/// How often a sentence of one clause is wrapped whole, as in "It is not true that …".
const WRAPPED: f64 = 0.4;

const COPULAS: [&str; 4] = ["is", "are", "was", "were"];
const CLAUSE_ENDS: [&str; 11] = [
    ";", ", and ", " but ", " which ", " who ", " where ", " when ", " while ", " after ",
    " before ", " that ",
];

/// A verb whose clause states a labelled fact about its subject.
struct Site {
    sentence: ByteSpan,
    verb: ByteSpan,
    wordings: Wordings,
    ends_sentence: bool,
    subject: EntityId,
    /// The entities after the verb.
    objects: BTreeSet<EntityId>,
    /// The objects that the article mentions only in this clause.
    only_here: BTreeSet<EntityId>,
}

/// A copy with one sentence rewritten. `None` if no sentence is suitable.
pub fn rewritten(article: &Article, random: &mut Random) -> Option<Article> {
    let sites = article.sentences.iter().flat_map(|&sentence| {
        article
            .words(sentence)
            .filter_map(move |word| Site::at(article, sentence, word))
    });
    let site = sites.choose(random)?;
    let harmless = random.random_bool(HARMLESS);
    let edits = if site.ends_sentence && random.random_bool(WRAPPED) {
        site.wrapped(
            article,
            &wordings::draw(SENTENCE[usize::from(harmless)], random),
        )?
    } else {
        let wording = wordings::draw(site.wordings[usize::from(harmless)], random);
        vec![site.reworded(article, &wording)]
    };
    let mut article = article.edited(&edits);
    if !harmless {
        site.withdraw(&mut article);
    }
    Some(article)
}

impl Site {
    /// The edits that put the sentence in the place of the wording's `…`.
    fn wrapped(&self, article: &Article, wording: &str) -> Option<Vec<Edit>> {
        let (before, after) = wording.split_once('…')?;
        let start = self.sentence.start;
        let end = start
            + article.text[self.sentence.range()]
                .trim_end_matches('.')
                .len();
        let mut edits = vec![
            ((start..start).into(), before.into()),
            ((end..end).into(), after.into()),
        ];
        if let Some(first) = article
            .words(self.sentence)
            .next()
            .filter(|&first| !before.is_empty() && !article.is_mentioned(first))
        {
            edits.insert(1, (first, article.text[first.range()].to_lowercase()));
        }
        Some(edits)
    }

    /// The edit that replaces the verb by the wording.
    fn reworded(&self, article: &Article, wording: &str) -> Edit {
        let verb = &article.text[self.verb.range()];
        let base = wordings::infinitive(verb).unwrap_or_default();
        let be = if verb.starts_with('w') {
            "have been"
        } else {
            "be"
        };
        let words = wording
            .replace("{}", verb)
            .replace("{base}", base)
            .replace("{ing}", &wordings::gerund(base))
            .replace("{be}", be);
        (self.verb, words)
    }

    fn at(article: &Article, sentence: ByteSpan, verb: ByteSpan) -> Option<Self> {
        let word = &article.text[verb.range()];
        let before = &article.text[sentence.start..verb.start];
        let rest = &article.text[verb.end..sentence.end];
        let wordings = match wordings::infinitive(word) {
            Some(_) if rest.starts_with(" by ") => PARTICIPLE,
            Some(_) => VERB,
            None if COPULAS.contains(&word) && !rest.starts_with(" not ") => COPULA,
            None => return None,
        };
        let length = CLAUSE_ENDS.iter().filter_map(|end| rest.find(end)).min();
        let clause = ByteSpan::from(verb.end..verb.end + length.unwrap_or(rest.len()));
        let in_span = |span: ByteSpan| {
            let mentions = article
                .mentions
                .iter()
                .filter(move |mention| mention.span.overlaps(span));
            mentions.map(|mention| mention.entity)
        };
        let named =
            |entity: &EntityId| article.entities[entity.index()].kind() == EntityKind::Named;
        let previous = before.trim_end().rsplit(' ').next()?.to_lowercase();
        let opening = || in_span((sentence.start..verb.start).into()).find(named);
        let subject = match &*previous {
            "not" | "never" | "been" => return None,
            _ if article.is_mentioned(verb) || COPULAS.contains(&&*previous) => return None,
            _ if wordings == PARTICIPLE => opening().or(article.lead())?,
            "he" | "she" | "it" | "they" => article.lead()?,
            _ if previous.ends_with([')', ',']) => opening()?,
            _ => in_span((verb.start.saturating_sub(2)..verb.start).into()).find(named)?,
        };
        let objects: BTreeSet<EntityId> = in_span(clause)
            .filter(|&entity| entity != subject)
            .collect();
        let elsewhere: BTreeSet<EntityId> = in_span((0..clause.start).into())
            .chain(in_span((clause.end..article.text.len()).into()))
            .collect();
        let site = Self {
            sentence,
            verb,
            wordings,
            ends_sentence: length.is_none(),
            subject,
            only_here: &objects - &elsewhere,
            objects,
        };
        let denied = |label: &super::Label| {
            label.probability > 0.5 && site.denies([label.triple.head, label.triple.tail])
        };
        article.labels.iter().any(denied).then_some(site)
    }

    fn denies(&self, pair: [EntityId; 2]) -> bool {
        pair.contains(&self.subject) && pair.iter().any(|entity| self.only_here.contains(entity))
    }

    /// Drops the labels that the clause stated. Other pairs that the rewrite may have affected are
    /// marked as unjudged.
    fn withdraw(&self, article: &mut Article) {
        let Article {
            labels,
            entities,
            unjudged,
            ..
        } = article;
        labels.retain(|label| {
            let pair = [label.triple.head, label.triple.tail];
            let places = pair
                .iter()
                .all(|entity| entities[entity.index()].class == Some(Class::Place));
            let touched = pair
                .iter()
                .filter(|entity| self.objects.contains(entity))
                .count()
                == 1;
            if touched && !self.denies(pair) && (pair.contains(&self.subject) || !places) {
                unjudged.push(pair);
            }
            !self.denies(pair)
        });
    }
}
