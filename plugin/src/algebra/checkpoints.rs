//! Puts checkpoints into the algebra: calls at which an evaluation can be stopped.
//!
//! Oxigraph's cancellation token only makes its reads fail. A product of rows that are in memory reads
//! nothing, and a scan goes on to its end. So a checkpoint stands after each read, and wherever rows are
//! held or dropped. It is a `BIND` that binds nothing, because the optimiser would push a `FILTER` down
//! to the leaves.

use super::expressions::{expressions, tested};
use super::order;
use super::rewrite::children;
use crate::error::{Error, Result};
use crate::limits::SPARQL_OPERANDS;
use crate::terms::rw;
use oxigraph::model::{NamedNodeRef, Variable};
use rustc_hash::FxHashMap;
use spargebra::algebra::{Expression, Function, GraphPattern};
use spargebra::term::{NamedNodePattern, TermPattern};
use std::collections::BTreeMap;
use std::mem::take;

/// A function that has no value.
pub const CHECKPOINT: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:checkpoint");

fn checkpoint() -> Expression {
    Expression::FunctionCall(Function::Custom(CHECKPOINT.into()), Vec::new())
}

#[derive(Default)]
pub struct Checkpoints {
    count: usize,
}

impl Checkpoints {
    /// Puts checkpoints inside a pattern, and one that all its rows pass.
    pub fn around(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        let has_own = is_one_read(pattern);
        self.inside(pattern)?;
        if !has_own {
            *pattern = self.after(take(pattern));
        }
        Ok(())
    }

    /// Also refuses a service that is left, since `MINUS`, `OFFSET` and `EXISTS` would hide its failure.
    pub fn inside(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        use GraphPattern::*;
        for test in expressions(pattern).into_iter().flat_map(tested) {
            self.around(test)?;
        }
        match pattern {
            Filter { .. } | LeftJoin { .. } => expressions(pattern).into_iter().for_each(condition),
            OrderBy { .. } => expressions(pattern).into_iter().for_each(order::by_key),
            _ => {}
        }
        match pattern {
            Bgp { .. } | Path { .. } | Join { .. } | Graph { .. } => self.join(pattern),
            Service { silent: true, .. } => Ok(()),
            Service { name, .. } => Err(no_service(name)),
            LeftJoin { left, right, .. } => self.inside(left).and(self.around(right)),
            Lateral { left, right } => self.around(left).and(self.inside(right)),
            // These hand each row on, have their checkpoint in a condition, or stand on a `Project`.
            Union { .. } | Filter { .. } | Distinct { .. } | Reduced { .. } | Slice { .. } => {
                children(pattern)
                    .into_iter()
                    .try_for_each(|child| self.inside(child))
            }
            _ => children(pattern)
                .into_iter()
                .try_for_each(|child| self.around(child)),
        }
    }

    fn after(&mut self, pattern: GraphPattern) -> GraphPattern {
        self.count += 1;
        GraphPattern::Extend {
            inner: Box::new(pattern),
            // No query can spell this name.
            variable: Variable::new_unchecked(format!("checkpoint {}", self.count)),
            expression: checkpoint(),
        }
    }

    /// Operands that share variables stay together, for the optimiser to order. The products of
    /// such groups are spelled out, because it may build any of them whole in memory.
    fn join(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        let operands = self.operands(take(pattern))?;
        if operands.len() > SPARQL_OPERANDS {
            return Err(Error::TooLarge(format!(
                "the SPARQL joins more than {SPARQL_OPERANDS} patterns; put some in a subquery"
            )));
        }
        for (index, group) in connected(operands).into_iter().enumerate() {
            let checked = group.into_iter().map(|operand| match operand {
                // The optimiser knows the empty pattern, and drops it.
                GraphPattern::Bgp { ref patterns } if patterns.is_empty() => operand,
                _ => self.after(operand),
            });
            let join = checked.reduce(joined).unwrap_or_default();
            *pattern = match index {
                0 => join,
                1 => joined(take(pattern), join),
                _ => joined(self.after(take(pattern)), join),
            };
        }
        Ok(())
    }

    /// Flattens joins as the optimiser does, through `GRAPH` too.
    fn operands(&mut self, mut pattern: GraphPattern) -> Result<Vec<GraphPattern>> {
        use GraphPattern::*;
        Ok(match pattern {
            Bgp { patterns } if patterns.len() > 1 => patterns
                .into_iter()
                .map(|triple| Bgp {
                    patterns: vec![triple],
                })
                .collect(),
            Bgp { .. } | Path { .. } => vec![pattern],
            Join { left, right } => {
                let mut operands = self.operands(*left)?;
                operands.extend(self.operands(*right)?);
                operands
            }
            Graph { name, inner } => self
                .operands(*inner)?
                .into_iter()
                .map(|operand| Graph {
                    name: name.clone(),
                    inner: Box::new(operand),
                })
                .collect(),
            _ => {
                self.inside(&mut pattern)?;
                vec![pattern]
            }
        })
    }
}

pub fn no_service(name: &NamedNodePattern) -> Error {
    Error::Invalid(match name {
        NamedNodePattern::NamedNode(name) if *name == rw::EXTRACT => {
            "rw:extract cannot be used in the selection of a job, or inside EXISTS".into()
        }
        _ => format!("relweave calls no other service, such as {name}"),
    })
}

/// The optimiser moves each part of a conjunction by itself, so each gets a checkpoint.
fn condition(expression: &mut Expression) {
    match expression {
        Expression::And(left, right) => {
            condition(left);
            condition(right);
        }
        Expression::Literal(_) => {}
        _ => {
            let own = std::mem::replace(expression, checkpoint());
            *expression = Expression::Coalesce(vec![checkpoint(), own]);
        }
    }
}

/// Each row of these passes the checkpoint after the read.
fn is_one_read(pattern: &GraphPattern) -> bool {
    match pattern {
        GraphPattern::Bgp { patterns } => patterns.len() <= 1,
        GraphPattern::Path { .. } => true,
        GraphPattern::Graph { inner, .. } => is_one_read(inner),
        _ => false,
    }
}

pub fn joined(left: GraphPattern, right: GraphPattern) -> GraphPattern {
    GraphPattern::Join {
        left: Box::new(left),
        right: Box::new(right),
    }
}

/// The groups that share no variable with each other, each in its given order.
fn connected(operands: Vec<GraphPattern>) -> Vec<Vec<GraphPattern>> {
    let mut group_of = Vec::from_iter(0..operands.len());
    let mut first_user = FxHashMap::default();
    for (index, operand) in operands.iter().enumerate() {
        for unknown in unknowns(operand) {
            let kept = group_of[*first_user.entry(unknown).or_insert(index)];
            let merged = group_of[index];
            for group in group_of[..=index].iter_mut() {
                if *group == merged {
                    *group = kept;
                }
            }
        }
    }
    let mut groups = BTreeMap::<usize, Vec<GraphPattern>>::new();
    for (group, operand) in group_of.into_iter().zip(operands) {
        groups.entry(group).or_default().push(operand);
    }
    groups.into_values().collect()
}

/// An operand's variables, and the blank nodes that stand for variables.
fn unknowns(operand: &GraphPattern) -> Vec<TermPattern> {
    fn ends(operand: &GraphPattern) -> Vec<&TermPattern> {
        match operand {
            GraphPattern::Bgp { patterns } => patterns
                .iter()
                .flat_map(|triple| [&triple.subject, &triple.object])
                .collect(),
            GraphPattern::Path {
                subject, object, ..
            } => vec![subject, object],
            GraphPattern::Graph { inner, .. } => ends(inner),
            _ => Vec::new(),
        }
    }
    let mut unknowns: Vec<TermPattern> = ends(operand)
        .into_iter()
        .filter(|end| matches!(end, TermPattern::BlankNode(_)))
        .cloned()
        .collect();
    operand.on_in_scope_variable(|variable| unknowns.push(variable.clone().into()));
    unknowns
}
