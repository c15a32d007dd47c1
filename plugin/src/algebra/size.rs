//! Checks SPARQL against the limits with one scan of its tokens. The parser cannot be cancelled, and
//! some short inputs would overflow its stack or take exponential time.

use crate::error::{Error, Result};
use crate::limits::{
    SPARQL_DEPTH, SPARQL_OPTIONALS, SPARQL_REPEATED_BYTES, SPARQL_REREAD_DEPTH, SPARQL_TOKENS,
};

/// Functions whose arguments the parser reads twice, because it backtracks.
const REREAD: [&str; 4] = ["REPLACE", "SUBSTR", "REGEX", "GROUP_CONCAT"];

/// Checks SPARQL against its limits before the parser sees it.
///
/// Strings, IRIs and comments are not looked into, so the scan must agree with the parser on where they
/// start and end. The parser needs no space around a keyword, so one may be anywhere inside a word.
pub fn check_sparql(text: &str) -> Result<()> {
    let (mut scan, mut rest) = (Scan::default(), text);
    let max_work = SPARQL_REPEATED_BYTES + 4 * text.len();
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(scan.token_length(rest, first)?);
        rest = after;
        if first != '#' && !first.is_ascii_whitespace() {
            scan.take(token);
        }
        scan.work += token.len() << scan.innermost().rereads;
        let excess = if scan.open.len() > SPARQL_DEPTH {
            format!("nests deeper than {SPARQL_DEPTH} brackets")
        } else if scan.innermost().rereads > SPARQL_REREAD_DEPTH {
            format!(
                "nests !, {} deeper than {SPARQL_REREAD_DEPTH}; take it apart with BIND",
                REREAD.join(", ")
            )
        } else if scan.work > max_work {
            format!(
                "has too much before IN, or inside nested !, {}; take it apart with BIND",
                REREAD.join(", ")
            )
        } else if scan.optionals > SPARQL_OPTIONALS {
            format!("has more than {SPARQL_OPTIONALS} OPTIONALs")
        } else if scan.tokens > SPARQL_TOKENS {
            format!("has more than {SPARQL_TOKENS} terms and operators; put long lists in VALUES")
        } else {
            continue;
        };
        return Err(Error::TooLarge(format!("the SPARQL {excess}")));
    }
    Ok(())
}

/// What a bracket holds, which decides whether a `<` in it compares or opens an IRI.
#[derive(Clone, Copy, Default, PartialEq)]
enum Content {
    /// `SELECT`, `ORDER BY` and the like.
    #[default]
    Clauses,
    Patterns,
    Expression,
    /// A list, a path or a blank node.
    Terms,
    /// An expression or terms: `FILTERex:f(…)` is either, according to the prefixes.
    Unclear,
}

#[derive(Clone, Copy, Default)]
struct Bracket {
    content: Content,
    /// How often the parser's work is doubled, by this bracket and those around it.
    rereads: usize,
    /// The value of [`Scan::work`] at the start of the bracket's latest operand.
    operand: usize,
    /// For the list of an `IN`: the work of the operand before it, which is copied for each member.
    copied: usize,
}

/// Where the scan is relative to a `VALUES` or `DATA` block, whose terms do not count as tokens.
#[derive(Clone, Copy, Default, PartialEq)]
enum Data {
    #[default]
    Outside,
    /// After the keyword, and before the opening brace.
    Announced,
    /// Holds the number of brackets that were open before the block's brace.
    Inside(usize),
}

#[derive(Default)]
struct Scan<'a> {
    /// The brackets that are open, the outermost first.
    open: Vec<Bracket>,
    previous: &'a str,
    data: Data,
    /// What the next bracket holds, after a `FILTER` or `BIND`.
    awaited: Option<Content>,
    /// Whether a `!` applies to the next bracket.
    negated: bool,
    tokens: usize,
    optionals: usize,
    /// The bytes so far, each counted as often as Oxigraph will read or copy it.
    work: usize,
}

impl<'a> Scan<'a> {
    fn innermost(&self) -> Bracket {
        self.open.last().copied().unwrap_or_default()
    }

    fn take(&mut self, token: &'a str) {
        if let ("(" | "," | "&" | "|", Some(bracket)) = (self.previous, self.open.last_mut()) {
            bracket.operand = self.work;
        }
        self.data = self.data_after(token);
        let counts = !matches!(self.data, Data::Inside(_));
        match token {
            "{" | "(" | "[" | "<<" => {
                self.open.push(self.opened_by(token));
                self.optionals += usize::from(token == "{" && ends_in(self.previous, "OPTIONAL"));
                (self.awaited, self.negated) = (None, false);
            }
            "}" | ")" | "]" | ">>" => {
                self.open.pop();
                (self.awaited, self.negated) = (None, false);
            }
            "," => self.work += self.innermost().copied,
            "!" => self.negated = true,
            "=" => self.negated = false,
            ";" if self.open.is_empty() => (self.tokens, self.optionals) = (0, 0),
            ";" | "." => self.awaited = None,
            _ if counts && token.starts_with(starts_word) => self.note_keywords(token),
            _ => {}
        }
        self.tokens += if counts { max_terms(token) } else { 0 };
        self.previous = token;
    }

    fn data_after(&self, token: &str) -> Data {
        let is = str::eq_ignore_ascii_case;
        let changes = is(self.previous, "INSERT") || is(self.previous, "DELETE");
        match (self.data, token) {
            (Data::Inside(depth), "}") if self.open.len() <= depth + 1 => Data::Outside,
            (Data::Inside(_), _) => self.data,
            (Data::Announced, "{") => Data::Inside(self.open.len()),
            (Data::Announced, _) if token.starts_with(['(', ')', '?', '$']) => self.data,
            _ if is(token, "VALUES") || (changes && is(token, "DATA")) => Data::Announced,
            _ => Data::Outside,
        }
    }

    fn opened_by(&self, token: &str) -> Bracket {
        let outer = self.innermost();
        let content = match (token, outer.content) {
            ("{", _) => Content::Patterns,
            ("(", Content::Clauses) => Content::Expression,
            ("(", Content::Patterns) => self.awaited.unwrap_or(Content::Terms),
            ("(", content) => content,
            _ => Content::Terms,
        };
        // The parser also tries a call by IRI as an aggregate, if the call is a whole condition.
        let by_iri = self.previous.contains(':') || self.previous.ends_with('>');
        let is_condition = outer.content != Content::Expression;
        let is_call = matches!(content, Content::Expression | Content::Unclear);
        let reread =
            (by_iri && is_condition) || REREAD.iter().any(|name| ends_in(self.previous, name));
        let in_call = matches!(outer.content, Content::Expression | Content::Unclear);
        let is_list = in_call && ends_in(self.previous, "IN");
        Bracket {
            content,
            rereads: outer.rereads + usize::from(self.negated || (is_call && reread)),
            operand: self.work,
            copied: if is_list {
                self.work - outer.operand
            } else {
                0
            },
        }
    }

    fn note_keywords(&mut self, word: &str) {
        let Some(bracket) = self.open.last_mut() else {
            return;
        };
        let word = word.to_ascii_uppercase();
        let prefix = word.split_once(':').map(|(prefix, _)| prefix);
        if word.contains("FILTER") || word.contains("BIND") {
            self.awaited = match prefix {
                None => Some(Content::Expression),
                Some(_) => self.awaited.or(Some(Content::Unclear)),
            };
        }
        match prefix {
            None if word.starts_with("SELECT") => bracket.content = Content::Clauses,
            // `DISTINCTex:f(…)` is read with the keyword, and then again as a name.
            Some(prefix) if prefix.starts_with("DISTINCT") && self.previous == "(" => {
                bracket.rereads += 1;
            }
            Some(prefix) if prefix.contains("SILENT") => bracket.rereads += 1,
            _ => {}
        }
    }

    fn token_length(&self, text: &str, first: char) -> Result<usize> {
        let run = |goes_on: fn(char) -> bool| {
            text.len() - text[first.len_utf8()..].trim_start_matches(goes_on).len()
        };
        Ok(match first {
            '#' => run(|c| c != '\n' && c != '\r'),
            '"' | '\'' => string_length(text),
            '<' if self.compares(text)? => 1,
            '<' | '>' if text[1..].starts_with(first) => 2,
            '<' => text.find('>').map_or(text.len(), |end| end + 1),
            '?' | '$' => run(|c| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()),
            '@' => run(|c| c.is_ascii_alphanumeric() || c == '-'),
            '0'..='9' => run(|c| c.is_ascii_digit()),
            _ if first.is_ascii_whitespace() => run(|c| c.is_ascii_whitespace()),
            _ if starts_word(first) => word_length(text),
            _ => first.len_utf8(),
        })
    }

    /// Whether the `<` that starts `text` is "less than". `?a<'>'` has no IRI, and `(?a<'>)` has one.
    fn compares(&self, text: &str) -> Result<bool> {
        let content = self.innermost().content;
        if !matches!(content, Content::Expression | Content::Unclear)
            || (self.previous.len() == 1 && "(,=<>!&|+-*/^".contains(self.previous))
            || self.previous.eq_ignore_ascii_case("DISTINCT")
        {
            return Ok(false);
        }
        // A hyphen is the end of a name, or a minus.
        if content == Content::Expression && !self.previous.ends_with('-') {
            return Ok(true);
        }
        let after = text[1..].trim_start_matches(|c| c > ' ' && !"<>\"{}|^`".contains(c));
        let iri = &text[1..text.len() - after.len()];
        let after_scheme = iri.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        if !after.starts_with('>') {
            Ok(true)
        } else if after_scheme.starts_with("://") {
            Ok(false)
        } else if iri.contains(['\'', '#', '(', ')', '[', ']']) {
            Err(Error::Invalid(format!(
                "<{iri}> may be an IRI or a comparison; write it with a prefix, or with spaces"
            )))
        } else {
            Ok(true)
        }
    }
}

/// A word is a keyword, a prefixed name, a blank node, or several of them without spaces.
pub fn starts_word(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || c == ':' || !c.is_ascii()
}

pub fn word_length(text: &str) -> usize {
    let mut escaped = false;
    let ends = |c: char| {
        let inside = escaped || starts_word(c) || c.is_ascii_digit() || "-.%\\".contains(c);
        escaped = !escaped && c == '\\';
        !inside
    };
    text.find(ends).unwrap_or(text.len())
}

fn ends_in(token: &str, keyword: &str) -> bool {
    let start = token.len().saturating_sub(keyword.len());
    token.as_bytes()[start..].eq_ignore_ascii_case(keyword.as_bytes())
}

/// An estimate of the most terms that the parser can make of one token. `true-1-1` is three.
fn max_terms(token: &str) -> usize {
    if !token.starts_with(|c| starts_word(c) || c == '@') {
        return 1;
    }
    let booleans = token.matches("true").count() + token.matches("false").count();
    (token.matches(['-', '.', ':']).count() + booleans).max(1)
}

/// The length of the string that starts `text`. If three quotes do not open a valid long string, the
/// parser reads the first two as an empty one.
fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let long = bytes.starts_with(&[bytes[0]; 3]);
    let quote = &bytes[..if long { 3 } else { 1 }];
    let mut at = quote.len();
    while at < bytes.len() && !bytes[at..].starts_with(quote) {
        if bytes[at] == b'\\' && long && !is_escape(&text[at + 1..]) {
            return 2;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    match at < bytes.len() {
        true => at + quote.len(),
        false if long => 2,
        false => bytes.len(),
    }
}

/// Whether `text`, which follows a backslash, starts with a valid escape.
fn is_escape(text: &str) -> bool {
    let digits = match text.bytes().next() {
        Some(b'u') => 4,
        Some(b'U') => 8,
        _ => return text.starts_with(['t', 'b', 'n', 'r', 'f', '"', '\'', '\\']),
    };
    text.get(1..=digits)
        .filter(|digits| !digits.starts_with('+'))
        .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_and_strings_are_free_and_structure_is_not() {
        let rows = "(<urn:a> '((((' 1) ".repeat(SPARQL_TOKENS);
        assert!(
            check_sparql(&format!(
                "SELECT * {{ VALUES (?a ?b ?c) {{ {rows} }} }} # {}",
                "(".repeat(99)
            ))
            .is_ok()
        );
        assert!(check_sparql(&"DELETE WHERE { ?s ?p ?o } ;".repeat(SPARQL_TOKENS)).is_ok());
        assert!(
            check_sparql(&format!(
                "ASK {{ {} }}",
                "OPTIONAL { ?s ?p ?o }".repeat(200)
            ))
            .is_err()
        );
        let sum = "+1".repeat(SPARQL_TOKENS);
        assert!(check_sparql(&format!("SELECT * {{ VALUES ?a {{ 1 }} FILTER(1{sum}) }}")).is_err());
        assert!(
            check_sparql(&format!("ASK {{ ?s ex:has-data ?o {{ FILTER(1{sum}) }} }}")).is_err()
        );
        assert!(
            check_sparql(&format!("ASK {{ ?s ?p ex:a-values {{ FILTER(1{sum}) }} }}")).is_err()
        );
        assert!(
            check_sparql(&format!(
                "ASK {{ FILTER({}true{}) }}",
                "!(".repeat(30),
                ")".repeat(30)
            ))
            .is_err()
        );
        assert!(
            check_sparql(&format!(
                "SELECT * {{ ?values ?p ?o {{ FILTER(1{sum}) }} }}"
            ))
            .is_err()
        );
        assert!(
            check_sparql(&format!(
                "ASK {{ FILTER(1<{}1{}&&2>1) }}",
                "(".repeat(99),
                ")".repeat(99)
            ))
            .is_err()
        );
    }

    #[track_caller]
    fn assert_refused(sparql: &str, words: &str) {
        let error = check_sparql(sparql).expect_err(sparql).to_string();
        assert!(error.contains(words), "{error}");
    }

    fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
        format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
    }

    #[test]
    fn nothing_hides_in_what_only_looks_like_a_string_or_a_comment() {
        let deep = nested("(", "1", ")", SPARQL_DEPTH);
        for pattern in [
            "FILTER(?a<'>'||DEEP)",
            "FILTERSTR(?a<'>'||DEEP)",
            "?s ?p 1FILTER ex:f(?a<'>'||DEEP)",
            "{ SELECT (?a<'>'||DEEP AS ?b) {} }",
            "FILTER(?a<<urn:a'b>||DEEP)",
            "?s ?p <urn:(((((#> FILTER DEEP",
            "?s ?p (1 <urn:a#b>) FILTER DEEP",
            "?s ?p ('''a') FILTER DEEP",
            r"?s ?p ('''a' ex:a\-b) FILTER DEEP #'''",
        ] {
            let query = format!("ASK {{ {} }}", pattern.replace("DEEP", &deep));
            assert_refused(&query, "nests deeper");
        }
        assert_refused("ASK { FILTERex:f(?a<'>') }", "an IRI or a comparison");
    }

    #[test]
    fn keywords_and_terms_count_without_spaces() {
        for optional in ["?s ?p 1OPTIONAL{}", "?s ?p ex:.OPTIONAL{}"] {
            assert_refused(&format!("ASK {{ {} }}", optional.repeat(151)), "OPTIONALs");
        }
        let many = |part: &str| part.repeat(SPARQL_TOKENS);
        for pattern in [
            format!("?s ?p ?o·values {{ FILTER(1{}) }}", many("+1")),
            format!(r"?s ?p ex:a\-values {{ FILTER(1{}) }}", many("+1")),
            format!("FILTER(true{})", many("-1")),
            format!("?s ?p ({})", many("true")),
        ] {
            assert_refused(&format!("ASK {{ {pattern} }}"), "terms and operators");
        }
    }

    #[test]
    fn what_the_parser_reads_twice_is_limited() {
        for (open, close) in [
            ("FILTERREGEX(EXISTS{", "},'')"),
            ("FILTER <urn:f>(EXISTS{", "})"),
            ("SELECT ?a {} GROUP BY ex:f(EXISTS{", "})"),
            ("SERVICE SILENT:a {", "}"),
        ] {
            let query = format!("ASK {{ {} }}", nested(open, "", close, 20));
            assert_refused(&query, "take it apart");
        }
        let replaced = |text: &str| {
            let calls = nested("REPLACE(", text, ", 'é', 'e')", SPARQL_REREAD_DEPTH);
            format!("ASK {{ FILTER({calls}) }}")
        };
        assert!(check_sparql(&replaced("?name")).is_ok());
        assert_refused(&replaced(&"1+".repeat(1000)), "too much");
    }

    #[test]
    fn what_in_copies_is_limited() {
        let lists = nested("(", "?a", " IN (1, 2))", 30);
        assert_refused(&format!("ASK {{ FILTER{lists} }}"), "before IN");
        let names = "'Ida Voss', ".repeat(4000);
        let query = format!("ASK {{ FILTER(LCASE(STR(?name)) NOT IN ({names} '')) }}");
        assert!(check_sparql(&query).is_ok());
    }

    #[test]
    fn comparisons_and_lists_of_iris_pass() {
        for pattern in [
            "FILTER((?a<1)&&(?b>2))",
            "FILTER(?a<'x'&&?b>'y')",
            "FILTER(?a IN (<#a>, <urn:b(>))",
            "?s ?p (<#a> <urn:b(> <c'>) .",
            "?s ex:binding (<http://example.com/#a> <http://example.com/#b> <c>) .",
        ] {
            let query = format!("ASK {{ {} }}", pattern.repeat(100));
            assert!(check_sparql(&query).is_ok(), "{pattern}");
        }
    }
}
