//! Reads the mentions that users have marked in their texts, as NIF or as Web Annotations.

use super::texts::{BODIES, Text};
use crate::error::Result;
use crate::graph::needs::{Need, Objects, Role};
use crate::graph::view::{View, as_subject};
use crate::terms::{itsrdf, nif, oa};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNodeRef, NamedOrBlankNode, Quad, Term};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where in its text a mention is: by offsets, by the quoted words and their context, or by both.
#[derive(Clone, Default)]
pub struct Selector {
    pub start: Option<usize>,
    pub end: Option<usize>,
    pub exact: Option<String>,
    pub prefix: String,
    pub suffix: String,
}

pub struct Annotation {
    /// The NIF mention or Web Annotation, which notices name.
    pub node: NamedOrBlankNode,
    pub entity: Term,
    pub selector: Selector,
}

/// The annotations of each document.
pub type Annotations = FxHashMap<Term, Vec<Annotation>>;

/// For up to this many texts, looking their annotations up is faster than scanning all.
const FEW_TEXTS: usize = 50;

const NIF: [NamedNodeRef; 5] = [
    itsrdf::IDENT_REF,
    nif::CONTEXT,
    nif::BEGIN,
    nif::END,
    nif::ANCHOR,
];

/// The properties that [`Selector::set`] understands.
const SELECTOR_PROPERTIES: [NamedNodeRef; 8] = [
    nif::BEGIN,
    nif::END,
    nif::ANCHOR,
    oa::START,
    oa::END,
    oa::EXACT,
    oa::PREFIX,
    oa::SUFFIX,
];

const TO_DOCUMENT: Objects = Objects::Follow(Role::AnnotatedDocument);

pub const NEEDS: &[Need] = &[
    Need::Attached(Role::Mention, itsrdf::IDENT_REF, nif::CONTEXT),
    Need::Outgoing(Role::Mention, &NIF, Objects::All),
    Need::Outgoing(Role::Mention, &[nif::CONTEXT], TO_DOCUMENT),
    Need::Attached(Role::Target, oa::HAS_SELECTOR, oa::HAS_SOURCE),
    Need::Outgoing(Role::Target, &[oa::HAS_SOURCE], TO_DOCUMENT),
    Need::Outgoing(
        Role::Target,
        &[oa::HAS_SELECTOR],
        Objects::Follow(Role::Selector),
    ),
    Need::Outgoing(Role::Selector, &SELECTOR_PROPERTIES, Objects::All),
    Need::Incoming(Role::Target, oa::HAS_TARGET, Role::Annotation),
    Need::Outgoing(
        Role::Annotation,
        &[oa::HAS_BODY],
        Objects::Follow(Role::Body),
    ),
    Need::Outgoing(Role::Body, &[rdf::TYPE, oa::HAS_SOURCE], Objects::All),
    Need::Outgoing(Role::Body, &[rdf::VALUE], Objects::Presence),
    // An annotation is reported if its document has no text.
    Need::Outgoing(Role::AnnotatedDocument, &BODIES, Objects::Presence),
    Need::Outgoing(Role::Mention, &BODIES, Objects::Presence),
];

/// The annotations of `texts`, and perhaps those of other documents too. Unless a query `selected`
/// the texts, all annotations are read, so that those whose document is missing can be reported.
pub fn annotations(view: View, texts: &[Text], selected: bool) -> Result<Annotations> {
    let (nif, targets): (Vec<Vec<Quad>>, Vec<Quad>) = if selected && texts.len() <= FEW_TEXTS {
        let (mut nif, mut targets) = (Vec::new(), Vec::new());
        for document in texts
            .iter()
            .map(|text| &text.node)
            .collect::<FxHashSet<_>>()
        {
            // A NIF mention without a context is its own document.
            let mentions = view
                .subjects(nif::CONTEXT, document)?
                .into_iter()
                .chain([document.clone()]);
            for mention in mentions {
                let quads = NIF
                    .iter()
                    .flat_map(|&property| view.quads(Some(mention.as_ref()), Some(property), None));
                nif.push(quads.collect::<Result<_>>()?);
            }
            for target in view.subjects(oa::HAS_SOURCE, document)? {
                targets.extend(
                    view.quads(None, Some(oa::HAS_TARGET), Some(target.as_ref().into()))
                        .collect::<Result<Vec<_>>>()?,
                );
            }
        }
        (nif, targets)
    } else {
        let nif = NIF
            .par_iter()
            .map(|&property| view.with(&[property]).collect());
        (
            nif.collect::<Result<_>>()?,
            view.with(&[oa::HAS_TARGET]).collect::<Result<_>>()?,
        )
    };
    let mut found = from_nif(nif.into_iter().flatten());
    for quad in targets {
        read_web_annotation(view, &quad.subject, &quad.object, &mut found)?;
    }
    Ok(found)
}

impl Selector {
    fn set(&mut self, property: NamedNodeRef, value: Term) {
        let Term::Literal(literal) = value else {
            return;
        };
        // If there are several values, the greatest is taken, so the order of the store does not matter.
        let text = literal.value();
        // A number that cannot be an offset fits no text, and is then reported as such.
        let offset = || Some(text.trim().parse().unwrap_or(usize::MAX));
        match property {
            nif::BEGIN | oa::START => self.start = self.start.max(offset()),
            nif::END | oa::END => self.end = self.end.max(offset()),
            nif::ANCHOR | oa::EXACT => self.exact = self.exact.take().max(Some(text.into())),
            oa::PREFIX => self.prefix = text.max(&self.prefix).into(),
            oa::SUFFIX => self.suffix = text.max(&self.suffix).into(),
            _ => {}
        }
    }

    fn is_empty(&self) -> bool {
        self.start.is_none() && self.exact.is_none()
    }

    /// NIF also puts the offsets in the IRI, as `#char=3,9` or `#offset_3_9`.
    fn fill_from_iri(&mut self, iri: &str) {
        let offsets = iri
            .rsplit_once("char=")
            .or(iri.rsplit_once("offset_"))
            .and_then(|(_, offsets)| offsets.split_once([',', '_']));
        if let Some((start, end)) = offsets.filter(|_| self.start.is_none()) {
            (self.start, self.end) = (start.parse().ok(), end.parse().ok());
        }
    }
}

fn from_nif(quads: impl Iterator<Item = Quad>) -> Annotations {
    let mut mentions = FxHashMap::<NamedOrBlankNode, (Vec<Term>, Vec<Term>, Selector)>::default();
    for quad in quads {
        let (entities, contexts, selector) = mentions.entry(quad.subject).or_default();
        match quad.predicate.as_ref() {
            itsrdf::IDENT_REF => entities.push(quad.object),
            nif::CONTEXT => contexts.push(quad.object),
            property => selector.set(property, quad.object),
        }
    }
    mentions.retain(|_, (entities, ..)| !entities.is_empty());
    let mut found = Annotations::default();
    for (node, (entities, mut contexts, mut selector)) in mentions {
        if let NamedOrBlankNode::NamedNode(iri) = &node {
            selector.fill_from_iri(iri.as_str());
        }
        // A mention without a context is its own document. If it has no offsets or quote either,
        // it only says what that document is about, and is no mention.
        if contexts.is_empty() && !selector.is_empty() {
            contexts.push(node.clone().into());
        }
        for context in contexts {
            let annotation = |entity: &Term| Annotation {
                node: node.clone(),
                entity: entity.clone(),
                selector: selector.clone(),
            };
            found
                .entry(context)
                .or_default()
                .extend(entities.iter().map(annotation));
        }
    }
    found
}

fn read_web_annotation(
    view: View,
    node: &NamedOrBlankNode,
    target: &Term,
    found: &mut Annotations,
) -> Result<()> {
    let Some(target) = as_subject(target) else {
        return Ok(());
    };
    // A position and a quote on one target describe the same words.
    let mut selector = Selector::default();
    for part in view
        .objects(target, &[oa::HAS_SELECTOR])?
        .iter()
        .filter_map(as_subject)
    {
        for quad in view.quads(Some(part), None, None) {
            let quad = quad?;
            selector.set(quad.predicate.as_ref(), quad.object);
        }
    }
    if selector.is_empty() {
        return Ok(());
    }
    for body in view.objects(node, &[oa::HAS_BODY])? {
        let Some(subject) = as_subject(&body) else {
            continue;
        };
        if view.has(
            Some(subject),
            Some(rdf::TYPE),
            Some(oa::TEXTUAL_BODY.into()),
        )? || view.has(Some(subject), Some(rdf::VALUE), None)?
        {
            continue;
        }
        // The entity is the `oa:hasSource` of the body if it has one, and otherwise the body itself.
        let source = view
            .objects(subject, &[oa::HAS_SOURCE])?
            .into_iter()
            .min_by_key(Term::to_string);
        let Some(entity) = source.or_else(|| body.is_named_node().then(|| body.clone())) else {
            continue;
        };
        for document in view.objects(target, &[oa::HAS_SOURCE])? {
            found.entry(document).or_default().push(Annotation {
                node: node.clone(),
                entity: entity.clone(),
                selector: selector.clone(),
            });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, short, viewing};

    /// The entity and offsets of each annotation of `ex:note`.
    fn annotated(turtle: &str) -> Vec<String> {
        let mut found = viewing(turtle, |view| annotations(view, &[], false));
        let own = found.remove(&iri("ex:note").into()).unwrap_or_default();
        let describe = |annotation: Annotation| {
            let entity = short(&annotation.entity.try_into().unwrap());
            let Selector { start, end, .. } = annotation.selector;
            format!("{entity} {}..{}", start.unwrap(), end.unwrap())
        };
        own.into_iter().map(describe).collect()
    }

    #[test]
    fn nif_offsets_come_from_properties_or_else_from_the_iri() {
        let mention =
            "<urn:note#char=4,8> nif:referenceContext ex:note ; itsrdf:taIdentRef ex:Oslo";
        assert_eq!(annotated(&format!("{mention} .")), ["ex:Oslo 4..8"]);
        let stated = format!("{mention} ; nif:beginIndex 5 ; nif:endIndex 9 .");
        assert_eq!(annotated(&stated), ["ex:Oslo 5..9"]);
    }

    #[test]
    fn a_link_from_a_whole_document_is_no_mention() {
        assert!(annotated("ex:note itsrdf:taIdentRef ex:Oslo .").is_empty());
    }

    #[test]
    fn a_web_annotation_names_its_body_or_the_source_of_it_but_no_comment() {
        for (body, expected) in [
            ("ex:Oslo", &["ex:Oslo 0..4"][..]),
            ("[ oa:hasSource ex:Oslo ]", &["ex:Oslo 0..4"]),
            ("ex:comment . ex:comment a oa:TextualBody", &[]),
            ("ex:comment . ex:comment rdf:value 'Check this'", &[]),
        ] {
            let target = "[ oa:hasSource ex:note ; oa:hasSelector [ oa:start 0 ; oa:end 4 ] ]";
            let turtle = format!("[] oa:hasTarget {target} ; oa:hasBody {body} .");
            assert_eq!(annotated(&turtle), expected, "{body}");
        }
    }
}
