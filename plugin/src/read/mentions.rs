//! Gives each text its mentions: from its annotations, or else from the engine's linker.

use super::annotations::{Annotation, Annotations};
use super::labels::{labels, name_of};
use super::offsets::{Placement, Ruler};
use super::texts::{BODIES, Text};
use crate::error::Result;
use crate::graph::entities::{Entities, literal};
use crate::graph::view::{View, as_subject};
use crate::notices::{Notice, Notices};
use crate::terms::{foaf, nif, schema};
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode, Term};
use rayon::prelude::*;
use relweave_engine::corpus::{ByteSpan, Document, EntityId, Mention, Topic};
use relweave_engine::link::{Hints, Lexicon, Linker, Names, Sieve, Value, values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

pub const ABOUT: [NamedNodeRef; 3] = [schema::ABOUT[0], schema::ABOUT[1], foaf::PRIMARY_TOPIC];

/// An entity that points to more than this is not told from its namesakes by what it points to.
pub const MOST_NEIGHBOURS: usize = 1000;

pub struct Linking<'a> {
    pub view: View<'a>,
    pub lexicon: &'a Lexicon,
    pub entities: &'a mut Entities,
    pub notices: &'a mut Notices,
}

/// A text on its way to being a document.
struct Draft {
    document: Document,
    values: Vec<(ByteSpan, Value)>,
    annotated: bool,
    links: FxHashSet<EntityId>,
}

type Links = FxHashMap<NamedOrBlankNode, Vec<Term>>;

impl Linking<'_> {
    /// A document for each text, and how many names the graph has, where any were needed.
    #[tracing::instrument(name = "link", skip_all, fields(documents = texts.len()))]
    pub fn documents(
        &mut self,
        texts: &[Text],
        annotations: Annotations,
    ) -> Result<(Vec<Document>, Option<usize>)> {
        let mut drafts: Vec<Draft> = texts
            .par_iter()
            .map(|text| Draft::new(text.literal.value()))
            .collect();
        self.annotate(texts, annotations, &mut drafts)?;
        self.add_links(texts, &mut drafts)?;
        let plain: Vec<&mut Draft> = drafts.iter_mut().filter(|draft| !draft.annotated).collect();
        let mut names = None;
        if !plain.is_empty() {
            let sieve = Sieve::new(
                &plain
                    .iter()
                    .map(|draft| &*draft.document.text)
                    .collect::<Vec<_>>(),
            );
            let labels = labels(self.view, &sieve, self.entities, self.notices)?;
            names = Some(labels.count);
            self.link(plain, &labels.names)?;
        }
        Ok((
            drafts
                .into_iter()
                .map(|draft| draft.with_values(self.entities))
                .collect(),
            names,
        ))
    }

    fn annotate(
        &mut self,
        texts: &[Text],
        mut annotations: Annotations,
        drafts: &mut [Draft],
    ) -> Result<()> {
        // Offsets into a document with several texts are into its NIF string, or else its longest.
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&index| {
            std::cmp::Reverse((
                texts[index].is_under(&[nif::IS_STRING]),
                texts[index].literal.value().len(),
            ))
        });
        for index in order {
            if let Some(own) = annotations.remove(&texts[index].node.clone().into()) {
                drafts[index].annotated = true;
                drafts[index].document.mentions = self.placed(texts[index].literal.value(), own);
            }
        }
        for (document, own) in annotations {
            let has_text = as_subject(&document)
                .map(|node| self.view.objects(node, &BODIES))
                .transpose()?;
            if has_text.is_none_or(|texts| texts.is_empty()) {
                own.iter().for_each(|annotation| {
                    self.notices.add(Notice::OrphanMention, &annotation.node)
                });
            }
        }
        Ok(())
    }

    fn placed(&mut self, text: &str, annotations: Vec<Annotation>) -> Vec<Mention> {
        let (ruler, mut mentions) = (Ruler::new(text), Vec::new());
        for Annotation {
            node,
            entity,
            selector,
        } in annotations
        {
            let Some(entity) = self.entities.add(&entity) else {
                self.notices
                    .add(Notice::BlankEntity, format_args!("the entity of {node}"));
                continue;
            };
            match ruler.place(&selector) {
                Placement::Exact(spans) => {
                    mentions.extend(spans.into_iter().map(|span| Mention { span, entity }))
                }
                Placement::Repaired(span) => {
                    self.notices.add(Notice::RepairedMention, node);
                    mentions.push(Mention { span, entity });
                }
                Placement::Misfit => self.notices.add(Notice::MisfitMention, node),
            }
        }
        mentions
    }

    fn links(&self, properties: &[NamedNodeRef]) -> Result<Links> {
        let mut links = Links::default();
        for quad in self.view.with(properties) {
            let quad = quad?;
            if !quad.object.is_literal() {
                links.entry(quad.subject).or_default().push(quad.object);
            }
        }
        Ok(links)
    }

    fn add_links(&mut self, texts: &[Text], drafts: &mut [Draft]) -> Result<()> {
        let (about, mentions) = (self.links(&ABOUT)?, self.links(&schema::MENTIONS)?);
        for (text, draft) in texts.iter().zip(drafts) {
            let own = (text.is_abstract() && text.node.is_named_node())
                .then(|| vec![text.node.clone().into()]);
            let mut ids = |terms: Option<&Vec<Term>>| -> FxHashSet<EntityId> {
                terms
                    .into_iter()
                    .flatten()
                    .filter_map(|term| self.entities.add(term))
                    .collect()
            };
            let topics = ids(about.get(&text.node).or(own.as_ref()));
            let listed = ids(mentions.get(&text.node));
            if let Some(&entity) = topics.iter().next().filter(|_| topics.len() == 1) {
                draft.document.topic =
                    name_of(self.view, self.entities, entity)?.map(|name| Topic { entity, name });
            }
            draft.links = &topics | &listed;
        }
        Ok(())
    }

    fn link(&self, drafts: Vec<&mut Draft>, names: &Names) -> Result<()> {
        let cache: Vec<OnceLock<Result<Vec<EntityId>>>> = (0..self.entities.terms().len())
            .map(|_| OnceLock::new())
            .collect();
        let neighbours = |entity: EntityId| {
            cache[entity.index()]
                .get_or_init(|| self.neighbours(entity))
                .as_ref()
                .cloned()
                .unwrap_or_default()
        };
        drafts.into_par_iter().for_each(|draft| {
            draft.link(&Linker {
                names,
                lexicon: self.lexicon,
                neighbours: &neighbours,
            })
        });
        // The linker cannot fail, so a failure of the store is reported after it.
        cache
            .into_iter()
            .filter_map(OnceLock::into_inner)
            .try_for_each(|neighbours| neighbours.map(drop))
    }

    fn neighbours(&self, entity: EntityId) -> Result<Vec<EntityId>> {
        let mut found = FxHashSet::default();
        let quads = self
            .entities
            .iris(entity)
            .iter()
            .flat_map(|iri| self.view.quads(Some(iri.into()), None, None));
        for quad in quads {
            found.extend(Some(quad?.object).filter(Term::is_named_node));
            if found.len() > MOST_NEIGHBOURS {
                return Ok(Vec::new());
            }
        }
        let ids = found.iter().filter_map(|object| self.entities.id(object));
        let others: FxHashSet<EntityId> = ids.filter(|&other| other != entity).collect();
        Ok(others.into_iter().collect())
    }
}

impl Draft {
    fn new(text: &str) -> Self {
        let document = Document {
            text: text.into(),
            ..Document::default()
        };
        Self {
            document,
            values: values(text),
            annotated: false,
            links: FxHashSet::default(),
        }
    }

    fn link(&mut self, linker: &Linker) {
        let hints = Hints {
            topic: self.document.topic.as_ref(),
            links: self.links.clone(),
        };
        let values: Vec<ByteSpan> = self.values.iter().map(|&(span, _)| span).collect();
        self.document.mentions = linker.mentions(&self.document.text, &hints, &values);
    }

    /// Adds the dates and numbers that no mention touches.
    fn with_values(self, entities: &mut Entities) -> Document {
        let mut document = self.document;
        document.mentions.sort_unstable();
        let (mut found, mut reach) = (Vec::new(), 0);
        let mut names = document.mentions.iter().peekable();
        for (span, value) in self.values {
            while let Some(name) = names.next_if(|name| name.span.start < span.end) {
                reach = reach.max(name.span.end);
            }
            if reach <= span.start {
                found.extend(
                    entities
                        .add(&literal(value).into())
                        .map(|entity| Mention { span, entity }),
                );
            }
        }
        document.mentions.extend(found);
        document
    }
}
