use super::*;
use crate::corpus::{EntityId, EntityKind, RelationId};
use crate::model::Relation;
use crate::plan::Atlas;
use crate::reading::Reading;
use crate::reason::Statement;
use proptest::prelude::*;
use std::collections::BTreeMap;

fn triple(head: usize, relation: usize, tail: usize) -> Triple {
    Triple {
        head: EntityId::new(head),
        tail: EntityId::new(tail),
        relation: RelationId::new(relation),
    }
}

fn relations() -> Vec<Relation> {
    ["in", "born"]
        .map(|name| Relation {
            name: name.into(),
            iri: format!("urn:{name}"),
            label: name.into(),
            tails: Vec::new(),
        })
        .into()
}

fn table() -> RuleTable {
    RuleTable::parse("\u{feff}0 0 -2 born <- always\r\n0 0 8 in <- in/in\r\n0 0 8  born <- born / in # a comment", &relations()).unwrap()
}

fn facts(stated: &[(Triple, f32)], known: &[Triple], complete: bool) -> Vec<Fact> {
    let statement = |&(triple, score): &(Triple, f32)| Statement {
        triple,
        score,
        best_local: score,
        evidence: Vec::new(),
    };
    let reading = Reading::new(
        &Atlas::new(Vec::new(), &[EntityKind::Named; 4]),
        Vec::new(),
        stated.iter().map(statement).collect(),
    );
    let table = table();
    let finder = Finder::new(&reading, known, &table.rules);
    let heads = finder.heads(complete).into_par_iter();
    table.conclude(
        &finder,
        heads.flat_map_iter(|head| finder.candidates(head)),
        &Demand {
            sure_confidence: 0.5,
            least_confidence: 0.5,
            complete,
            wanted: &|_| true,
            unasked: false,
        },
    )
}

#[test]
fn the_fact_score_by_hand() {
    // The chain scores 0.5 × 1, so the fact has sigmoid(-2 + 8 × 0.5).
    let facts = facts(&[(triple(0, 1, 1), 0.0)], &[triple(1, 0, 2)], false);
    let derivations = vec![Derivation {
        rule: 1,
        premises: vec![Ground::Stated(0), Ground::Known(triple(1, 0, 2))],
    }];
    assert_eq!(
        facts,
        [Fact {
            triple: triple(0, 1, 2),
            confidence: sigmoid(2.0),
            is_sure: true,
            statement: None,
            derivations
        }]
    );
}

#[test]
fn the_users_triples_alone_derive_only_on_request_and_only_once() {
    let known = [triple(0, 0, 1), triple(1, 0, 2), triple(2, 0, 3)];
    assert_eq!(facts(&[(triple(0, 1, 3), -3.0)], &known, false), []);
    let derived: Vec<Triple> = facts(&[], &known, true)
        .iter()
        .map(|fact| fact.triple)
        .collect();
    assert_eq!(derived, [triple(0, 0, 2), triple(1, 0, 3)]);
}

#[test]
fn rules_survive_their_text() {
    assert_eq!(
        RuleTable::parse(&table().to_text(&relations()), &relations()).unwrap(),
        table()
    );
}

#[test]
fn a_bad_rule_is_named_by_its_line() {
    for rule in [
        "1 1 1 in <- far",
        "1 1 -1 in <- born",
        "1 1 in <- born",
        "1 1 1 in <- in",
        "1 1 NaN in <- born",
        "1 1 1 in <- in/in/in/in",
    ] {
        let error = RuleTable::parse(&format!("# rules\n{rule}"), &relations()).unwrap_err();
        assert!(error.to_string().contains("line 2"), "{rule}: {error}");
    }
}

/// The best product for each tail, over every chain that visits no entity twice.
fn brute_force(
    premises: &[Premise],
    visited: &[EntityId],
    body: &[Atom],
    score: f32,
    best: &mut BTreeMap<EntityId, f32>,
) {
    let here = visited[visited.len() - 1];
    let Some((atom, rest)) = body.split_first() else {
        best.entry(here)
            .and_modify(|best| *best = best.max(score))
            .or_insert(score);
        return;
    };
    for Premise {
        triple,
        probability,
    } in premises
        .iter()
        .filter(|premise| premise.triple.relation == atom.relation)
    {
        let (from, to) = if atom.inverse {
            (triple.tail, triple.head)
        } else {
            (triple.head, triple.tail)
        };
        if from == here && !visited.contains(&to) {
            brute_force(
                premises,
                &[visited, &[to]].concat(),
                rest,
                score * probability,
                best,
            );
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn best_chains_equal_brute_force(
        edges in prop::collection::vec((0..6usize, 0..2usize, 0..6usize, 0.1..1f32), 0..40),
        body in prop::collection::vec((0..2usize, any::<bool>()), 1..=3),
    ) {
        let premises: Vec<Premise> = edges.iter().map(|&(head, relation, tail, probability)| Premise { triple: triple(head, relation, tail), probability }).collect();
        let body: Vec<Atom> = body.iter().map(|&(relation, inverse)| Atom { relation: RelationId::new(relation), inverse }).collect();
        let (head, mut wanted, mut found) = (EntityId::new(0), BTreeMap::new(), BTreeMap::new());
        brute_force(&premises, &[head], &body, 1.0, &mut wanted);
        PremiseGraph::new(premises.clone()).best_chains(head, &Bodies::new([(&body[..], ())]), &|_, _| true, &mut |(), chain| {
            assert_eq!(chain.premises().map(|premise| premises[premise].probability).product::<f32>(), chain.score);
            found.insert(chain.tail, chain.score);
        });
        prop_assert_eq!(found, wanted);
    }
}
