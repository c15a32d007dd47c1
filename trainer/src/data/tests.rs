use super::docred::Records;
use super::*;
use crate::random;
use crate::tests::Fixture;
use relweave_engine::model::Kind;

fn names(article: &Article) -> Vec<&str> {
    article
        .mentions
        .iter()
        .map(|mention| &article.text[mention.span.range()])
        .collect()
}

#[test]
fn a_rewritten_article_keeps_its_mentions_and_loses_what_it_denies() {
    let article = &Fixture::new(Kind::Shared).articles[0];
    let rewritten: Vec<Article> = (0..200)
        .filter_map(|seed| denial::rewritten(article, &mut random::stream(seed, "denial")))
        .collect();
    for other in &rewritten {
        assert!(names(other) == names(article) && other.text != article.text);
        assert!(!other.text.contains(['{', '(', '|', '…']), "{}", other.text);
        assert_eq!(
            other
                .sentences
                .iter()
                .map(|span| &other.text[span.range()])
                .collect::<Vec<_>>()
                .join(" "),
            other.text
        );
    }
    let labels = |words: &str| {
        rewritten
            .iter()
            .filter(|other| other.text.contains(words))
            .map(|other| other.labels.len())
            .max()
    };
    assert_eq!(
        (
            labels(" never in"),
            labels("is also in").or(labels("is indeed in"))
        ),
        (Some(2), Some(3))
    );
}

#[test]
fn an_excerpt_keeps_only_the_labels_of_its_sentence() {
    let articles = Fixture::new(Kind::Shared).articles;
    let excerpts = Excerpts::new(&[&articles[0]]);
    let drawn: Vec<Article> = (0..100)
        .filter_map(|seed| excerpts.draw(&mut random::stream(seed, "excerpt")))
        .collect();
    for excerpt in &drawn {
        assert!(excerpt.labels.len() <= 1 && excerpt.sentences == [(0..excerpt.text.len()).into()]);
        assert!(
            names(excerpt)
                .iter()
                .zip(&excerpt.mentions)
                .all(|(name, mention)| *name == excerpt.entities[mention.entity.index()].name)
        );
    }
    assert!(
        [0, 1]
            .iter()
            .all(|&count| drawn.iter().any(|excerpt| excerpt.labels.len() == count))
    );
}

#[test]
fn a_swapped_name_is_the_same_throughout() {
    let articles = Fixture::new(Kind::Shared).articles;
    let rare = RareNames::new(articles[..4].iter());
    let swapped: Vec<Article> = (0..20)
        .map(|seed| {
            rare.swapped(
                &articles[seed as usize % 4],
                &mut random::stream(seed, "names"),
            )
        })
        .collect();
    assert!(
        swapped
            .iter()
            .all(|article| names(article)[1] == names(article)[2]
                && names(article)[1] == article.entities[1].name)
    );
    assert!(
        swapped
            .iter()
            .zip(articles[..4].iter().cycle())
            .any(|(new, old)| new.text != old.text)
    );
}

#[test]
fn a_bad_article_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}[{\"title\": \"Odd\", \"sents\": [[\"a\"]], \"vertexSet\": [[{\"sent_id\": 0, \"pos\": [0, 5]}]]}]").unwrap();
    let error = Records::read(&[file.path().into()])
        .unwrap()
        .articles(&[], false)
        .err()
        .unwrap();
    assert!(
        format!("{error:#}")
            .ends_with("article 1 (\"Odd\"): a mention of entity 0 is outside its sentence")
    );
}
