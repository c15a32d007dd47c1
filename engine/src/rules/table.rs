//! A model's rules and weights, and the text format of its rules file.

use super::chains::{Atom, LONGEST_BODY};
use crate::corpus::RelationId;
use crate::error::ModelError;
use crate::relation::Relation;
use std::fmt::Write;

const PREAMBLE: &str = "\
# A fact's confidence is the sigmoid of a sum, with one term for each line of its relation:
#   R <- always         the weight itself
#   R <- text           the weight times LGCR's score
#   R <- another value  the weight itself, if your graph gives the subject another value and no passage is sure of this one
#   R <- A/^B           the weight times the best product of probabilities along such a chain (^ is the inverse)
# The three weights are for a pair that was read within a window, across two windows, or not at all.
# A rule's fourth weight is for a pair that was read and that a chain of your own triples joins. The highest one counts.
# Put # before a rule to switch it off. A rule of your own needs no weights, and is then taken as certain.
";

/// The weight of a rule that is written without weights. With it, a chain of certain premises
/// outweighs any bias.
const CERTAIN_WEIGHT: f32 = 16.0;

/// Far above any weight that changes a confidence, and far below one whose sums overflow.
const MAX_WEIGHT: f32 = 1e6;

/// One weight for each [`Setting`](crate::plan::Setting). Rules weigh more where the text says
/// less.
pub type Weights = [f32; 3];

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The relation that the rule derives.
    pub head: RelationId,
    pub body: Vec<Atom>,
    /// Never negative, so a chain can only raise a score.
    pub weights: Weights,
    /// What is added to the score of a pair that was read, if all premises of the chain are known
    /// triples. Such a chain has a weight of its own because it is new information, while a chain
    /// of scored triples repeats what the network has already seen. If several rules have such a
    /// chain for one triple, only the highest of these weights is added.
    pub known_weight: f32,
}

impl Rule {
    /// A rule with no weight yet.
    pub fn new(head: RelationId, body: Vec<Atom>) -> Self {
        Self {
            head,
            body,
            weights: [0.0; 3],
            known_weight: 0.0,
        }
    }

    /// Whether chains through scored triples count for this rule. Otherwise only [`Self::known_weight`]
    /// can apply, which needs a chain of known triples.
    pub(super) fn allows_scored_premises(&self) -> bool {
        self.weights != [0.0; 3]
    }

    /// The rule as `head <- step/^step`, with each relation called by `name`.
    pub fn format(&self, name: impl Fn(RelationId) -> String) -> String {
        let step = |atom: &Atom| {
            format!(
                "{}{}",
                if atom.inverse { "^" } else { "" },
                name(atom.relation)
            )
        };
        format!(
            "{} <- {}",
            name(self.head),
            self.body.iter().map(step).collect::<Vec<_>>().join("/")
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleTable {
    /// For each relation.
    pub biases: Vec<Weights>,
    /// For each relation, the weight of the rule `r ← r`, which carries LGCR's own score.
    pub text: Vec<Weights>,
    /// For each relation, what is added to a triple's score if the user's graph gives its
    /// subject another value. It is a penalty, so it is normally negative.
    pub another_value: Vec<Weights>,
    pub rules: Vec<Rule>,
}

impl RuleTable {
    /// The table that has no rules, and only scales and shifts LGCR's scores. A pair that was not
    /// read has no such score, and gets a bias of -6, which alone is a confidence of about 0.002.
    pub fn scaled(relations: usize, scale: f32, shift: f32) -> Self {
        Self {
            biases: vec![[shift, shift, -6.0]; relations],
            text: vec![[scale, scale, 0.0]; relations],
            another_value: vec![[0.0; 3]; relations],
            rules: Vec::new(),
        }
    }

    /// Adds the relations of `other`, which has no rules, after its own.
    pub(crate) fn append(&mut self, other: Self) {
        self.biases.extend(other.biases);
        self.text.extend(other.text);
        self.another_value.extend(other.another_value);
    }

    /// The rule with this head and body. One that the table lacks is added, with no weight.
    pub fn rule_mut(&mut self, head: RelationId, body: &[Atom]) -> &mut Rule {
        let found = self
            .rules
            .iter()
            .position(|rule| rule.head == head && rule.body == body);
        let index = found.unwrap_or_else(|| {
            self.rules.push(Rule::new(head, body.into()));
            self.rules.len() - 1
        });
        &mut self.rules[index]
    }

    /// Whether the rules file can call a relation by this name.
    pub(crate) fn is_valid_relation_name(name: &str) -> bool {
        !["", "always", "text"].contains(&name)
            && !name.contains(|c: char| c.is_whitespace() || "#/^<".contains(c))
    }

    pub fn parse(text: &str, relations: &[Relation]) -> Result<Self, ModelError> {
        let mut table = Self::scaled(relations.len(), 1.0, 0.0);
        for (line, content) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let content = content.split('#').next().unwrap_or_default().trim();
            if !content.is_empty() {
                table
                    .add(content, relations)
                    .map_err(|cause| ModelError::Rule { line, cause })?;
            }
        }
        Ok(table)
    }

    fn add(&mut self, line: &str, relations: &[Relation]) -> Result<(), String> {
        let line = line.replacen("<-", " <- ", 1);
        let words: Vec<&str> = line.split_whitespace().collect();
        let arrow = words.iter().position(|&word| word == "<-");
        let (before, body) = words.split_at(arrow.unwrap_or(0));
        let body = body.get(1..).unwrap_or_default().join(" ");
        let is_rule = !["always", "text", "another value"].contains(&&*body);
        let (weights, known_weight, head) = match *before {
            [within, across, unread, head] => ([parse_weight(within)?, parse_weight(across)?, parse_weight(unread)?], 0.0, head),
            [within, across, unread, known_weight, head] if is_rule => {
                ([parse_weight(within)?, parse_weight(across)?, parse_weight(unread)?], parse_weight(known_weight)?, head)
            }
            [head] if is_rule => ([CERTAIN_WEIGHT; 3], 0.0, head),
            _ => return Err("a line has three weights (a rule may have four, or none), a relation, `<-` and a body".into()),
        };
        let relation = |name: &str| {
            let found = relations.iter().position(|relation| relation.name == name);
            found
                .map(RelationId::new)
                .ok_or(format!("the model has no relation `{name}`"))
        };
        let head = relation(head)?;
        match &*body {
            "always" => self.biases[head.index()] = weights,
            "text" => self.text[head.index()] = weights,
            "another value" => self.another_value[head.index()] = weights,
            body => {
                let atom = |step: &str| {
                    let inverted = step.trim().strip_prefix('^');
                    relation(inverted.unwrap_or(step).trim()).map(|relation| Atom {
                        relation,
                        inverse: inverted.is_some(),
                    })
                };
                let body = body.split('/').map(atom).collect::<Result<Vec<_>, _>>()?;
                if body.len() > LONGEST_BODY || body == [Atom::forwards(head)] {
                    return Err(format!(
                        "a body has 1 to {LONGEST_BODY} steps, and is not the head itself"
                    ));
                }
                if known_weight < 0.0 || weights.iter().any(|&weight| weight < 0.0) {
                    return Err("a rule's weights cannot be negative".into());
                }
                self.rules.push(Rule {
                    head,
                    body,
                    weights,
                    known_weight,
                });
            }
        }
        Ok(())
    }

    pub fn to_text(&self, relations: &[Relation]) -> String {
        let mut text = PREAMBLE.to_owned();
        for (index, Relation { name, label, .. }) in relations.iter().enumerate() {
            text.extend(["\n# ", &label.replace('\n', " "), "\n"]);
            let mut line =
                |[within, across, unread]: Weights, known_weight: Option<f32>, rule: String| {
                    let known_weight = known_weight
                        .map_or(String::new(), |known_weight| format!("{known_weight:.3}"));
                    let _ = writeln!(
                        text,
                        "{within:7.3} {across:7.3} {unread:7.3} {known_weight:>7}  {rule}"
                    );
                };
            line(self.biases[index], None, format!("{name} <- always"));
            line(self.text[index], None, format!("{name} <- text"));
            if self.another_value[index] != [0.0; 3] {
                line(
                    self.another_value[index],
                    None,
                    format!("{name} <- another value"),
                );
            }
            for rule in self.rules.iter().filter(|rule| rule.head.index() == index) {
                let by_name = rule.format(|relation| relations[relation.index()].name.clone());
                let by_label =
                    rule.format(|relation| format!("{:?}", relations[relation.index()].label));
                line(
                    rule.weights,
                    Some(rule.known_weight),
                    format!("{by_name:32}# {by_label}"),
                );
            }
        }
        text
    }
}

/// Rounds to the three decimals that the file is written with, because a model's identity is a hash
/// of the written rules.
fn parse_weight(word: &str) -> Result<f32, String> {
    word.parse()
        .ok()
        .filter(|weight: &f32| weight.abs() <= MAX_WEIGHT)
        .and_then(|weight| format!("{weight:.3}").parse().ok())
        .ok_or_else(|| format!("`{word}` is not a number between -{MAX_WEIGHT} and {MAX_WEIGHT}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<RuleTable, ModelError> {
        let relations = ["P1", "P17"].map(|name| Relation {
            name: name.into(),
            iri: format!("urn:{name}"),
            label: name.into(),
            tails: Vec::new(),
            on_request: false,
        });
        RuleTable::parse(text, &relations)
    }

    #[test]
    fn weights_are_read_as_they_would_be_written() {
        let table = parse("0.0004 1.23456 -2 P1 <- always").unwrap();
        assert_eq!(table.biases[0], [0.0, 1.235, -2.0]);
        assert!(parse("3e38 0 0 P1 <- text").is_err());
    }

    #[test]
    fn a_typo_is_not_read_as_another_rule() {
        for rule in ["P1 <- P1 7", "P1 <- ^^P17", "P1 <- al ways"] {
            assert!(parse(rule).is_err(), "{rule}");
        }
        let spaced = parse("P1 <- ^ P17 / P1").unwrap();
        assert_eq!(spaced, parse("P1<-^P17/P1").unwrap());
    }
}
