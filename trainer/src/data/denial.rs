//! Rewrites a sentence so that it denies, doubts or only plans what it stated. Encyclopedias hardly
//! ever do, and a model that has seen none takes "never married" for a marriage.

use super::{Article, Class};
use crate::random::Random;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use relweave_engine::corpus::{ByteSpan, EntityId};
use std::collections::BTreeSet;

/// The share of rewrites that change the words and keep the meaning, so that a change alone says nothing.
const HARMLESS: f64 = 0.2;

/// `{}` is the verb as it stood, `{base}` its infinitive, and `{be}` "be" or "have been".
const AFTER_COPULA: [&str; 14] = [
    "{} not",
    "{} not",
    "{} not",
    "{} never",
    "{} never",
    "{}n't",
    "{} not actually",
    "{} rumoured to {be}",
    "{} wrongly said to {be}",
    "{} falsely reported to {be}",
    "{} supposed to be",
    "{} to be",
    "may {be}",
    "might {be}",
];
const AFTER_VERB: [&str; 20] = [
    "never {}",
    "never {}",
    "never {}",
    "did not {base}",
    "did not {base}",
    "did not {base}",
    "didn't {base}",
    "was to {base}",
    "planned to {base}",
    "hoped to {base}",
    "intended to {base}",
    "refused to {base}",
    "declined to {base}",
    "failed to {base}",
    "was expected to {base}",
    "wanted to {base}",
    "almost {}",
    "might {base}",
    "denied that they {}",
    "was unable to {base}",
];
const BEFORE_SENTENCE: [&str; 8] = [
    "It is not true that",
    "There is no evidence that",
    "It is unclear whether",
    "It is unknown if",
    "Historians doubt that",
    "A false report claimed that",
    "Sources deny that",
    "It is a myth that",
];
const HARMLESS_COPULA: [&str; 4] = ["{} also", "{} indeed", "{} in fact", "{} not only"];
const HARMLESS_VERB: [&str; 6] = [
    "also {}",
    "later {}",
    "did {base}",
    "went on to {base}",
    "finally {}",
    "managed to {base}",
];
const HARMLESS_SENTENCE: [&str; 3] = [
    "It is well known that",
    "Records confirm that",
    "There is no doubt that",
];

const VERBS: &str = "acquired:acquire appeared:appear attended:attend became:become bought:buy built:build \
    competed:compete composed:compose created:create designed:design developed:develop died:die directed:direct \
    established:establish featured:feature formed:form fought:fight founded:found graduated:graduate joined:join \
    launched:launch led:lead lived:live married:marry moved:move opened:open owned:own participated:participate \
    performed:perform played:play produced:produce published:publish received:receive recorded:record \
    released:release replaced:replace represented:represent served:serve settled:settle signed:sign starred:star \
    studied:study succeeded:succeed taught:teach won:win worked:work wrote:write";
const CLAUSE_ENDS: [&str; 11] = [
    ";", ", and ", " but ", " which ", " who ", " where ", " when ", " while ", " after ",
    " before ", " that ",
];

/// A verb whose clause states a labelled fact about its subject.
struct Site {
    sentence: ByteSpan,
    verb: ByteSpan,
    base: Option<&'static str>,
    subject: EntityId,
    /// The entities after the verb.
    objects: BTreeSet<EntityId>,
    /// Those of them that the article names nowhere else.
    only_here: BTreeSet<EntityId>,
}

/// None where the article has no sentence that lends itself.
pub fn rewritten(article: &Article, random: &mut Random) -> Option<Article> {
    let mut sites: Vec<Site> = article
        .sentences
        .iter()
        .filter_map(|&sentence| Site::first_in(article, sentence))
        .collect();
    sites.shuffle(random);
    let site = sites.pop()?;
    let harmless = random.random_bool(HARMLESS);
    let mut article = article.clone();
    if !harmless {
        site.withdraw(&mut article);
    }
    let verb = &article.text[site.verb.range()];
    let (place, forms): (ByteSpan, [&[&str]; 2]) = match site.base {
        _ if site.sentence.start > 0 && random.random_bool(0.15) => (
            (site.sentence.start..site.sentence.start).into(),
            [&BEFORE_SENTENCE, &HARMLESS_SENTENCE],
        ),
        Some(_) => (site.verb, [&AFTER_VERB, &HARMLESS_VERB]),
        None => (site.verb, [&AFTER_COPULA, &HARMLESS_COPULA]),
    };
    let be = if verb.starts_with('w') {
        "have been"
    } else {
        "be"
    };
    let words = forms[usize::from(harmless)]
        .choose(random)?
        .replace("{}", verb)
        .replace("{base}", site.base.unwrap_or_default())
        .replace("{be}", be);
    replace(
        &mut article,
        place,
        &if place == site.verb {
            words
        } else {
            words + " "
        },
    );
    Some(article)
}

impl Site {
    fn first_in(article: &Article, sentence: ByteSpan) -> Option<Self> {
        let mut next = sentence.start;
        let (verb, base) = article.text[sentence.range()].split(' ').find_map(|word| {
            let span = ByteSpan::from(next..next + word.len());
            next = span.end + 1;
            let base = VERBS
                .split_whitespace()
                .find_map(|verb| verb.strip_prefix(word)?.strip_prefix(':'));
            let free = !article
                .mentions
                .iter()
                .any(|mention| mention.span.overlaps(span));
            (free && (base.is_some() || ["is", "are", "was", "were"].contains(&word)))
                .then_some((span, base))
        })?;
        let rest = &article.text[verb.end..sentence.end];
        let clause = ByteSpan::from(
            verb.end
                ..verb.end
                    + CLAUSE_ENDS
                        .iter()
                        .filter_map(|end| rest.find(end))
                        .min()
                        .unwrap_or(rest.len()),
        );
        let before = &article.text[sentence.start..verb.start];
        let named = |entity: &EntityId| {
            article.entities[entity.index()].kind() == relweave_engine::corpus::EntityKind::Named
        };
        let in_span = |span: ByteSpan| {
            article
                .mentions
                .iter()
                .filter(move |mention| mention.span.overlaps(span))
                .map(|mention| mention.entity)
        };
        let subject = match before
            .trim_end()
            .rsplit(' ')
            .next()?
            .to_lowercase()
            .as_str()
        {
            "he" | "she" | "it" | "they" => article.mentions.first()?.entity,
            "not" | "never" | "who" | "which" | "that" | "had" | "has" | "have" | "and"
            | "being" | "been" => return None,
            _ => in_span((sentence.start..verb.start).into()).find(named)?,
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
            base,
            subject,
            only_here: &objects - &elsewhere,
            objects,
        };
        let passive = base.is_some() && rest.starts_with(" by ");
        let states = article.labels.iter().any(|label| {
            label.probability > 0.5 && site.denies([label.triple.head, label.triple.tail])
        });
        (states && !passive && !rest.starts_with(" not ")).then_some(site)
    }

    fn denies(&self, pair: [EntityId; 2]) -> bool {
        pair.contains(&self.subject) && pair.iter().any(|entity| self.only_here.contains(entity))
    }

    /// Drops the labels that the clause stated. Other pairs that it may have touched are left unjudged.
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

fn replace(article: &mut Article, place: ByteSpan, words: &str) {
    article.text.replace_range(place.range(), words);
    let moved = |offset: usize| offset + words.len() - place.range().len();
    for sentence in &mut article.sentences {
        sentence.start = if sentence.start > place.start {
            moved(sentence.start)
        } else {
            sentence.start
        };
        sentence.end = if sentence.end > place.start {
            moved(sentence.end)
        } else {
            sentence.end
        };
    }
    for mention in article
        .mentions
        .iter_mut()
        .filter(|mention| mention.span.start >= place.end)
    {
        mention.span = (moved(mention.span.start)..moved(mention.span.end)).into();
    }
}
