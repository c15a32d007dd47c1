//! What several targets share.

use relweave_engine::corpus::{ByteSpan, EntityId, Mention, Topic};
use relweave_engine::link::{Hints, Lexicon, Linker, Names, split_label, values};
use std::sync::LazyLock;

/// The span is on character boundaries, is not empty, and has no white space at either end.
pub fn assert_tight(text: &str, span: ByteSpan) {
    let words = &text[span.range()];
    assert!(!words.is_empty() && words == words.trim(), "{words:?}");
}

/// The spans are tight, in order and apart.
pub fn assert_in_order(text: &str, spans: impl IntoIterator<Item = ByteSpan>) {
    let mut end = 0;
    for span in spans {
        assert_tight(text, span);
        assert!(end <= span.start, "{span:?} starts before {end}");
        end = span.end;
    }
}

static LEXICON: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse("born city garden lost love new river science times"));

/// What the linker is told of a graph and a document.
#[derive(Default)]
pub struct Graph<'a> {
    pub labels: Vec<(EntityId, &'a str)>,
    pub links: Vec<EntityId>,
    topic: Option<Topic>,
}

impl<'a> Graph<'a> {
    /// Reads labels as the `link` target describes them.
    pub fn parse(lines: &'a str) -> Self {
        let (mut graph, mut entities) = (Self::default(), 0);
        for line in lines.lines() {
            entities += usize::from(!line.starts_with('='));
            let entity = EntityId::new(entities);
            let label = line.trim_start_matches('=').trim_end_matches(['*', '!']);
            graph.labels.push((entity, label));
            if line.ends_with(['*', '!']) {
                graph.links.push(entity);
            }
            if line.ends_with('!') {
                let name = split_label(label).0.into();
                graph.topic = Some(Topic { entity, name });
            }
        }
        graph
    }

    pub fn link(&self, text: &str) -> Vec<Mention> {
        let mut names = Names::default();
        for &(entity, label) in &self.labels {
            names.add(entity, label);
        }
        let hints = Hints {
            topic: self.topic.as_ref(),
            links: self.links.iter().copied().collect(),
        };
        let values: Vec<_> = values(text).into_iter().map(|(span, _)| span).collect();
        let linker = Linker {
            names: &names,
            lexicon: &LEXICON,
            neighbours: &|entity| vec![EntityId::new(entity.index() / 2)],
        };
        linker.mentions(text, &hints, &values)
    }
}
