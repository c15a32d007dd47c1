//! Numbers the entities of a job, and turns dates and numbers into literals and back.

use super::aliases::Aliases;
use oxigraph::model::vocab::xsd;
use oxigraph::model::{Literal, NamedNode, Term, Triple};
use relweave_engine::corpus::{EntityId, EntityKind};
use relweave_engine::link::{Value, values};
use rustc_hash::FxHashMap;

/// The term of each entity id. Aliases share an id, and so do equal dates or numbers.
pub struct Entities {
    pub aliases: Aliases,
    ids: FxHashMap<Term, EntityId>,
    terms: Vec<Term>,
}

pub fn literal(value: Value) -> Literal {
    match value {
        Value::Date(date) => Literal::new_typed_literal(date, xsd::DATE),
        Value::YearMonth(month) => Literal::new_typed_literal(month, xsd::G_YEAR_MONTH),
        Value::Year(year) => Literal::new_typed_literal(year, xsd::G_YEAR),
        Value::Decimal(number) | Value::Amount(number, _) => {
            Literal::new_typed_literal(number, xsd::DECIMAL)
        }
    }
}

/// Rewrites a user's date or number as relweave would write it. None for any other literal.
pub fn normal_form(given: &Literal) -> Option<Literal> {
    if [xsd::G_YEAR, xsd::G_YEAR_MONTH, xsd::DECIMAL].contains(&given.datatype()) {
        return Some(given.clone());
    }
    let lexical = given.value();
    if [xsd::DATE, xsd::DATE_TIME].contains(&given.datatype()) {
        let sign = usize::from(lexical.starts_with('-'));
        return Some(Literal::new_typed_literal(
            lexical.get(..sign + "0000-00-00".len())?,
            xsd::DATE,
        ));
    }
    value_literal(lexical)
}

/// The literal that relweave writes for a date or number that is spelled like this.
pub fn value_literal(text: &str) -> Option<Literal> {
    let (span, value) = values(text).pop()?;
    (span.range() == (0..text.len())).then(|| literal(value))
}

pub fn kind(term: &Term) -> EntityKind {
    match term {
        Term::Literal(literal) if literal.datatype() == xsd::DECIMAL => EntityKind::Number,
        Term::Literal(_) => EntityKind::Date,
        _ => EntityKind::Named,
    }
}

impl Entities {
    pub fn new(aliases: Aliases) -> Self {
        Self {
            aliases,
            ids: FxHashMap::default(),
            terms: Vec::new(),
        }
    }

    /// Rebuilds the table from the [`Self::terms`] of another, with the same ids.
    pub fn listed(aliases: Aliases, terms: Vec<Term>) -> Self {
        let ids = terms
            .iter()
            .cloned()
            .zip((0..).map(EntityId::new))
            .collect();
        Self {
            aliases,
            ids,
            terms,
        }
    }

    /// The one term that stands for all spellings of an entity.
    /// None for a blank node, and for a literal that is neither a date nor a number.
    fn canonical(&self, term: &Term) -> Option<Term> {
        match term {
            Term::NamedNode(iri) => Some(self.aliases.all(iri)[0].clone().into()),
            Term::Literal(literal) => normal_form(literal).map(Into::into),
            Term::BlankNode(_) => None,
        }
    }

    pub fn add(&mut self, term: &Term) -> Option<EntityId> {
        if let Some(&id) = self.ids.get(term) {
            return Some(id);
        }
        let id = self
            .ids
            .entry(self.canonical(term)?)
            .or_insert_with_key(|term| {
                self.terms.push(term.clone());
                EntityId::new(self.terms.len() - 1)
            });
        Some(*id)
    }

    pub fn id(&self, term: &Term) -> Option<EntityId> {
        self.ids.get(&self.canonical(term)?).copied()
    }

    /// The ids of a triple's subject and object, if both are in the table.
    pub fn ends(&self, triple: &Triple) -> Option<(EntityId, EntityId)> {
        self.id(&triple.subject.clone().into())
            .zip(self.id(&triple.object))
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn term(&self, id: EntityId) -> &Term {
        &self.terms[id.index()]
    }

    /// All the aliases of an entity. A date or number has none.
    pub fn iris(&self, id: EntityId) -> &[NamedNode] {
        match self.term(id) {
            Term::NamedNode(iri) => self.aliases.all(iri),
            _ => &[],
        }
    }

    pub fn kinds(&self) -> Vec<EntityKind> {
        self.terms.iter().map(kind).collect()
    }

    /// Numbers the entities anew, in the order of their terms, and returns the new id of each old one.
    pub fn sort(&mut self) -> Vec<EntityId> {
        self.terms.sort_by_cached_key(Term::to_string);
        let mut renumbered = vec![EntityId::new(0); self.terms.len()];
        for (index, term) in self.terms.iter().enumerate() {
            if let Some(id) = self.ids.get_mut(term) {
                renumbered[id.index()] = EntityId::new(index);
                *id = EntityId::new(index);
            }
        }
        renumbered
    }
}
