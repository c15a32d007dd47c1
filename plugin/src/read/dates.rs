//! Compares a date that was found in a text with one that the user's graph has.

use crate::graph::entities::normal_form;
use oxigraph::model::vocab::xsd;
use oxigraph::model::{Literal, Term};

/// Whether a date is `period`, or lies in it as a day does in its year.
fn lies_in(date: &str, period: &str) -> bool {
    date.strip_prefix(period)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Wikidata writes a bare year as midnight on 1 January, and a month as midnight on its first day.
fn wikidata_period(given: &Literal) -> Option<&str> {
    let month = given.value().strip_suffix("-01T00:00:00Z")?;
    (given.datatype() == xsd::DATE_TIME).then(|| month.strip_suffix("-01").unwrap_or(month))
}

/// The found date, and the given one both as the graph has it and in its normal form.
fn dates<'a>(given: &'a Term, found: &'a Term) -> Option<(&'a str, &'a Literal, Literal)> {
    let (Term::Literal(given), Term::Literal(found)) = (given, found) else {
        return None;
    };
    let normal = normal_form(given)?;
    (normal.datatype() != xsd::DECIMAL && found.datatype() != xsd::DECIMAL)
        .then(|| (found.value(), given, normal))
}

/// Whether the graph's date, `given`, is the `found` one or a more precise date within it.
pub fn implies(given: &Term, found: &Term) -> bool {
    dates(given, found).is_some_and(|(found, _, normal)| lies_in(normal.value(), found))
}

/// Whether both dates can be true of one event, because one lies within the other.
pub fn agree(given: &Term, found: &Term) -> bool {
    dates(given, found).is_some_and(|(found, given, normal)| {
        let period = wikidata_period(given).unwrap_or(normal.value());
        lies_in(period, found) || lies_in(found, period)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::entities::value_literal;

    #[test]
    fn dates_are_compared_at_the_precision_that_they_have() {
        for (given, datatype, found, implied, agreed) in [
            ("1891-03-12", xsd::DATE, "1891", true, true),
            ("1891-03-12", xsd::DATE, "March 1891", true, true),
            ("1891-03-12", xsd::DATE, "April 1891", false, false),
            ("1891-03-12T08:00:00Z", xsd::DATE_TIME, "1891", true, true),
            ("12 March 1891", xsd::STRING, "1891", true, true),
            ("1891", xsd::G_YEAR, "12 March 1891", false, true),
            ("1891", xsd::G_YEAR, "1892", false, false),
            ("1891-01-01", xsd::DATE, "12 March 1891", false, false),
            ("1891", xsd::DECIMAL, "1891", false, false),
        ] {
            let given = Literal::new_typed_literal(given, datatype).into();
            let found = value_literal(found).unwrap().into();
            assert_eq!(implies(&given, &found), implied, "{given} {found}");
            assert_eq!(agree(&given, &found), agreed, "{given} {found}");
        }
    }

    #[test]
    fn midnight_on_a_first_day_may_be_its_year_or_month() {
        for (day, found, implied, agreed) in [
            ("1891-01-01", "1891", true, true),
            ("1891-01-01", "12 March 1891", false, true),
            ("1891-01-01", "12 March 1892", false, false),
            ("1891-03-01", "12 March 1891", false, true),
            ("1891-03-01", "12 April 1891", false, false),
            ("1891-03-02", "12 March 1891", false, false),
        ] {
            let given = Literal::new_typed_literal(format!("{day}T00:00:00Z"), xsd::DATE_TIME);
            let (given, found) = (given.into(), value_literal(found).unwrap().into());
            assert_eq!(implies(&given, &found), implied, "{given} {found}");
            assert_eq!(agree(&given, &found), agreed, "{given} {found}");
        }
    }
}
