//! Turns a document's text into tokens, with a marker before each mention.

use super::window::{Framing, Role};
use crate::corpus::{ByteSpan, EntityId, Mention};
use crate::error::Error;
use crate::link::{has_full_stop, sentences};
use tokenizers::Tokenizer;

/// A paragraph counts as starting with a name if only one of these precedes the name.
const ARTICLES: [&str; 4] = ["", "The", "A", "An"];
/// A line of up to this many words, with no full stop, is a heading.
const MAX_HEADING_WORDS: usize = 8;

/// The kind of boundary before a token, from the worst place for a cut to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Boundary {
    None,
    Word,
    Sentence,
    Paragraph,
    /// The start of a paragraph that is a heading or starts with a name, and so can be understood
    /// without the paragraph before it.
    Section,
}

/// A token of a document, with what is needed to cut the document into windows.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: u32,
    pub role: Role,
    pub span: ByteSpan,
    pub boundary: Boundary,
    /// If the token is a marker, the entity that it marks.
    pub marks: Option<EntityId>,
}

/// Tokenizes a text, and inserts markers and break tokens.
pub(super) fn pieces(
    tokenizer: &Tokenizer,
    framing: &Framing,
    text: &str,
    mentions: &[Mention],
) -> Result<Vec<Piece>, Error> {
    let mut pending = mentions.to_vec();
    pending.sort_unstable();
    pending.dedup();
    let mut pending = pending.into_iter().peekable();
    let (mut pieces, mut mention_end) = (Vec::<Piece>::new(), 0);
    let mut previous = None;
    for sentence in sentences(text, mentions) {
        let first_mention = pending.peek().map(|mention| mention.span.start);
        let (boundary, breaks) = match previous.replace(sentence) {
            Some(previous) => boundary_between(text, previous, sentence, first_mention),
            None => (Boundary::Sentence, false),
        };
        if let (true, Some(token), Some(&last)) = (breaks, framing.break_token, pieces.last()) {
            pieces.push(Piece {
                token,
                role: Role::Plain,
                boundary: Boundary::None,
                marks: None,
                ..last
            });
        }
        let encoding = tokenizer
            .encode(&text[sentence.range()], false)
            .map_err(Error::Tokenizer)?;
        let first = pieces.len();
        for (&token, &(start, end)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
            let span = ByteSpan::from(sentence.start + start..sentence.start + end);
            let apart = pieces.last().is_none_or(|last| last.span.end < span.start);
            let (opening, inside) = (pieces.len(), span.start < mention_end);
            let piece = |token, role, marks| Piece {
                token,
                role,
                span,
                boundary: Boundary::None,
                marks,
            };
            while let Some(mention) = pending.next_if(|mention| mention.span.start < span.end) {
                mention_end = mention_end.max(mention.span.end);
                pieces.push(piece(
                    framing.marker_token,
                    Role::FirstMarker,
                    Some(mention.entity),
                ));
            }
            let role = if span.start < mention_end {
                Role::InMention
            } else if text
                .get(span.range())
                .is_some_and(|word| word.starts_with(char::is_uppercase))
            {
                Role::Capitalised
            } else {
                Role::Plain
            };
            pieces.push(piece(token, role, None));
            if opening == first {
                pieces[opening].boundary = boundary;
            } else if apart && !inside {
                pieces[opening].boundary = Boundary::Word;
            }
        }
    }
    Ok(pieces)
}

/// The boundary between two sentences, and whether a break token goes there. A single line break
/// after a full stop gets none, so wrapping a text does not change its tokens.
fn boundary_between(
    text: &str,
    previous: ByteSpan,
    sentence: ByteSpan,
    first_mention: Option<usize>,
) -> (Boundary, bool) {
    let line_breaks = text[previous.end..sentence.start].matches('\n').count();
    if line_breaks < 2 {
        let breaks = line_breaks == 1 && !has_full_stop(&text[previous.range()]);
        return (Boundary::Sentence, breaks);
    }
    let words = &text[sentence.range()];
    let is_heading = !has_full_stop(words) && words.split_whitespace().count() <= MAX_HEADING_WORDS;
    let before_name =
        first_mention.and_then(|start| words.get(..start.checked_sub(sentence.start)?));
    let opens_with_name = before_name.is_some_and(|before| {
        ARTICLES.contains(&before.trim_matches(|c: char| !c.is_alphanumeric()))
    });
    if is_heading || opens_with_name {
        (Boundary::Section, true)
    } else {
        (Boundary::Paragraph, true)
    }
}
