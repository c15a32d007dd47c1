//! Parses SPARQL, and says where and why it is malformed.
//!
//! The parser's own message is misleading. It reports the failure that got furthest into the text, and
//! it reads as many characters as a keyword has before it compares them. So it names the longest keyword
//! that it tried, at a position past the mistake. This module finds the true position, and a likely
//! repair, by parsing altered copies of the text.

use super::size::{check_sparql, starts_word, word_length};
use crate::error::{Error, Result};
use crate::terms::PREFIXES;
use oxigraph::model::NamedNode;
use spargebra::{Query, SparqlParser, SparqlSyntaxError, Update};

/// More characters than any keyword has.
const GAP: usize = 20;
/// Each repair that is tried parses the text again, so a longer text gets none.
const MAX_REPAIRED_BYTES: usize = 1 << 20;
/// The most characters of the text that a message quotes.
const MAX_QUOTED: usize = 40;
/// The keywords that a misspelt word is compared with.
const KEYWORDS: &str = "SELECT CONSTRUCT DESCRIBE ASK PREFIX BASE DISTINCT REDUCED FROM NAMED WHERE \
    OPTIONAL FILTER UNION MINUS GRAPH SERVICE LATERAL BIND VALUES UNDEF EXISTS GROUP HAVING ORDER DESC \
    LIMIT OFFSET COUNT INSERT DELETE DATA WITH USING CLEAR DROP CREATE COPY MOVE DEFAULT SILENT";

pub fn parse_query(text: &str, base: Option<&NamedNode>) -> Result<Query> {
    let parsed = parser(text, base)?.parse_query(text);
    parsed.map_err(|error| Grammar(Form::Query, base).explain(text, &error))
}

pub fn parse_update(text: &str, base: Option<&NamedNode>) -> Result<Update> {
    let parsed = parser(text, base)?.parse_update(text);
    parsed.map_err(|error| Grammar(Form::Update, base).explain(text, &error))
}

/// A parser that knows relweave's [`PREFIXES`], for text that is within the limits.
fn parser(text: &str, base: Option<&NamedNode>) -> Result<SparqlParser> {
    check_sparql(text)?;
    let malformed = |error| Error::Invalid(format!("the base IRI is malformed: {error}"));
    let mut parser = SparqlParser::new();
    for (name, iri) in PREFIXES {
        parser = parser.with_prefix(name, iri).map_err(malformed)?;
    }
    match base {
        Some(base) => parser.with_base_iri(base.as_str()).map_err(malformed),
        None => Ok(parser),
    }
}

/// What the parser reports.
struct Failure {
    /// In bytes.
    offset: usize,
    /// Keywords, quoted tokens, classes of characters in brackets, and sentences.
    expected: Vec<String>,
}

impl Failure {
    /// The error's fields are private, so they are parsed from its message, `error at LINE:COLUMN: expected …`.
    fn of(text: &str, error: &SparqlSyntaxError) -> Option<Self> {
        let message = error.to_string();
        let (place, expected) = message
            .strip_prefix("error at ")?
            .split_once(": expected ")?;
        let (line, column) = place.split_once(':')?;
        let lines = text
            .split_inclusive('\n')
            .take(line.parse::<usize>().ok()? - 1);
        let start = lines.map(str::len).sum();
        let characters = text[start..]
            .chars()
            .take(column.parse::<usize>().ok()? - 1);
        let expected = expected.trim_start_matches("one of ").split(", ");
        Some(Self {
            offset: start + characters.map(char::len_utf8).sum::<usize>(),
            expected: expected.map(String::from).collect(),
        })
    }

    fn expects(&self, token: &str) -> bool {
        self.expected.contains(&format!("{token:?}"))
    }

    /// How many characters the reported position lies past the mistake. That is the length of the
    /// keyword that was tried, or 0 if anything but a keyword was expected too.
    fn overshoot(&self) -> usize {
        let length = |word: &String| {
            let is_keyword = word != "EOF" && word.chars().all(is_name_character);
            if is_keyword { word.len() } else { 0 }
        };
        self.expected.iter().map(length).min().unwrap_or(0)
    }

    /// The position and message of a mistake that lies before the reported position, such as an
    /// undeclared prefix or an unclosed string.
    fn broken_rule(&self, text: &str) -> Option<(usize, String)> {
        let before = text[..self.offset].trim_end();
        let is_sentence =
            |item: &&String| item.starts_with(char::is_alphabetic) && item.contains(' ');
        let iri_start = || {
            let inside = before.strip_suffix('>').unwrap_or(before);
            let open = inside.trim_end_matches(|c| c != '>').len();
            let mut starts = before[open..].match_indices('<').map(|(at, _)| open + at);
            starts.find(|at| !before[at + 1..].starts_with([' ', '=', '?', '$']))
        };
        Some(
            match self.expected.iter().find(is_sentence).map(String::as_str) {
                Some("Prefix not found") => {
                    let start = before
                        .trim_end_matches(|c| is_name_character(c) || ":.%".contains(c))
                        .len();
                    let prefix = before[start..].split(':').next()?;
                    (
                        start,
                        format!("the prefix {prefix}: is not declared; add a PREFIX line for it"),
                    )
                }
                Some("IRI parsing failed") => {
                    let start = iri_start().unwrap_or(before.len());
                    (
                        start,
                        format!("{} is not a valid, absolute IRI", quote(&before[start..])),
                    )
                }
                Some(rule) => (before.len(), rule.into()),
                None if self.expects("\\") && !self.expects("%") => {
                    (before.len(), "a string is not closed".into())
                }
                None if self.expected == ["\">\"", "[_]"] => {
                    (iri_start()?, "an IRI is not closed with >".into())
                }
                None => return None,
            },
        )
    }
}

#[derive(Clone, Copy)]
enum Form {
    Query,
    Update,
}

/// How a text is parsed: as a query or an update, and with which base IRI.
#[derive(Clone, Copy)]
struct Grammar<'a>(Form, Option<&'a NamedNode>);

impl Grammar<'_> {
    /// Returns `None` if the text is past the limits.
    fn parse(self, text: &str) -> Option<Result<(), SparqlSyntaxError>> {
        let parser = parser(text, self.1).ok()?;
        Some(match self.0 {
            Form::Query => parser.parse_query(text).map(drop),
            Form::Update => parser.parse_update(text).map(drop),
        })
    }

    fn accepts(self, text: &str) -> bool {
        matches!(self.parse(text), Some(Ok(())))
    }

    fn failure(self, text: &str) -> Option<Failure> {
        Failure::of(text, &self.parse(text)?.err()?)
    }

    fn explain(self, text: &str, error: &SparqlSyntaxError) -> Error {
        let (other, mistaken) = match self.0 {
            Form::Query => (Form::Update, "this is an update, and not a query"),
            Form::Update => (Form::Query, "this is a query, and not an update"),
        };
        let is_empty = || {
            parser(text, self.1).is_ok_and(|parser| {
                parser
                    .parse_update(text)
                    .is_ok_and(|update| update.operations.is_empty())
            })
        };
        Error::Syntax(if Self(other, self.1).accepts(text) {
            if is_empty() {
                "the query is empty"
            } else {
                mistaken
            }
            .into()
        } else if let Some((offset, cause)) = self.diagnose(text, error) {
            let before = &text[..offset];
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            format!("error at {line}:{column}: {cause}")
        } else {
            error.to_string()
        })
    }

    /// The mistake's offset in bytes, and its message.
    fn diagnose(self, text: &str, error: &SparqlSyntaxError) -> Option<(usize, String)> {
        let failure = self.true_failure(text, Failure::of(text, error)?.offset)?;
        if let Some(broken) = failure.broken_rule(text) {
            return Some(broken);
        }
        let start = token_start(text, &failure);
        let token = first_token(&text[start..]);
        let (before, after) = (&text[..start], &text[start + token.len()..]);
        // A failed keyword gets further than such a mistake, and hides it. It cannot get further in a
        // text that is cut off after the token.
        let broken_in = |text: &str| self.failure(text)?.broken_rule(text);
        if let Some(broken) = broken_in(&text[..start + token.len()]) {
            return Some(broken);
        }
        let repair = self.repair(before, token, after);
        if repair.is_none()
            && !token.starts_with(starts_word)
            && let Some(broken) = broken_in(before.trim_end())
        {
            return Some(broken);
        }
        let hint = repair.map_or_else(String::new, |repair| format!("; {repair}"));
        Some(match token {
            "" => (
                before.trim_end().len(),
                format!("the text ends too early{hint}"),
            ),
            _ => (start, format!("unexpected {}{hint}", quote(token))),
        })
    }

    /// The failure at its true position. A token that fails as a keyword may still be valid as something
    /// else, with the mistake right after it, as `?a` is in `SELECT ?a, ?b`. So a gap is put after
    /// one such token at a time, and the text is parsed again.
    fn true_failure(self, text: &str, reported: usize) -> Option<Failure> {
        let mut breaks = Vec::new();
        loop {
            let failure = self.failure_with_gaps(text, reported, &breaks)?;
            let end = failure.offset + first_token(&text[failure.offset..]).len();
            let is_apart = text[end..].starts_with(char::is_whitespace) || breaks.contains(&end);
            if failure.overshoot() == 0 || is_apart || breaks.len() == GAP {
                return Some(failure);
            }
            breaks.push(end);
        }
    }

    /// Parses again with wide gaps at `breaks`, and at the spaces near the reported place, so that no
    /// keyword reaches across them.
    fn failure_with_gaps(self, text: &str, reported: usize, breaks: &[usize]) -> Option<Failure> {
        let near = characters_before(text, reported, GAP);
        let mut wide = text[..near].to_owned();
        // The offset in `text` of each byte that `wide` has from `near` on, and of its end.
        let mut origins = Vec::new();
        let end = reported
            + text[reported..]
                .find(char::is_whitespace)
                .unwrap_or(text.len() - reported);
        for (at, character) in text[near..end].char_indices().chain([(end - near, ' ')]) {
            if breaks.contains(&(near + at)) {
                wide.extend([' '; GAP]);
            }
            wide.push(character);
            if character.is_ascii_whitespace() {
                wide.extend([' '; GAP]);
            }
            origins.resize(wide.len() - near, near + at);
        }
        wide += &text[end..];
        let failure = self.failure(&wide)?;
        let offset = characters_before(&wide, failure.offset, failure.overshoot());
        let offset = match offset.checked_sub(near) {
            None => offset,
            Some(past) => origins
                .get(past)
                .copied()
                .unwrap_or_else(|| end + past - origins.len()),
        };
        Some(Failure { offset, ..failure })
    }

    /// A hint that names a small change at `token` which makes the whole text valid.
    fn repair(self, before: &str, token: &str, after: &str) -> Option<String> {
        if before.len() + token.len() + after.len() > MAX_REPAIRED_BYTES {
            return None;
        }
        let works = |new: &str| self.accepts(&format!("{before}\n{new} {after}"));
        let word = token.to_ascii_uppercase();
        let is_near = |keyword: &&str| {
            word.len().abs_diff(keyword.len()) <= 2
                && strsim::osa_distance(&word, keyword) <= keyword.len() / 3
        };
        if let Some(keyword) = KEYWORDS
            .split(' ')
            .filter(is_near)
            .find(|keyword| works(keyword))
        {
            return Some(format!("did you mean {keyword}?"));
        }
        let mut marks = [".", ";", ",", "}", ")", "]", "{"].into_iter();
        let mark = marks.find(|mark| works(&format!("{mark} {token}")))?;
        Some(format!(
            "is a \"{mark}\" missing{}?",
            if token.is_empty() { "" } else { " before it" }
        ))
    }
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

/// The offset that lies `count` characters before `offset`.
fn characters_before(text: &str, offset: usize, count: usize) -> usize {
    let starts = text[..offset].char_indices().rev().take(count);
    starts.last().map_or(offset, |(start, _)| start)
}

/// The offset of the token at which the parser failed. It reads an unknown word as a prefix without its
/// colon, or as a keyword with extra letters, and so reports a position inside the word or at its end.
fn token_start(text: &str, failure: &Failure) -> usize {
    let (before, after) = text.split_at(failure.offset);
    let outside = before.trim_end_matches(is_name_character);
    let word = &before[outside.len()..];
    let is_bare = word.starts_with(char::is_alphabetic) && !outside.ends_with(['?', '$', ':', '@']);
    if is_bare && word != "a" && (failure.expects(":") || after.starts_with(is_name_character)) {
        outside.len()
    } else {
        text.len() - after.trim_start().len()
    }
}

fn first_token(text: &str) -> &str {
    let Some(first) = text.chars().next() else {
        return text;
    };
    let rest = &text[first.len_utf8()..];
    let closed_by = |closer: char| {
        let end = rest.find([closer, '\n'])?;
        rest[end..].starts_with(closer).then_some(end + 2)
    };
    let length = match first {
        '"' | '\'' => closed_by(first),
        '<' if !rest.starts_with([' ', '=']) => closed_by('>'),
        '?' | '$' | '0'..='9' => {
            Some(text.len() - rest.trim_start_matches(is_name_character).len())
        }
        _ if starts_word(first) => Some(text[..word_length(text)].trim_end_matches('.').len()),
        _ => None,
    };
    &text[..length.unwrap_or(first.len_utf8())]
}

fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_is_cut_anywhere_gets_a_short_message() {
        let query = "PREFIX é: <urn:é#>\r\nSELECT ?ø (COUNT(*) AS ?n) { # “é”\n é:å <urn:ü> 'ß\\n'@en, \
            \"\"\"→\n\"\"\" ; é:ø/é:ä* ?ø FILTER(?ø < 2.5 && ?ø != <urn:é>) } GROUP BY ?ø";
        assert!(parse_query(query, None).is_ok());
        for (at, character) in query.char_indices() {
            let (before, after) = (&query[..at], &query[at + character.len_utf8()..]);
            for text in [
                before,
                after,
                &format!("{before}{after}"),
                &format!("{before}é{after}"),
            ] {
                if let Err(error) = parse_query(text, None) {
                    let message = error.to_string();
                    assert!(
                        message.len() < 200 && !message.contains(": expected"),
                        "{text}: {message}"
                    );
                }
            }
        }
    }
}
