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
        .flat_map(|seed| excerpts.draw(1, &mut random::stream(seed, "excerpt")))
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
            let mut one = [articles[seed as usize % 4].clone()];
            rare.swap(&mut one, &mut random::stream(seed, "names"));
            one[0].clone()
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

fn written() -> (Written, Vec<relweave_engine::model::Relation>) {
    let relations = relweave_engine::model::Manifest::built_in()
        .unwrap()
        .relations;
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../training");
    (
        Written::read(&folder, &relations, &[], None).unwrap(),
        relations,
    )
}

#[test]
fn a_filled_passage_has_its_documents_and_what_follows_from_its_facts() {
    let (written, relations) = written();
    let block = " note\n{town1} is in {region1}.\n---\n{region1} is a {country1.adj} province. {man1.last} left.\n\
                 = town1 P131 region1; region1 P17 country1; ?man1 P27 country1; man1 rw:left region1";
    let mut passage = passage::Passage::parse(block, &relations).unwrap();
    passage.close(
        &written.implications,
        &crate::mining::Implications::companions(&[]),
    );
    let (article, variation) =
        passage.filled(&written.names(&passage, &mut random::stream(0, "names")));
    let spelled = |triple: relweave_engine::corpus::Triple| {
        let name = &relations[triple.relation.index()].name;
        format!("{} {name} {}", triple.head.index(), triple.tail.index())
    };
    let labels = Vec::from_iter(article.labels.iter().map(|label| spelled(label.triple)));
    assert_eq!(labels, ["0 P131 1", "0 P131 2", "0 P17 2", "1 P17 2"]);
    assert_eq!(
        Vec::from_iter(article.open.iter().copied().map(spelled)),
        ["3 P27 2"]
    );
    assert_eq!(variation.cuts, [1]);
    assert!(
        article.entities[3]
            .name
            .ends_with(&format!(" {}", names(&article)[4]))
    );
}

#[test]
fn lists_and_joins_of_the_projects_passages_keep_each_mention_on_its_name() {
    let (written, _) = written();
    let mut implied = 0;
    for seed in 0..300 {
        let mut sample = Sample::default();
        written.add_to(&mut sample, &mut random::stream(seed, "written"));
        implied += sample.implied(&written.implications).len();
        for document in &sample.corpus.documents {
            for mention in &document.mentions {
                let entity = &sample.entities[mention.entity.index()];
                let words = &document.text[mention.span.range()];
                assert!(
                    entity.name.contains(words) || entity.class == Some(Class::Place),
                    "{words}"
                );
            }
        }
    }
    assert!(implied > 20, "{implied}");
}

#[test]
fn joined_articles_share_one_entity_and_no_fact() {
    let articles = Fixture::new(Kind::Shared).articles;
    let joined = (0..20)
        .find_map(|seed| articles[1].joined_to(&articles[0], &mut random::stream(seed, "join")));
    let joined = joined.unwrap();
    let taken = joined
        .entities
        .iter()
        .filter(|entity| !articles[1].entities.contains(entity));
    assert!(matches!(Vec::from_iter(taken)[..], [bridge] if articles[0].entities.contains(bridge)));
    assert_eq!(joined.labels.len(), articles[1].labels.len());
}
