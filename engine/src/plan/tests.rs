use super::*;
use crate::corpus::{Document, DocumentId, EntityId, EntityKind, Mention, Topic, WindowId};
use crate::model::{Model, files};
use crate::network::table::{Cell, Row, Tables};
use crate::network::{Input, Port};
use crate::reason::graph::{PairGraph, global_inputs};
use crate::reason::route::{Route, local_inputs};
use proptest::prelude::*;
use std::sync::LazyLock;

const MOST_TOKENS: usize = 48;

static CUTTER: LazyLock<Cutter> = LazyLock::new(|| {
    let model = Model::built_in().unwrap();
    let tokenizer = tokenizers::Tokenizer::from_bytes(model.file(files::TOKENIZER)).unwrap();
    Cutter::new(
        tokenizer,
        Framing {
            most_tokens: MOST_TOKENS,
            ..model.manifest().framing.unwrap()
        },
    )
    .unwrap()
});

fn entity(letter: char) -> EntityId {
    EntityId::new(letter as usize - 'A' as usize)
}

/// Each capital letter is a mention of an entity.
fn document(text: &str) -> Document {
    let capitals = text
        .char_indices()
        .filter(|(_, letter)| letter.is_ascii_uppercase());
    let mentions = capitals
        .map(|(at, letter)| Mention {
            span: (at..at + 1).into(),
            entity: entity(letter),
        })
        .collect();
    Document {
        text: text.into(),
        mentions,
        topic: None,
    }
}

fn window_index(texts: &[&str]) -> WindowIndex {
    let windows = texts.iter().enumerate().flat_map(|(index, text)| {
        CUTTER
            .windows(DocumentId::new(index), &document(text))
            .unwrap()
    });
    WindowIndex::new(windows.collect(), &[EntityKind::Named; 26])
}

fn ends(paths: &[Path]) -> Vec<[usize; 2]> {
    paths
        .iter()
        .map(|path| [path.head.index(), path.tail.index()])
        .collect()
}

#[test]
fn a_path_is_a_shared_window_or_two_with_a_bridge() {
    let window_index = window_index(&["H met B", "B met T", "T met X", "H met X and Y"]);
    assert_eq!(
        ends(&window_index.retrieve(entity('H'), entity('B'))),
        [[0, 0]]
    );
    assert_eq!(
        ends(&window_index.retrieve(entity('H'), entity('T'))),
        [[0, 1], [3, 2]]
    );
    assert!(
        window_index.retrieve(entity('Y'), entity('B')).len() == 1
            && window_index.retrieve(entity('H'), entity('Z')).is_empty()
    );
}

#[test]
fn given_documents_fix_the_paths() {
    let window_index = window_index(&["H met B", "B met T", "T met X", "H met X"]);
    let paths = |documents: [usize; 2]| {
        let question = Question {
            head: entity('H'),
            tail: entity('T'),
            documents: documents.map(|index| Some(DocumentId::new(index))),
        };
        window_index
            .asked_pairs(&[question], false)
            .iter()
            .flat_map(|pair| ends(&pair.paths))
            .collect::<Vec<_>>()
    };
    assert_eq!(paths([3, 2]), [[3, 2]]);
    assert!(paths([0, 2]).is_empty());
}

#[test]
fn the_rarest_bridge_wins_even_at_a_hub() {
    let mut texts = vec!["H met U and R"];
    texts.extend(["T and T met U"; 200]);
    texts.push("R met T");
    let paths = window_index(&texts).retrieve(entity('H'), entity('T'));
    assert_eq!(paths.len(), MOST_PATHS);
    assert!(ends(&paths).contains(&[0, 201]));
}

#[test]
fn a_hub_ties_no_windows() {
    let mut texts = vec!["A met U and B", "C met U", "B met D"];
    texts.extend(["X met U"; 100]);
    let partners: Vec<EntityId> = window_index(&texts)
        .partners(entity('A'))
        .iter()
        .map(|pair| pair.tail)
        .collect();
    assert_eq!(partners, ['B', 'D', 'U'].map(entity));
}

#[test]
fn a_common_bridge_ties_only_the_window_that_is_about_it() {
    let mut texts = vec!["A met U", "U met B", "C met U"];
    texts.extend(["X met U"; 5]);
    let partners = window_index(&texts).partners(entity('A'));
    let tails = Vec::from_iter(partners.iter().map(|pair| pair.tail));
    assert_eq!(tails, ['B', 'U'].map(entity));
}

/// The tokens of each window, as the built-in model cuts a text.
fn full_windows(text: &str) -> Vec<Vec<u32>> {
    static FULL: LazyLock<Cutter> = LazyLock::new(|| {
        let model = Model::built_in().unwrap();
        Cutter::new(
            model.tokenizer().unwrap(),
            model.manifest().framing.unwrap(),
        )
        .unwrap()
    });
    let windows = FULL.windows(DocumentId::new(0), &document(text)).unwrap();
    windows.into_iter().map(|window| window.tokens).collect()
}

/// About a hundred tokens.
fn paragraph(opening: &str, number: usize) -> String {
    let sentences =
        (0..10).map(|day| format!("{opening} met B at pier {} on that day.", 10 * number + day));
    Vec::from_iter(sentences).join(" ")
}

#[test]
fn a_paragraph_that_opens_with_a_name_is_read_by_itself() {
    let paragraphs = [0, 1, 2].map(|number| paragraph("A", number));
    let alone = paragraphs.iter().flat_map(|text| full_windows(text));
    assert_eq!(
        full_windows(&paragraphs.join("\r\n\r\n")),
        Vec::from_iter(alone)
    );
}

#[test]
fn a_paragraph_that_depends_on_the_one_before_is_read_with_it() {
    let text = format!("{}\n\n{}", paragraph("A", 0), paragraph("then she", 1));
    assert_eq!(full_windows(&text).len(), 1);
    assert_eq!(full_windows("A met B.\n\nC met D.").len(), 1);
}

#[test]
fn wrapped_lines_are_read_as_unwrapped_ones() {
    let text = paragraph("A", 0);
    let wrapped = text.replace("day. ", "day.\n").replace("B ", "B\r\n");
    assert_eq!(full_windows(&wrapped), full_windows(&text));
}

#[test]
fn an_edit_in_one_long_paragraph_moves_no_distant_window() {
    let mut parts = Vec::from_iter((0..100).map(|number| paragraph("A", number)));
    let before = full_windows(&parts.join(" "));
    for place in [0, 37, 99] {
        parts[place].insert_str(1, " and a few friends");
        let after = full_windows(&parts.join(" "));
        parts[place] = paragraph("A", place);
        let moved = after
            .iter()
            .filter(|window| !before.contains(window))
            .count();
        assert!(
            before.len() > 30 && (1..=2).contains(&moved),
            "{moved} at {place}"
        );
    }
}

#[test]
fn the_topic_heads_the_windows_that_do_not_open_with_it() {
    let topic = Some(Topic {
        entity: entity('A'),
        name: "ada".into(),
    });
    let document = Document {
        topic,
        ..document(&format!("A met B{}", " and then she met C".repeat(40)))
    };
    let windows = CUTTER.windows(DocumentId::new(0), &document).unwrap();
    assert!(
        windows.len() > 4
            && windows
                .iter()
                .all(|window| window.lead() == Some(entity('A')))
    );
}

/// Row r of window w is the one number 100 w + r.
struct Numbered(Vec<f32>);

impl Tables for Numbered {
    fn width(&self) -> usize {
        1
    }

    fn row(&self, row: Row) -> &[f32] {
        std::slice::from_ref(&self.0[100 * row.window.index() + row.index as usize])
    }
}

fn mixed(inputs: &crate::network::Inputs, port: Port) -> Vec<f32> {
    match &inputs.iter().find(|(own, _)| *own == port).unwrap().1 {
        Input::RowSums(row_sums) => row_sums.compute(&numbered()).values,
        Input::Values(array) => array.values.clone(),
        Input::Indices(_) => unreachable!(),
    }
}

fn numbered() -> Numbered {
    Numbered((0..400).map(|number| number as f32).collect())
}

fn routes(window_index: &WindowIndex) -> Vec<Route> {
    let (head, tail) = (entity('H'), entity('T'));
    Route::all(
        window_index,
        &Pair {
            head,
            tail,
            paths: window_index.retrieve(head, tail),
        },
    )
}

#[test]
fn a_path_across_windows_takes_each_factor_from_its_own_side() {
    // With two entities a table has nodes in rows 0-1, heads 2-3, tails 4-5, pairs 6-9, A 10-13 and B 14-17.
    assert_eq!(
        Cell::FromBridge(Slot(1), Slot(1))
            .row(WindowId::new(0), 2)
            .index,
        17
    );
    let routes = routes(&window_index(&["H met B", "B met T"]));
    let inputs = local_inputs(&[&routes[0]]);
    assert_eq!(mixed(&inputs, Port::Bridged), [12.0 * 115.0]);
    assert_eq!(mixed(&inputs, Port::Forward), [3.0 + 105.0]);
    assert_eq!(mixed(&inputs, Port::Backward), [103.0 + 5.0]);
}

#[test]
fn the_six_kinds_of_edge() {
    // Two paths with one bridge each: paths are nodes 0-1, heads 2-3, tails 4-5, bridges 6-7, and 14 is the aggregate.
    let routes = routes(&window_index(&["H met B", "B met T", "T met X", "H met X"]));
    let edges = mixed(
        &global_inputs(&[PairGraph::new(&routes, &numbered())]),
        Port::Edges,
    );
    let neighbours = |node: usize| -> Vec<Vec<usize>> {
        (0..6)
            .map(|kind| {
                (0..15)
                    .filter(|other| edges[(node * 6 + kind) * 15 + other] == 1.0)
                    .collect()
            })
            .collect()
    };
    assert_eq!(
        neighbours(2),
        [vec![3], vec![4, 6], vec![], vec![0], vec![14], vec![]]
    );
    assert_eq!(
        neighbours(0),
        [vec![], vec![], vec![1], vec![2, 4, 6], vec![], vec![14]]
    );
    assert_eq!(
        neighbours(14),
        [
            vec![],
            vec![],
            vec![],
            vec![],
            vec![2, 3, 4, 5, 6, 7],
            vec![0, 1]
        ]
    );
    assert!(neighbours(8).concat().is_empty());
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn windows_fit_and_leave_nothing_out(text in "(A B (word|é|😀|\\. |\n|\n\n|,| ){0,6}){1,80}") {
        let windows = CUTTER.windows(DocumentId::new(0), &document(&text)).unwrap();
        prop_assert!(windows.iter().all(|window| window.tokens.len() <= MOST_TOKENS));
        for mention in document(&text).mentions {
            let is_mentioned_in = |window: &Window| window.slot(mention.entity).is_some() && window.sentences.iter().any(|sentence| sentence.span.overlaps(mention.span));
            prop_assert!(windows.iter().any(is_mentioned_in));
        }
    }
}
