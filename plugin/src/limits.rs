//! The limits on input. Past one of them comes [`Error::TooLarge`] or [`Error::QueueFull`].

use crate::error::{Error, Result};

/// The bytes of one document's text.
pub const DOCUMENT_BYTES: usize = 64 << 20;
/// The pairs that one query or update may put to `rw:extract`.
pub const INLINE_PAIRS: usize = 100_000;
/// The jobs that may wait at once.
pub const QUEUED_JOBS: usize = 1000;
/// How deep the brackets of a query or update may nest.
pub const SPARQL_DEPTH: usize = 64;
/// The terms and operators of a query or update, outside its `VALUES` and `DATA` blocks.
pub const SPARQL_TOKENS: usize = 10_000;
/// A stack on which SPARQL within these limits is safe to parse and evaluate. Both recurse.
pub const SPARQL_STACK_BYTES: usize = 256 << 20;

/// Checks SPARQL against its limits before the parser sees it.
pub(crate) fn check_sparql(text: &str) -> Result<()> {
    let (mut depth, mut tokens, mut rest) = (0_usize, 0, text);
    // The depth at which a block of data opens, and whether its brace has come.
    let mut data: Option<(usize, bool)> = None;
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(token_length(rest, first, data.is_some()));
        rest = after;
        match token {
            "{" | "(" | "[" | "<<" => depth += 1,
            "}" | ")" | "]" | ">>" => depth = depth.saturating_sub(1),
            _ if data.is_none()
                && ["VALUES", "DATA"]
                    .iter()
                    .any(|word| token.eq_ignore_ascii_case(word)) =>
            {
                data = Some((depth, false))
            }
            _ => {}
        }
        data = match (data, token) {
            (Some((at, false)), "{") => Some((at, true)),
            (Some((at, true)), "}") if depth <= at => None,
            _ => data,
        };
        tokens +=
            usize::from(!matches!(data, Some((_, true))) && !first.is_whitespace() && first != '#');
        if depth > SPARQL_DEPTH {
            return Err(Error::TooLarge(format!(
                "the SPARQL nests deeper than {SPARQL_DEPTH} brackets"
            )));
        }
        if tokens > SPARQL_TOKENS {
            return Err(Error::TooLarge(format!(
                "the SPARQL has more than {SPARQL_TOKENS} terms and operators; put long lists in VALUES"
            )));
        }
    }
    Ok(())
}

fn token_length(text: &str, first: char, in_data: bool) -> usize {
    let until = |stops: &dyn Fn(char) -> bool| {
        text[first.len_utf8()..]
            .find(stops)
            .map_or(text.len(), |at| first.len_utf8() + at)
    };
    match first {
        '#' => until(&|c| c == '\n' || c == '\r'),
        '"' | '\'' => string_length(text),
        '<' | '>' if text[1..].starts_with(first) => 2,
        '<' => {
            let end = until(&|c| c <= ' ' || "<>\"{}|^`".contains(c));
            // "1<((2))&&3>0" looks like an IRI too, so outside data a long one is not taken on trust.
            let plausible = in_data
                || (end < 2000
                    && text[..end].matches('(').count() <= text[..end].matches(')').count().min(4));
            if text[end..].starts_with('>') && plausible {
                end + 1
            } else {
                1
            }
        }
        '\\' => 1 + text[1..].chars().next().map_or(0, char::len_utf8),
        _ if first.is_alphanumeric() || "?$_:@".contains(first) => {
            until(&|c| !c.is_alphanumeric() && !"_:".contains(c))
        }
        _ => first.len_utf8(),
    }
}

fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let quote = if bytes.starts_with(&[bytes[0]; 3]) {
        &bytes[..3]
    } else {
        &bytes[..1]
    };
    let mut at = quote.len();
    while at < bytes.len() && !bytes[at..].starts_with(quote) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + quote.len()).min(bytes.len())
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
        let sum = "+1".repeat(SPARQL_TOKENS);
        assert!(check_sparql(&format!("SELECT * {{ VALUES ?a {{ 1 }} FILTER(1{sum}) }}")).is_err());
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
}
