//! The limits on input. Past one of them comes [`Error::TooLarge`] or [`Error::QueueFull`].

use crate::error::{Error, Result};

/// The bytes of one document's text.
pub const DOCUMENT_BYTES: usize = 16 << 20;
/// The pairs that one query or update may put to `rw:extract`.
pub const INLINE_PAIRS: usize = 100_000;
/// The bytes of a text that is given to `rw:extract`.
pub const INLINE_TEXT_BYTES: usize = 64 << 10;
/// The jobs that may wait at once.
pub const QUEUED_JOBS: usize = 1000;
/// How deep the brackets of a query or update may nest.
pub const SPARQL_DEPTH: usize = 64;
/// The terms and operators of a query or of one operation of an update, outside
/// `VALUES` and `DATA` blocks.
pub const SPARQL_TOKENS: usize = 10_000;
/// The `OPTIONAL`s of a query. Planning them cannot be cancelled, and takes their number cubed.
pub const SPARQL_OPTIONALS: usize = 150;
/// A stack on which SPARQL within these limits is safe to parse and evaluate. Both recurse.
pub const SPARQL_STACK_BYTES: usize = 256 << 20;

/// The parser reads what stands in the brackets after these twice, so each level doubles its time.
const REREAD: [&str; 5] = ["!", "REPLACE", "SUBSTR", "REGEX", "GROUP_CONCAT"];
/// How deep those may nest.
pub const SPARQL_REREAD_DEPTH: usize = 12;

/// How far a block of data has got.
#[derive(Clone, Copy, PartialEq)]
enum Data {
    Outside,
    Announced,
    /// With the depth outside its brace.
    Inside(usize),
}

/// Checks SPARQL against its limits before the parser sees it.
pub(crate) fn check_sparql(text: &str) -> Result<()> {
    // For each open bracket, whether its content is read twice.
    let (mut open, mut optionals) = (Vec::<bool>::new(), 0);
    let (mut tokens, mut rest, mut data, mut previous, mut reread) =
        (0, text.trim_start(), Data::Outside, "", false);
    while let Some(first) = rest.chars().next() {
        let (token, after) =
            rest.split_at(token_length(rest, first, matches!(data, Data::Inside(_))));
        rest = after.trim_start();
        if first == '#' {
            continue;
        }
        let is =
            |token: &str, words: &[&str]| words.iter().any(|word| token.eq_ignore_ascii_case(word));
        data = match (data, token) {
            (Data::Inside(depth), "}") if open.len() <= depth + 1 => Data::Outside,
            (Data::Inside(_), _) => data,
            (Data::Announced, "{") => Data::Inside(open.len()),
            (Data::Announced, _) if "()?$".contains(first) => data,
            _ if is(token, &["VALUES"])
                || (is(token, &["DATA"]) && is(previous, &["INSERT", "DELETE"])) =>
            {
                Data::Announced
            }
            _ => Data::Outside,
        };
        match token {
            "{" | "(" | "[" | "<<" => open.push(std::mem::take(&mut reread)),
            "}" | ")" | "]" | ">>" => _ = open.pop(),
            "=" => reread = false,
            ";" if open.is_empty() => (tokens, optionals) = (0, 0),
            _ if is(token, &["OPTIONAL"]) => optionals += 1,
            _ => reread |= is(token, &REREAD),
        }
        (previous, tokens) = (
            token,
            tokens + usize::from(!matches!(data, Data::Inside(_))),
        );
        let excess = if open.len() > SPARQL_DEPTH {
            format!("nests deeper than {SPARQL_DEPTH} brackets")
        } else if open.iter().filter(|&&reread| reread).count() > SPARQL_REREAD_DEPTH {
            format!(
                "nests {} deeper than {SPARQL_REREAD_DEPTH}; take it apart with BIND",
                REREAD.join(", ")
            )
        } else if optionals > SPARQL_OPTIONALS {
            format!("has more than {SPARQL_OPTIONALS} OPTIONALs")
        } else if tokens > SPARQL_TOKENS {
            format!("has more than {SPARQL_TOKENS} terms and operators; put long lists in VALUES")
        } else {
            continue;
        };
        return Err(Error::TooLarge(format!("the SPARQL {excess}")));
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
        // A prefixed name or a language tag may hold a hyphen, and is then no keyword after it.
        _ if first == '@'
            || (first.is_alphabetic() || first == ':')
                && text[..until(&|c| !c.is_alphanumeric() && !"_:".contains(c))].contains(':') =>
        {
            until(&|c| !c.is_alphanumeric() && !"_:-.%".contains(c))
        }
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
}
