//! The properties that give a thing a name. They are listed in text files, one IRI on a line,
//! because the review page's bundler reads the same lists.

use oxigraph::model::NamedNodeRef;

/// The properties whose values are looked for in texts, the preferred ones first.
pub const NAMES: [NamedNodeRef; 8] = iris(include_str!("names.txt"));

/// The properties whose values are shown for a thing that has no name. They are never looked for
/// in texts.
pub const TITLES: [NamedNodeRef; 3] = iris(include_str!("titles.txt"));

/// Splits a list into its lines. A list of another length than `N` fails the build.
const fn iris<const N: usize>(mut list: &'static str) -> [NamedNodeRef<'static>; N] {
    let mut iris = [NamedNodeRef::new_unchecked(""); N];
    let mut index = 0;
    while !list.is_empty() {
        let mut end = 0;
        while list.as_bytes()[end] != b'\n' {
            end += 1;
        }
        let (line, rest) = list.split_at(end + 1);
        iris[index] = NamedNodeRef::new_unchecked(line.trim_ascii());
        (list, index) = (rest, index + 1);
    }
    assert!(index == N);
    iris
}
