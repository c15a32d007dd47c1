//! Walks the expressions of the algebra.

use super::rewrite::children;
use spargebra::algebra::{
    AggregateExpression, Expression, Function, GraphPattern, OrderExpression,
};

/// The expressions of this operator, without those of its children.
pub fn expressions(pattern: &mut GraphPattern) -> Vec<&mut Expression> {
    match pattern {
        GraphPattern::Filter { expr, .. } => vec![expr],
        GraphPattern::Extend { expression, .. } => vec![expression],
        GraphPattern::LeftJoin { expression, .. } => expression.iter_mut().collect(),
        GraphPattern::OrderBy { expression, .. } => expression
            .iter_mut()
            .map(|(OrderExpression::Asc(key) | OrderExpression::Desc(key))| key)
            .collect(),
        GraphPattern::Group { aggregates, .. } => aggregates
            .iter_mut()
            .filter_map(|(_, aggregate)| match aggregate {
                AggregateExpression::FunctionCall { expr, .. } => Some(expr),
                AggregateExpression::CountSolutions { .. } => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn operands(expression: &mut Expression) -> Vec<&mut Expression> {
    use Expression::*;
    match expression {
        NamedNode(_) | Literal(_) | Variable(_) | Bound(_) | Exists(_) => Vec::new(),
        UnaryPlus(a) | UnaryMinus(a) | Not(a) => vec![a],
        Or(a, b)
        | And(a, b)
        | Equal(a, b)
        | SameTerm(a, b)
        | Greater(a, b)
        | GreaterOrEqual(a, b)
        | Less(a, b)
        | LessOrEqual(a, b)
        | Add(a, b)
        | Subtract(a, b)
        | Multiply(a, b)
        | Divide(a, b) => vec![a, b],
        If(a, b, c) => vec![a, b, c],
        In(a, list) => list.iter_mut().chain([&mut **a]).collect(),
        Coalesce(list) | FunctionCall(_, list) => list.iter_mut().collect(),
    }
}

/// The patterns that an expression tests with `EXISTS`, without those that are nested in them.
pub fn tested(expression: &mut Expression) -> Vec<&mut GraphPattern> {
    match expression {
        Expression::Exists(pattern) => vec![pattern],
        _ => operands(expression).into_iter().flat_map(tested).collect(),
    }
}

/// Whether a pattern calls a random function, so that two evaluations may give different rows.
pub fn is_random(pattern: &mut GraphPattern) -> bool {
    calls(
        pattern,
        &[Function::Rand, Function::Uuid, Function::StrUuid],
    )
}

/// Whether a pattern calls any of `functions`, at any depth.
pub fn calls(pattern: &mut GraphPattern, functions: &[Function]) -> bool {
    fn has(expression: &mut Expression, functions: &[Function]) -> bool {
        match expression {
            Expression::FunctionCall(function, _) if functions.contains(function) => true,
            Expression::Exists(pattern) => calls(pattern, functions),
            _ => operands(expression)
                .into_iter()
                .any(|operand| has(operand, functions)),
        }
    }
    expressions(pattern)
        .into_iter()
        .any(|expression| has(expression, functions))
        || children(pattern)
            .into_iter()
            .any(|child| calls(child, functions))
}
