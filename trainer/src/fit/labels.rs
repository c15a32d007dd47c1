//! Fills in the labels that sparse articles lack.

use crate::data::{Article, Label, Sample, Variation};
use crate::rules::mining::Implications;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::{Engine, Request, sigmoid};

/// A model's label is kept from this probability up.
const FAINTEST: f32 = 0.01;

/// Adds what the rules imply.
pub fn closed(article: &Article, implications: &Implications) -> Article {
    let facts: Vec<Triple> = article.labels.iter().map(|label| label.triple).collect();
    let implied = implications.consequences(&facts).into_iter();
    let mut article = article.clone();
    article.labels.extend(implied.map(|triple| Label {
        triple,
        probability: 1.0,
        evidence: Vec::new(),
    }));
    article
}

/// Adds a soft label for each of the teacher's statements.
pub fn relabelled(mut articles: Vec<Article>, teacher: &Engine) -> Result<Vec<Article>> {
    let atlas = teacher.atlas(&Sample::apart(&articles, Variation::whole).corpus, &())?;
    let (reading, _) = teacher.read(&atlas, &Request::default(), &())?;
    let (mut statements, mut first) = (reading.statements.iter().peekable(), 0);
    for article in &mut articles {
        let next = first + article.entities.len();
        let own = |entity: EntityId| EntityId::new(entity.index() - first);
        while let Some(statement) =
            statements.next_if(|statement| statement.triple.head.index() < next)
        {
            let Triple {
                head,
                tail,
                relation,
            } = statement.triple;
            // The loss is least where a score is half its label's logit, so this asks for the teacher's score.
            let probability = sigmoid(2.0 * statement.score);
            if probability >= FAINTEST {
                let triple = Triple {
                    head: own(head),
                    tail: own(tail),
                    relation,
                };
                article.labels.push(Label {
                    triple,
                    probability,
                    evidence: Vec::new(),
                });
            }
        }
        article.sparse = false;
        first = next;
    }
    Ok(articles)
}
