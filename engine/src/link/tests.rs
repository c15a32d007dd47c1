mod registers;

use super::*;
use crate::corpus::{EntityId, Topic};
use proptest::prelude::*;

const COMMON_WORDS: &str = "love times institute city river born wrote film yesterday director new young based general instruments marine said \
    lost garden national science council painter moved works";

/// Links `text` against entities that have one label each. A label that ends in `*` is linked from
/// the document, and one that ends in `!` is its topic. Gives `words=label` for each mention.
fn link_with(text: &str, labels: &[&str], neighbours: Neighbours) -> Vec<String> {
    let (mut names, mut hints, mut topic) = (Names::default(), Hints::default(), None);
    let sieve = Sieve::new(&[text]);
    let contents = Vec::from_iter(sieve.contents());
    let bare = |index: usize| labels[index].trim_end_matches(['*', '!']);
    for (index, label) in labels.iter().enumerate() {
        let entity = EntityId::new(index);
        // A job indexes only the labels that pass the sieve, and a cluster job finds them by a clue.
        let is_found = Sieve::clues(bare(index))
            .iter()
            .any(|clue| contents.contains(clue));
        if is_found && sieve.passes(bare(index)) {
            names.add(entity, bare(index));
        }
        hints
            .links
            .extend(label.ends_with(['*', '!']).then_some(entity));
        topic = topic.or(label.ends_with('!').then(|| Topic {
            entity,
            name: split_label(bare(index)).0.into(),
        }));
    }
    hints.topic = topic.as_ref();
    let spans: Vec<_> = values(text).into_iter().map(|(span, _)| span).collect();
    let mentions = Linker {
        names: &names,
        lexicon: &Lexicon::parse(COMMON_WORDS),
        neighbours,
    }
    .mentions(text, &hints, &spans);
    mentions
        .iter()
        .map(|mention| {
            format!(
                "{}={}",
                &text[mention.span.range()],
                bare(mention.entity.index())
            )
        })
        .collect()
}

#[track_caller]
fn check(text: &str, labels: &[&str], wanted: &[&str]) {
    assert_eq!(
        link_with(text, labels, &|_| Vec::new()),
        wanted,
        "in {text:?}"
    );
}

#[test]
fn spelling_may_differ() {
    check(
        "She married Duke John III of Holt.",
        &["John III, Duke of Holt"],
        &["John III of Holt=John III, Duke of Holt"],
    );
    check("They met IDA VOSS.", &["Ida Voss"], &["IDA VOSS=Ida Voss"]);
    check(
        "In Tromso and Malmo\u{308}.",
        &["Tromsø", "Malmö"],
        &["Tromso=Tromsø", "Malmo\u{308}=Malmö"],
    );
    check(
        "They met Ida\r\nVoss.",
        &["Ida Voss"],
        &["Ida\r\nVoss=Ida Voss"],
    );
    check(
        "It is Ida Voss’s boat.",
        &["Ida Voss"],
        &["Ida Voss=Ida Voss"],
    );
    check(
        "She left Orlen.",
        &["Orlen (city)"],
        &["Orlen=Orlen (city)"],
    );
    check(
        "She left St Orlen.",
        &["St. Orlen"],
        &["St Orlen=St. Orlen"],
    );
}

#[test]
fn a_middle_initial_may_be_added() {
    let (short, long) = ("Mira Tolvan", "Mira K. Tolvan");
    check(
        "They met Mira K. Tolvan. Tolvan left.",
        &[short],
        &["Mira K. Tolvan=Mira Tolvan", "Tolvan=Mira Tolvan"],
    );
    check(
        "Mira Tolvan met Mira K. Tolvan.",
        &[short, long],
        &["Mira Tolvan=Mira Tolvan", "Mira K. Tolvan=Mira K. Tolvan"],
    );
    check("They met at Mira K. Tolvan Airport.", &[short], &[]);
    check("It was Mira v. Tolvan.", &[short], &[]);
}

#[test]
fn different_initials_are_different_people() {
    let (short, long, other) = ("Mira Tolvan", "Mira K. Tolvan", "Mira J. Tolvan");
    check("They met Mira J. Tolvan.", &[long], &[]);
    check("They met Mira J. Tolvan.", &[short, long], &[]);
    check(
        "They met Mira Tolvan.",
        &["Mira K. Tolvan*", &format!("{other}*")],
        &[],
    );
    check("Mira J. Tolvan met Mira K. Tolvan.", &[short], &[]);
    check(
        "Mira J. Tolvan came, and Mira Tolvan left.",
        &["Tolvan, Mira K."],
        &[],
    );
}

#[test]
fn a_catalogue_label_is_turned_round() {
    for (written, label) in [
        ("Mira Tolvan", "Tolvan, Mira"),
        ("Mira Tolvan", "Tolvan, Mira K., 1901-1980"),
        ("Mira K. Tolvan", "Tolvan, Mira K."),
        ("Mira K. Tolvan", "Tolvan, Mira"),
        ("Anne-Mira van Tolvan", "van Tolvan, Anne-Mira"),
    ] {
        let text = format!("They met {written} there.");
        check(&text, &[label], &[&format!("{written}={label}")]);
        assert!(Sieve::new(&[&text]).passes(label), "{label}");
    }
    check(
        "They met Mira Tolvan.",
        &["Tolvan, Mira", "Mira Tolvan"],
        &["Mira Tolvan=Mira Tolvan"],
    );
}

#[test]
fn other_labels_with_a_comma_are_not_turned() {
    check(
        "They met Georgia Jackson.",
        &["Jackson, Georgia", "Georgia"],
        &[],
    );
    check("In Texas, Paris is small.", &["Paris, Texas"], &[]);
    check("The Texas-Paris flight left.", &["Paris, Texas"], &[]);
    check("They left New Holt Orlen.", &["Orlen, New Holt"], &[]);
    check("They saw Garden Orlen.", &["Orlen, Garden"], &[]);
    check("They left Inc Orlex.", &["Orlex, Inc"], &[]);
}

#[test]
fn a_name_does_not_cross_punctuation() {
    check("They met Ida. Voss left.", &["Ida Voss"], &[]);
    check("They met Ida, Voss and Orr.", &["Ida Voss"], &[]);
}

#[test]
fn ordinary_words_need_more_than_their_spelling() {
    check(
        "It was love. Love is rare, and it shows.",
        &["It", "Love"],
        &[],
    );
    check(
        "She wrote Love and \"It\".",
        &["It", "Love"],
        &["Love=Love", "It=It"],
    );
    check(
        "The lost garden is not The Lost Garden.",
        &["The Lost Garden"],
        &["The Lost Garden=The Lost Garden"],
    );
    check("Tell us about the US.", &["US"], &["US=US"]);
    check("It is a film. It sold, and it won.", &["It!"], &["It=It"]);
    check("She was born in May 1990.", &["May", "1990"], &[]);
}

#[test]
fn a_longer_unknown_name_hides_a_known_one() {
    check("He read the Orlen Times in New Orlen.", &["Orlen"], &[]);
    check(
        "She joined the Ida Voss Institute and the University of Orlen.",
        &["Ida Voss", "Orlen"],
        &[],
    );
    check(
        "Yesterday Orlen chose President Ida Voss.",
        &["Orlen", "Ida Voss"],
        &["Orlen=Orlen", "Ida Voss=Ida Voss"],
    );
    check("She is the Queen of Orlen.", &["Orlen"], &["Orlen=Orlen"]);
}

#[test]
fn short_forms_follow_the_full_name() {
    check(
        "Voss slept. Ida Voss woke, and Dr Voss left.",
        &["Ida Voss"],
        &["Ida Voss=Ida Voss", "Voss=Ida Voss"],
    );
    check(
        "Ida Voss met Karl Voss. Voss left.",
        &["Ida Voss"],
        &["Ida Voss=Ida Voss"],
    );
    let council = "National Science Council";
    check(
        "The National Science Council met. The NSC voted.",
        &[council],
        &[&format!("{council}={council}"), &format!("NSC={council}")],
    );
    check(
        "Ida Maria \"Mia\" Voss (born 1950) paints. Voss moved.",
        &["Ida Voss!"],
        &["Ida Maria \"Mia\" Voss=Ida Voss", "Voss=Ida Voss"],
    );
}

#[test]
fn a_name_is_told_from_what_stands_beside_it() {
    check(
        "Orlen-on-Sea, Orlen upon Tarn and Orlen & Sons sued.",
        &["Orlen"],
        &[],
    );
    check("She left Orlen College of Music.", &["Orlen College"], &[]);
    check(
        "Ida Voss of Orlen died in Orlen Tuesday.",
        &["Ida Voss", "Orlen"],
        &["Ida Voss=Ida Voss", "Orlen=Orlen", "Orlen=Orlen"],
    );
    check(
        "Life\nIda Voss¹ left Orlen\nWork",
        &["Ida Voss", "Orlen"],
        &["Ida Voss=Ida Voss", "Orlen=Orlen"],
    );
    check(
        "Orlex left the U.S. for Saint Orlen.",
        &["Orlex Ltd.", "US", "St. Orlen"],
        &["Orlex=Orlex Ltd.", "U.S=US", "Saint Orlen=St. Orlen"],
    );
    check(
        "Garden Orlen opened. Orlen grew.",
        &["Garden Orlen", "Orlen"],
        &["Garden Orlen=Garden Orlen", "Orlen=Orlen"],
    );
    check(
        "Ida Voss was born in Orlen.",
        &["Ida Voss*", "Orlen"],
        &["Ida Voss=Ida Voss", "Orlen=Orlen"],
    );
}

#[test]
fn a_namesake_needs_something_that_points_to_it() {
    let both = ["Orlen (river)", "Orlen (city)", "Ida Voss"];
    check("She saw Orlen.", &both, &[]);
    check("She saw the city, Orlen.", &both, &["Orlen=Orlen (city)"]);
    check(
        "She saw Orlen.",
        &["Orlen (river)*", "Orlen (city)"],
        &["Orlen=Orlen (river)"],
    );
    let lives_in_city = |entity: EntityId| {
        if entity.index() == 2 {
            vec![EntityId::new(1)]
        } else {
            Vec::new()
        }
    };
    assert_eq!(
        link_with("Ida Voss saw Orlen.", &both, &lives_in_city)[1],
        "Orlen=Orlen (city)"
    );
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn any_text_gives_spans_inside_it(text in "(Ida|Voss|NSC|of|May|Inc|Co|A|ö|é|😀|1|990|[ .,()\"\n&+–-]){0,40}") {
        let found = link_with(&text, &["Ida Voss!", "Voss", "é 1", "NSC*", "Voss & Co.", "ö A.A."], &|_| Vec::new());
        prop_assert!(found.iter().all(|mention| !mention.starts_with('=')));
        let spans: Vec<_> = values(&text).into_iter().map(|(span, _)| span).collect();
        prop_assert!(spans.iter().all(|span| text.get(span.range()).is_some()));
        prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }
}
