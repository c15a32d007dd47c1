//! Inserts checkpoints into a query's algebra. A checkpoint is a function call that each row passes,
//! and at which `evaluation.rs` can stop the query.
//!
//! Oxigraph's own cancellation token is not enough: it only makes reads from the store fail. A cross
//! product of rows that are in memory reads nothing, and a scan goes on to its end. So a checkpoint
//! follows each read, and stands wherever an operator buffers or discards rows. It is a `BIND` that
//! binds nothing, because the optimiser would push a `FILTER` down to the leaves.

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

/// The checkpoint function. It returns no value, so its `BIND` leaves the row as it is.
pub const CHECKPOINT: NamedNodeRef = NamedNodeRef::new_unchecked("urn:relweave:checkpoint");

fn checkpoint() -> Expression {
    Expression::FunctionCall(Function::Custom(CHECKPOINT.into()), Vec::new())
}

#[derive(Default)]
pub struct Checkpoints {
    count: usize,
}

impl Checkpoints {
    /// Puts checkpoints inside a pattern, and makes sure that each of its result rows passes one.
    pub fn around(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        let has_own = is_one_read(pattern);
        self.inside(pattern)?;
        if !has_own {
            *pattern = self.after(take(pattern));
        }
        Ok(())
    }

    /// Puts checkpoints inside a pattern. It also refuses any `SERVICE` that has not been rewritten,
    /// because `MINUS`, `OFFSET` and `EXISTS` would hide its failure during evaluation.
    pub fn inside(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        use GraphPattern::*;
        for test in expressions(pattern).into_iter().flat_map(tested) {
            self.around(test)?;
        }
        match pattern {
            Filter { .. } | LeftJoin { .. } => {
                expressions(pattern).into_iter().for_each(check_condition)
            }
            OrderBy { .. } => expressions(pattern).into_iter().for_each(order::by_key),
            _ => {}
        }
        match pattern {
            Bgp { .. } | Path { .. } | Join { .. } | Graph { .. } => self.join(pattern),
            Service { silent: true, .. } => Ok(()),
            Service { name, .. } => Err(no_service(name)),
            LeftJoin { left, right, .. } => self.inside(left).and(self.around(right)),
            Lateral { left, right } => self.around(left).and(self.inside(right)),
            // These need no checkpoint of their own. `Union` passes each row on, `Filter` has one in
            // its condition, and the others are above a `Project`, whose input has one.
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

    /// Wraps a pattern in a checkpoint.
    fn after(&mut self, pattern: GraphPattern) -> GraphPattern {
        self.count += 1;
        GraphPattern::Extend {
            inner: Box::new(pattern),
            // The space keeps the name apart from any variable that a query can have.
            variable: Variable::new_unchecked(format!("checkpoint {}", self.count)),
            expression: checkpoint(),
        }
    }

    /// Rebuilds a join with a checkpoint after each operand. Operands that share variables stay in one
    /// group, which the optimiser is free to order. The cross products of those groups get checkpoints
    /// too, because Oxigraph may build any of them whole in memory.
    fn join(&mut self, pattern: &mut GraphPattern) -> Result<()> {
        let operands = self.operands(take(pattern))?;
        if operands.len() > SPARQL_OPERANDS {
            return Err(Error::TooLarge(format!(
                "the SPARQL joins more than {SPARQL_OPERANDS} patterns; put some in a subquery"
            )));
        }
        for (index, group) in connected(operands).into_iter().enumerate() {
            let checked = group.into_iter().map(|operand| match operand {
                // The optimiser removes an empty pattern, but could not with a checkpoint on it.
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

    /// The operands of nested joins, also inside `GRAPH`, flattened as the optimiser does it.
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

/// Puts a checkpoint into a filter's condition. The optimiser moves the parts of a conjunction
/// separately, so each part gets its own.
fn check_condition(expression: &mut Expression) {
    match expression {
        Expression::And(left, right) => {
            check_condition(left);
            check_condition(right);
        }
        Expression::Literal(_) => {}
        _ => {
            let own = std::mem::replace(expression, checkpoint());
            *expression = Expression::Coalesce(vec![checkpoint(), own]);
        }
    }
}

/// Whether the pattern is a single read from the store, whose rows all pass the checkpoint after it.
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

/// Splits operands into groups that share no variable with each other. Each group keeps its order.
fn connected(operands: Vec<GraphPattern>) -> Vec<Vec<GraphPattern>> {
    let mut group_of = Vec::from_iter(0..operands.len());
    let mut first_user = FxHashMap::default();
    for (index, operand) in operands.iter().enumerate() {
        for variable in variables(operand) {
            let kept = group_of[*first_user.entry(variable).or_insert(index)];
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
fn variables(operand: &GraphPattern) -> Vec<TermPattern> {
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
    let mut variables: Vec<TermPattern> = ends(operand)
        .into_iter()
        .filter(|end| matches!(end, TermPattern::BlankNode(_)))
        .cloned()
        .collect();
    operand.on_in_scope_variable(|variable| variables.push(variable.clone().into()));
    variables
}
