//! The words of HTML, in a file or in a literal.

mod boilerplate;

use super::alignment::Alignment;
use super::layout::{Layout, raised};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use std::ops::Range;

const BLOCKS: &str = "address article aside blockquote body caption center dd details div dl dt fieldset \
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr main nav ol p pre section summary ul";
/// With [`BLOCKS`], the elements whose end tag shows that a literal is HTML.
const OTHER_ELEMENTS: &str =
    "a abbr b cite code em font html i li script small span strong style sub sup table td tr u";

fn is_among(names: &str, name: &[u8]) -> bool {
    names.split(' ').any(|own| own.as_bytes() == name)
}

fn attribute<'a>(tag: &'a StartTag<usize>, name: &str) -> Option<&'a str> {
    let value = tag.attributes.get(name.as_bytes())?;
    str::from_utf8(value).ok()
}

fn tokens(html: &str) -> impl Iterator<Item = Token<usize>> {
    let mut emitter = DefaultEmitter::new_with_span();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

/// The content of a web page, without its menus and scripts.
pub fn page_text(html: &str) -> String {
    Writer::write(html, true).layout.finish()
}

/// The name of the encoding that a `<meta>` element gives.
pub fn declared_charset(start_of_page: &str) -> Option<String> {
    tokens(start_of_page).find_map(|token| match token {
        Token::StartTag(tag) if tag.name == b"meta" => {
            let in_content = || attribute(&tag, "content")?.split("charset=").nth(1);
            Some(attribute(&tag, "charset").or_else(in_content)?.into())
        }
        _ => None,
    })
}

/// None for a text that has neither tags nor character references.
pub fn without_markup(text: &str) -> Option<(String, Alignment)> {
    let writer = if has_tags(text) {
        // A text that only has some tags in it still parts its paragraphs by empty lines.
        Writer::write(text, text.trim_start().starts_with('<'))
    } else if has_references(text) {
        let mut writer = Writer::new(text, false);
        writer.text(0..text.len());
        writer
    } else {
        return None;
    };
    Some((writer.layout.as_str().into(), writer.alignment))
}

/// Angle brackets alone show nothing, as in `a<b` or `<ida@example.org>`.
fn has_tags(text: &str) -> bool {
    text.split('<').skip(1).any(|rest| {
        let Some((tag, _)) = rest.split_once('>') else {
            return false;
        };
        let tag = tag.to_ascii_lowercase();
        match tag.strip_prefix('/').map(str::as_bytes) {
            Some(name) => is_among(BLOCKS, name) || is_among(OTHER_ELEMENTS, name),
            None => ["br", "p", "li"].contains(&tag.trim_end_matches([' ', '/'])),
        }
    })
}

fn has_references(text: &str) -> bool {
    text.match_indices('&').any(|(at, _)| {
        let reference = reference_at(&text[at..]);
        reference.ends_with(';') && !decoded(reference).ends_with(';')
    })
}

/// What may be a character reference, such as `&eacute;`, at the start of `text`.
fn reference_at(text: &str) -> &str {
    let rest = text[1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
    &text[..text.len() - rest.strip_prefix(';').unwrap_or(rest).len()]
}

fn decoded(reference: &str) -> String {
    let strings = tokens(reference).filter_map(|token| match token {
        Token::String(text) => Some(String::from_utf8_lossy(&text).into_owned()),
        _ => None,
    });
    strings.collect()
}

struct Writer<'a> {
    source: &'a str,
    /// Whether a line break in the source is only a space, as in a browser.
    flows: bool,
    in_pre: bool,
    in_sup: bool,
    row_has_cell: bool,
    layout: Layout,
    alignment: Alignment,
}

impl<'a> Writer<'a> {
    fn new(source: &'a str, flows: bool) -> Self {
        Self {
            source,
            flows,
            in_pre: false,
            in_sup: false,
            row_has_cell: false,
            layout: Layout::default(),
            alignment: Alignment::default(),
        }
    }

    fn write(source: &'a str, is_page: bool) -> Self {
        let mut writer = Self::new(source, is_page);
        let mut hidden = boilerplate::ranges(source, is_page).into_iter().peekable();
        let mut is_shown = |at: usize| {
            while hidden.next_if(|range| range.end <= at).is_some() {}
            hidden.peek().is_none_or(|range| at < range.start)
        };
        for token in tokens(source) {
            match token {
                Token::StartTag(tag) if is_shown(tag.span.start) => writer.tag(&tag.name, true),
                Token::EndTag(tag) if is_shown(tag.span.start) => writer.tag(&tag.name, false),
                Token::String(text) if is_shown(text.span.start) => {
                    writer.text(text.span.start..text.span.end)
                }
                _ => {}
            }
        }
        writer
    }

    fn tag(&mut self, name: &[u8], opens: bool) {
        match (name, opens) {
            (b"br", _) => self.layout.line_break(),
            (b"sup", _) => self.in_sup = opens,
            (b"li", true) => self.layout.item(),
            (b"li", false) => self.layout.end_item(),
            (b"table", _) => self.layout.table_edge(),
            (b"tr", _) => self.row_has_cell = false,
            (b"td" | b"th", true) if self.row_has_cell => self.layout.next_cell(),
            (b"td" | b"th", true) => {
                self.row_has_cell = true;
                self.layout.row();
            }
            _ if is_among(BLOCKS, name) => {
                self.in_pre = name == b"pre" && opens;
                self.in_sup = false;
                self.layout.paragraph();
            }
            _ => {}
        }
    }

    /// The tokenizer has decoded this text too, but does not say where each word of it was.
    fn text(&mut self, range: Range<usize>) {
        let source = self.source;
        let mut at = source.floor_char_boundary(range.start);
        let end = source.floor_char_boundary(range.end).max(at);
        while let Some(first) = source[at..end].chars().next() {
            let rest = &source[at..end];
            let length = match first {
                '&' => reference_at(rest).len(),
                first if first.is_whitespace() => first.len_utf8(),
                _ => rest
                    .find(|c: char| c == '&' || c.is_whitespace())
                    .unwrap_or(rest.len()),
            };
            match first {
                '\n' if self.in_pre || !self.flows => self.layout.line_break(),
                '&' => self.word(at..at + length, &decoded(&rest[..length])),
                _ => self.word(at..at + length, &rest[..length]),
            }
            at += length;
        }
    }

    fn word(&mut self, range: Range<usize>, word: &str) {
        if word.trim().is_empty() {
            return self.layout.space();
        }
        let word = if self.in_sup { &raised(word) } else { word };
        self.layout.word(word);
        self.alignment
            .add(self.source, range, self.layout.as_str(), word.len());
    }
}
