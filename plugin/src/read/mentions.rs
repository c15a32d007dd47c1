//! Gives each text its mentions: from its annotations, or else from the engine's linker.

use super::annotations::{Annotation, Annotations};
use super::labels::{labels, name_of};
use super::offsets::{Resolution, SelectorResolver};
use super::texts::{ABOUT, ABSTRACTS, BODIES, Text};
use crate::error::Result;
use crate::graph::entities::{Entities, literal};
use crate::graph::needs::{Need, Objects, Role};
use crate::graph::view::{View, as_subject};
use crate::notices::{Notice, Notices};
use crate::terms::{nif, schema};
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode, Term};
use rayon::prelude::*;
use relweave_engine::corpus::{ByteSpan, Document, EntityId, Mention, Topic};
use relweave_engine::link::{Hints, Lexicon, Linker, Names, Sieve, Value, values};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

/// The linker tells entities of the same name apart by their *neighbours*: the IRIs that they point
/// to in the graph. An entity with more than this many is treated as having none.
const MAX_NEIGHBOURS: usize = 1000;

pub const NEEDS: &[Need] = &[
    Need::Outgoing(Role::Document, &ABOUT, Objects::Follow(Role::Entity)),
    Need::Outgoing(
        Role::Document,
        &schema::MENTIONS,
        Objects::Follow(Role::Entity),
    ),
    // The subject of an abstract is its topic.
    Need::Also(Role::Document, &ABSTRACTS, Role::Entity),
    Need::Neighbours(Role::Entity, MAX_NEIGHBOURS + 1),
];

/// Finds the mentions in texts, and adds their entities to `entities`.
pub struct Linking<'a> {
    pub view: View<'a>,
    pub lexicon: &'a Lexicon,
    pub entities: &'a mut Entities,
    pub notices: &'a mut Notices,
}

/// A document whose mentions are still being found.
struct Draft {
    document: Document,
    /// The dates and numbers in its text.
    values: Vec<(ByteSpan, Value)>,
    annotated: bool,
    /// The entities that the graph says it is about or mentions.
    links: FxHashSet<EntityId>,
}

type Links = FxHashMap<NamedOrBlankNode, Vec<Term>>;

impl Linking<'_> {
    /// Returns a document for each text. If any text lacks annotations, so that names had to be
    /// read, it also returns how many names the graph has.
    #[tracing::instrument(name = "link", skip_all, fields(documents = texts.len()))]
    pub fn documents(
        &mut self,
        texts: &[Text],
        annotations: Annotations,
    ) -> Result<(Vec<Document>, Option<usize>)> {
        let mut drafts: Vec<Draft> = texts
            .par_iter()
            .map(|text| Draft::new(&text.prose().text))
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
        // If a document has several texts, its annotations refer to its `nif:isString`, or else to
        // its longest text.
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
                drafts[index].document.mentions = self.annotated_mentions(&texts[index], own);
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

    fn annotated_mentions(&mut self, text: &Text, annotations: Vec<Annotation>) -> Vec<Mention> {
        let (resolver, mut mentions) = (SelectorResolver::new(text.literal.value()), Vec::new());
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
            match resolver.resolve(&selector) {
                Resolution::Exact(spans) => {
                    mentions.extend(spans.into_iter().map(|span| Mention { span, entity }))
                }
                Resolution::Repaired(span) => {
                    self.notices.add(Notice::RepairedMention, node);
                    mentions.push(Mention { span, entity });
                }
                Resolution::Failed => self.notices.add(Notice::MisfitMention, node),
            }
        }
        let prose = text.prose();
        mentions.retain_mut(|mention| {
            mention.span = prose.to_prose(mention.span);
            !mention.span.range().is_empty()
        });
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

    /// Gives each draft its links and, if it is about exactly one named entity, its topic.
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
            if found.len() > MAX_NEIGHBOURS {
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

    /// Finishes the document, by adding the dates and numbers that overlap no other mention. If a
    /// mention covers only an amount's currency or unit, the rest of the amount is added.
    fn with_values(self, entities: &mut Entities) -> Document {
        let mut document = self.document;
        document.mentions.sort_unstable();
        let (mut found, mut names_end) = (Vec::new(), 0);
        let mut names = document.mentions.iter().peekable();
        let mut add = |span, value| {
            let entity = entities.add(&literal(value).into());
            found.extend(entity.map(|entity| Mention { span, entity }));
        };
        for (span, value) in self.values {
            let mut uncovered = Vec::new();
            while let Some(name) = names.next_if(|name| name.span.start < span.end) {
                uncovered.push(names_end.max(span.start)..name.span.start);
                names_end = names_end.max(name.span.end);
            }
            uncovered.push(names_end..span.end);
            if names_end <= span.start {
                add(span, value);
            } else if matches!(value, Value::Amount(..)) {
                for part in uncovered.into_iter().filter(|part| !part.is_empty()) {
                    for (own, value) in values(&document.text[part.clone()]) {
                        add((part.start + own.start..part.start + own.end).into(), value);
                    }
                }
            }
        }
        document.mentions.extend(found);
        document
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::aliases::Aliases;
    use crate::graph::samples::viewing;
    use crate::read::annotations::annotations;
    use crate::read::texts::texts;

    fn link(turtle: &str) -> (Document, Notices) {
        let mut notices = Notices::default();
        let (mut documents, _) = viewing(turtle, |view| {
            let texts = texts(view, None, &mut notices)?;
            let mut linking = Linking {
                view,
                lexicon: &Lexicon::default(),
                entities: &mut Entities::new(Aliases::default()),
                notices: &mut notices,
            };
            linking.documents(&texts, annotations(view, &texts, false)?)
        });
        (documents.remove(0), notices)
    }

    fn mentioned(turtle: &str) -> Vec<String> {
        let Document { text, mentions, .. } = link(turtle).0;
        let words = |mention: Mention| text[mention.span.range()].to_owned();
        mentions.into_iter().map(words).collect()
    }

    #[test]
    fn annotations_replace_the_linker_and_hide_the_values_that_they_cover() {
        let plain = "ex:note schema:text 'Ida Voss ran Expo 1967 until 1970.' . ex:Ida rdfs:label 'Ida Voss' .";
        assert_eq!(mentioned(plain), ["Ida Voss", "1967", "1970"]);
        let expo = "[] nif:referenceContext ex:note ; nif:anchorOf 'Expo 1967' ; itsrdf:taIdentRef ex:Expo .";
        assert_eq!(mentioned(&format!("{plain} {expo}")), ["Expo 1967", "1970"]);
    }

    #[test]
    fn an_amount_stays_if_a_mention_covers_its_currency() {
        let plain = "ex:note schema:text 'It cost US$5 million, or 4 million euros.' .";
        assert_eq!(mentioned(plain), ["US$5 million", "4 million euros"]);
        let currencies =
            "[] nif:referenceContext ex:note ; nif:anchorOf 'US' ; itsrdf:taIdentRef ex:US .
            [] nif:referenceContext ex:note ; nif:anchorOf 'euros' ; itsrdf:taIdentRef ex:Euro .";
        assert_eq!(
            mentioned(&format!("{plain} {currencies}")),
            ["US", "euros", "$5 million", "4 million"]
        );
    }

    #[test]
    fn a_document_has_a_topic_if_it_is_about_one_entity() {
        for (document, has_topic) in [
            ("ex:note schema:text 'A' ; schema:about ex:Ida", true),
            (
                "ex:note schema:text 'A' ; schema:about ex:Ida, ex:Oslo",
                false,
            ),
            ("ex:note schema:text 'A' ; schema:mentions ex:Ida", false),
            ("ex:Ida dbo:abstract 'A'", true),
        ] {
            let turtle = format!("{document} . ex:Ida rdfs:label 'Ida Voss' .");
            assert_eq!(link(&turtle).0.topic.is_some(), has_topic, "{document}");
        }
    }

    #[test]
    fn an_annotation_of_a_missing_document_is_reported() {
        let turtle = "ex:note schema:text 'A' .
            [] nif:referenceContext ex:gone ; nif:anchorOf 'Oslo' ; itsrdf:taIdentRef ex:Oslo .";
        assert_eq!(link(turtle).1.count(Notice::OrphanMention), 1);
    }
}
