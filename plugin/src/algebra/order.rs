//! The keys that `ORDER BY` sorts by.
//!
//! Oxigraph compares literals of different types by their lexical form, so 9 < 10 < the year 1950 < 9,
//! and its sort panics on such a cycle. It also fetches both terms from the store for each comparison,
//! and cannot be stopped meanwhile. The keys here have a total order, and are in memory.

use oxigraph::model::vocab::xsd;
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, Term};
use oxsdatatypes::{DateTime, Decimal, TimezoneOffset};
use spargebra::algebra::{Expression, Function};

/// The IRI under which SPARQL calls [`key`].
pub const KEY: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:sortKey");

/// The first characters of the keys of dates and of text. They sort after the lexical form of any
/// number or duration.
const TIME: char = '}';
const TEXT: char = '~';

/// Wraps an `ORDER BY` expression in a call of [`KEY`].
pub fn by_key(expression: &mut Expression) {
    let own = std::mem::replace(expression, Expression::Coalesce(Vec::new()));
    *expression = Expression::FunctionCall(Function::Custom(KEY.into()), vec![own]);
}

/// Blank nodes come first, then IRIs, numbers, durations, dates of any precision, and all else.
pub fn key(term: &Term) -> Term {
    match term {
        Term::BlankNode(_) => term.clone(),
        Term::NamedNode(iri) => NamedNode::new_unchecked(format!("{TEXT}{}", iri.as_str())).into(),
        Term::Literal(literal) => by_value(literal)
            .unwrap_or_else(|| by_lexical_form(literal))
            .into(),
    }
}

fn by_value(literal: &Literal) -> Option<Literal> {
    let value = literal.value();
    match literal.datatype() {
        xsd::INTEGER if value.parse::<i64>().is_ok() => Some(literal.clone()),
        xsd::DECIMAL if value.parse::<Decimal>().is_ok() => Some(literal.clone()),
        xsd::INTEGER | xsd::DECIMAL | xsd::FLOAT | xsd::DOUBLE => {
            let number = value.parse::<f64>().ok()?;
            (!number.is_nan()).then(|| number.into())
        }
        xsd::DURATION | xsd::DAY_TIME_DURATION | xsd::YEAR_MONTH_DURATION => Some(literal.clone()),
        xsd::DATE_TIME => {
            let moment = value.parse::<DateTime>().ok()?;
            let universal = moment.adjust(Some(TimezoneOffset::UTC))?.to_string();
            by_year(universal.trim_end_matches('Z'))
        }
        xsd::DATE | xsd::G_YEAR_MONTH | xsd::G_YEAR => by_year(value),
        _ => None,
    }
}

/// Pads a date's year to a fixed width and makes it positive. The rest sorts correctly as text.
fn by_year(date: &str) -> Option<Literal> {
    let digits = date.strip_prefix('-').unwrap_or(date);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let year: i64 = date.strip_suffix(rest)?.parse().ok()?;
    Some(format!("{TIME}{:020}{rest}", year.abs_diff(i64::MIN)).into())
}

fn by_lexical_form(literal: &Literal) -> Literal {
    let kind = match (literal.language(), literal.datatype()) {
        (Some(language), _) => language,
        (None, xsd::STRING) => "",
        (None, datatype) => datatype.as_str(),
    };
    format!("{TEXT}{}\0{kind}", literal.value()).into()
}
