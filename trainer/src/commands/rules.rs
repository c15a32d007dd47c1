//! `relweave-train rules`: learns rules from a graph, as a model that has only rules or as an
//! addition to a model.

use super::options::CommonOptions;
use super::source::Source;
use crate::data::{Graph, Sample, Variation, labelled_articles, relations};
use crate::training::graph::{self, Triples};
use anyhow::{Result, bail, ensure};
use oxigraph::model::NamedNode;
use relweave_engine::Model;
use relweave_engine::corpus::RelationId;
use relweave_engine::model::Relation;
use relweave_plugin::arguments::iri;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    common: CommonOptions,
    /// A model to add the rules to [default: make one that has only rules]
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// A property to learn rules for. May be repeated [default: all]
    #[arg(long, value_name = "IRI", value_parser = iri)]
    property: Vec<NamedNode>,
}

pub fn run(options: &Options) -> Result<()> {
    options.common.check_output()?;
    let from = options.from.as_deref().map(Model::open).transpose()?;
    let triples = match &from {
        Some(model) => options.read_for(model)?,
        None => options.read(&[])?,
    };
    ensure!(
        !triples.facts.is_empty(),
        "there are no triples to learn from{}",
        if from.is_some() {
            " in the model's relations; leave out --from"
        } else {
            "; load some with `relweave load`"
        }
    );
    let wanted = options.wanted(&triples.relations)?;
    let (draft, report) = graph::fit(triples, &wanted, from.as_ref(), options.common.seed)?;
    // Saves the model with its report, and prints its card.
    report.deliver(&draft, &options.common.output)
}

impl Options {
    /// Reads the triples to learn from, which the trainer calls `facts`. `old` is the relations of
    /// the `--from` model, if any. They keep their numbers, and new relations come after them.
    fn read(&self, old: &[Relation]) -> Result<Triples> {
        Ok(match self.common.source.open()? {
            Source::Store(store, job) => {
                let graph = Graph::without_texts(&store, &job, old, &self.property)?;
                Triples {
                    facts: graph.facts().collect(),
                    entities: graph.corpus().entities.clone(),
                    relations: graph.relations,
                }
            }
            Source::Docred(files) => {
                let (relations, articles) = labelled_articles(files, old)?;
                // Each article is used unaltered, and shares no entity with another.
                let sample = Sample::apart(&articles, Variation::whole);
                Triples {
                    facts: sample.facts(),
                    entities: sample.corpus.entities,
                    relations,
                }
            }
            Source::Codred(_) => bail!(
                "CodRED has too few facts about each entity to learn rules from; give --location or --docred"
            ),
        })
    }

    /// Reads the triples of the model's relations only, because its network has no scores for
    /// others.
    fn read_for(&self, model: &Model) -> Result<Triples> {
        let own = &model.manifest().relations;
        let mut triples = self.read(own)?;
        let foreign = triples.relations.split_off(own.len()).len();
        if foreign > 0 {
            eprintln!("properties that are left out, because the model lacks them: {foreign}");
        }
        triples
            .facts
            .retain(|fact| fact.relation.index() < own.len());
        Ok(triples)
    }

    fn wanted(&self, relations: &[Relation]) -> Result<BTreeSet<RelationId>> {
        if self.property.is_empty() {
            return Ok((0..relations.len()).map(RelationId::new).collect());
        }
        let find = |iri: &NamedNode| match relations::find(relations, iri.as_str()) {
            Some(relation) => Ok(relation),
            None if self.from.is_some() => bail!(
                "{iri} is not the IRI of a relation in the model's manifest.json; give one that is, or leave out --from"
            ),
            None => bail!(
                "there is no triple of {iri} between entities, or with a date or number; check the IRI"
            ),
        };
        self.property.iter().map(find).collect()
    }
}
