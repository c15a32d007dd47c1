use super::*;
use crate::corpus::{EntityId, EntityKind, RelationId, Triple};
use crate::plan::WindowIndex;
use crate::reading::{ReadPair, Reading};
use crate::relation::Relation;
use crate::scored_triple::ScoredTriple;
use crate::sigmoid;
use proptest::prelude::*;
use rayon::prelude::*;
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
            on_request: false,
        })
        .into()
}

fn table() -> RuleTable {
    RuleTable::parse("\u{feff}0 0 -2 born <- always\r\n0 0 8 in <- in/in\r\n0 0 8  born <- born / in # a comment\n0 0 0 2 born <- ^in\n-1 -1 0 born <- another value", &relations()).unwrap()
}

fn facts(scored: &[(Triple, f32)], known: &[Triple], complete: bool) -> Vec<Fact> {
    facts_by(&table(), scored, known, complete)
}

/// Entities 0 to 3 have names, and 4 is a date. The pairs of the scored triples were read within a window.
fn facts_by(
    table: &RuleTable,
    scored: &[(Triple, f32)],
    known: &[Triple],
    complete: bool,
) -> Vec<Fact> {
    let scored_triple = |&(triple, score): &(Triple, f32)| ScoredTriple {
        triple,
        score,
        best_local: score,
        evidence: Vec::new(),
    };
    let pair = |&(Triple { head, tail, .. }, _): &(Triple, f32)| ReadPair {
        head,
        tail,
        setting: Setting::Within,
    };
    let mut kinds = [EntityKind::Named; 5];
    kinds[4] = EntityKind::Date;
    let reading = Reading::new(
        &WindowIndex::new(Vec::new(), &kinds),
        scored.iter().map(pair).collect(),
        scored.iter().map(scored_triple).collect(),
    );
    let finder = HypothesisFinder::new(&reading, known, &table.rules);
    let heads = finder.heads(complete).into_par_iter();
    table.conclude(
        &finder,
        heads.flat_map_iter(|head| finder.hypotheses(head)),
        &FactCriteria {
            min_confidence: 0.1,
            sure_confidence: 0.8,
            overriding_confidence: 0.8,
            complete,
            without_rules: Some(&RuleTable::scaled(2, 1.0, 0.0)),
            wanted: &|_| true,
        },
    )
}

fn confidence(facts: &[Fact], triple: Triple) -> Option<f32> {
    let fact = facts.iter().find(|fact| fact.triple == triple);
    fact.map(|fact| fact.confidence)
}

fn parsed(rules: &str) -> RuleTable {
    RuleTable::parse(rules, &relations()).unwrap()
}

#[test]
fn the_fact_score_by_hand() {
    // The chain scores 0.5 × 1, so the fact has sigmoid(-5 + 8 × 0.5).
    let table = parsed("0 0 -5 born <- always\n0 0 8 born <- born/in");
    let facts = facts_by(&table, &[(triple(0, 1, 1), 0.0)], &[triple(1, 0, 2)], false);
    let derived = Fact {
        triple: triple(0, 1, 2),
        confidence: sigmoid(-1.0),
        is_sure: false,
        scored_triple: None,
        unsure_without_rules: None,
        derivations: vec![Derivation {
            rule: 0,
            premises: vec![
                PremiseSource::Scored(0),
                PremiseSource::Known(triple(1, 0, 2)),
            ],
        }],
    };
    assert_eq!(facts[1..], [derived]);
}

#[test]
fn a_chain_is_no_surer_than_its_weakest_premise() {
    let scored = [(triple(0, 0, 1), 1.0), (triple(1, 0, 2), 3.0)];
    let facts = facts_by(&parsed("in <- in/in"), &scored, &[], false);
    assert_eq!(confidence(&facts, triple(0, 0, 2)), Some(sigmoid(1.0)));
    assert_eq!(
        Vec::from_iter(facts.iter().map(|fact| fact.is_sure)),
        [false, false, true]
    );
}

#[test]
fn a_doubtful_chain_does_not_borrow_the_ceiling_of_a_sure_one() {
    let table = parsed("6 0 0 in <- in/in\n0 0 0 0.6 in <- born");
    let scored = [
        (triple(0, 0, 1), -0.4),
        (triple(0, 0, 2), -1.5),
        (triple(1, 0, 2), 5.0),
    ];
    let facts = facts_by(&table, &scored, &[triple(0, 1, 2)], false);
    assert_eq!(confidence(&facts, triple(0, 0, 2)), Some(sigmoid(-0.4)));
}

#[test]
fn a_shared_date_joins_nothing() {
    let scored = [
        (triple(0, 0, 1), -3.0),
        (triple(0, 1, 4), 5.0),
        (triple(1, 1, 4), 5.0),
    ];
    let facts = facts_by(&parsed("in <- born/^born"), &scored, &[], false);
    assert!(facts.iter().all(|fact| fact.derivations.is_empty()) && facts.len() == 2);
}

#[test]
fn only_known_triples_have_the_known_weight() {
    let table = parsed("0 0 0 3 in <- in/in\n0 0 0 1 in <- born");
    let doubtful = (triple(0, 0, 2), -1.5);
    let known = [triple(0, 0, 1), triple(0, 1, 2), triple(1, 0, 2)];
    let given = facts_by(&table, &[doubtful], &known, false);
    assert_eq!(confidence(&given, doubtful.0), Some(sigmoid(1.5)));
    assert_eq!(given[0].unsure_without_rules, Some(sigmoid(-1.5)));
    assert!(given[0].scored_triple.is_some() && given[0].derivations.len() == 1);
    let read = facts_by(
        &table,
        &[(known[0], 5.0), doubtful, (known[2], 5.0)],
        &[],
        false,
    );
    assert_eq!(confidence(&read, doubtful.0), Some(sigmoid(-1.5)));
}

#[test]
fn known_triples_alone_support_only_a_pair_that_one_window_mentions() {
    let table = parsed("0 0 0 7 in <- in/in");
    let known = [triple(0, 0, 1), triple(1, 0, 2), triple(1, 0, 3)];
    let facts = facts_by(&table, &[(triple(0, 1, 2), -3.5)], &known, false);
    assert_eq!(confidence(&facts, triple(0, 0, 2)), Some(sigmoid(3.0)));
    assert!(facts.len() == 1 && facts[0].derivations.len() == 1);
}

#[test]
fn another_value_in_the_graph_counts_against_all_but_a_sure_reading() {
    let table = parsed("-2 -2 -2 born <- another value\nin <- born");
    let confidences = |score, known: &[Triple]| {
        let facts = facts_by(&table, &[(triple(0, 1, 1), score)], known, false);
        [1, 0].map(|relation| confidence(&facts, triple(0, relation, 1)))
    };
    let (same, other) = (triple(0, 1, 1), triple(0, 1, 2));
    assert_eq!(confidences(1.0, &[other]), [Some(sigmoid(-1.0)); 2]);
    assert_eq!(confidences(1.0, &[same, other])[0], Some(sigmoid(1.0)));
    assert_eq!(confidences(2.0, &[other]), [Some(sigmoid(2.0)); 2]);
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
fn written_rules_parse_back_unchanged() {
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
        "1 1 1 -1 in <- born",
        "1 1 1 1 in <- text",
        "in born",
        "<-",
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
        PremiseGraph::new(premises.clone()).best_chains(head, &BodyTrie::new([(&body[..], ())]), &|_, _| true, &mut |(), chain| {
            assert_eq!(chain.premises().map(|premise| premises[premise].probability).product::<f32>(), chain.score);
            found.insert(chain.tail, chain.score);
        });
        prop_assert_eq!(found, wanted);
    }
}
