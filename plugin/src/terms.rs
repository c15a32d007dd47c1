//! Every IRI that relweave reads or writes.

use oxigraph::model::{GraphNameRef, NamedNodeRef};

macro_rules! vocabulary {
    ($module:ident, $namespace:literal, $($name:ident = $local:literal),* $(,)?) => {
        pub mod $module {
            use oxigraph::model::NamedNodeRef;
            $(pub const $name: NamedNodeRef<'static> = NamedNodeRef::new_unchecked(concat!($namespace, $local));)*
        }
    };
}

/// schema.org is written with both http and https.
macro_rules! schema {
    ($($name:ident = $local:literal),* $(,)?) => {
        pub mod schema {
            use oxigraph::model::NamedNodeRef;
            $(pub const $name: [NamedNodeRef<'static>; 2] = [
                NamedNodeRef::new_unchecked(concat!("https://schema.org/", $local)),
                NamedNodeRef::new_unchecked(concat!("http://schema.org/", $local)),
            ];)*
        }
    };
}

vocabulary!(
    rw,
    "urn:relweave:",
    NAMESPACE = "",
    FACTS = "facts",
    CANDIDATES = "candidates",
    PROVENANCE = "provenance",
    JOBS = "jobs",
    REVIEW = "review",
    RELATION_CLASS = "Relation",
    // Provenance.
    SUPPORTS = "supports",
    PROPOSES = "proposes",
    CONFIDENCE = "confidence",
    CONFIDENCE_ALONE = "confidenceAlone",
    KNOWN = "known",
    READING = "reading",
    DESCRIBED = "described",
    NEEDS_CHAIN = "needsChain",
    STATEMENT = "statement",
    EVIDENCE = "evidence",
    PASSAGE = "passage",
    PAGE = "page",
    EFFECT = "effect",
    BRIDGE = "bridge",
    UNIT = "unit",
    DERIVATION = "derivation",
    RULE = "rule",
    GIVEN = "Given",
    VERSION = "version",
    DOCUMENT = "document",
    TEXT = "text",
    TEXT_PROPERTY = "textProperty",
    TEXT_HASH = "textHash",
    ENTITY_HASH = "entityHash",
    COMPUTED = "computed",
    SELECTION = "selection",
    SELECTION_CLASS = "Selection",
    JOB = "job",
    CONFLICTS_WITH = "conflictsWith",
    RESTATES = "restates",
    MODEL_HASH = "modelHash",
    FORMAT = "format",
    OUTPUT_GRAPH = "OutputGraph",
    // Jobs.
    JOB_CLASS = "Job",
    PAIRS = "pairs",
    DOCUMENTS = "documents",
    FROM_GRAPH = "fromGraph",
    PROPERTY = "property",
    TO_GRAPH = "toGraph",
    MODEL = "model",
    MIN_CONFIDENCE = "minConfidence",
    NO_RULES = "noRules",
    COMPLETE = "complete",
    VOCABULARY = "vocabulary",
    FOLLOW = "follow",
    REQUEST = "request",
    RUN = "Run",
    CANCEL = "Cancel",
    UNDO = "Undo",
    STATUS = "status",
    QUEUED = "Queued",
    RUNNING = "Running",
    DONE = "Done",
    FAILED = "Failed",
    CANCELLED = "Cancelled",
    ERROR = "error",
    STAGE = "stage",
    PROGRESS = "progress",
    SUMMARY = "summary",
    RUN_COUNT = "runCount",
    RETRY_COUNT = "retryCount",
    DOCUMENT_COUNT = "documentCount",
    PAIR_COUNT = "pairCount",
    FACT_COUNT = "factCount",
    CANDIDATE_COUNT = "candidateCount",
    ADDED_COUNT = "addedCount",
    WITHDRAWN_COUNT = "withdrawnCount",
    // Loaded tables.
    LOADED_FROM = "loadedFrom",
    // Verdicts.
    VERDICT = "verdict",
    ACCEPTED = "Accepted",
    REJECTED = "Rejected",
    // The inline service.
    EXTRACT = "extract",
    HEAD = "head",
    TAIL = "tail",
    RELATION = "relation",
    START = "start",
    END = "end",
    QUOTE = "quote",
    MENTION = "mention",
    PATH = "path",
    SIDE = "side",
    UNNAMED_JOB = "unnamedJob",
    UNDERSTOOD = "understood",
);
vocabulary!(
    dbo,
    "http://dbpedia.org/ontology/",
    NAMESPACE = "",
    ABSTRACT = "abstract"
);
vocabulary!(
    dcterms,
    "http://purl.org/dc/terms/",
    ABSTRACT = "abstract",
    LANGUAGE = "language"
);
vocabulary!(
    dc,
    "http://purl.org/dc/elements/1.1/",
    LANGUAGE = "language"
);
vocabulary!(
    foaf,
    "http://xmlns.com/foaf/0.1/",
    NAME = "name",
    PRIMARY_TOPIC = "primaryTopic"
);
vocabulary!(
    itsrdf,
    "http://www.w3.org/2005/11/its/rdf#",
    IDENT_REF = "taIdentRef"
);
vocabulary!(
    nif,
    "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
    IS_STRING = "isString",
    CONTEXT = "referenceContext",
    BEGIN = "beginIndex",
    END = "endIndex",
    ANCHOR = "anchorOf",
    LANGUAGE = "lang",
    PREDOMINANT_LANGUAGE = "predLang",
);
vocabulary!(
    oa,
    "http://www.w3.org/ns/oa#",
    HAS_BODY = "hasBody",
    HAS_TARGET = "hasTarget",
    HAS_SOURCE = "hasSource",
    HAS_SELECTOR = "hasSelector",
    START = "start",
    END = "end",
    EXACT = "exact",
    PREFIX = "prefix",
    SUFFIX = "suffix",
    TEXTUAL_BODY = "TextualBody",
    POSITION_SELECTOR = "TextPositionSelector",
    QUOTE_SELECTOR = "TextQuoteSelector",
);
vocabulary!(
    owl,
    "http://www.w3.org/2002/07/owl#",
    SAME_AS = "sameAs",
    EQUIVALENT_PROPERTY = "equivalentProperty",
    INVERSE_OF = "inverseOf",
    EQUIVALENT_CLASS = "equivalentClass",
    UNION_OF = "unionOf",
    FUNCTIONAL = "FunctionalProperty",
    INVERSE_FUNCTIONAL = "InverseFunctionalProperty",
    SYMMETRIC = "SymmetricProperty",
    TRANSITIVE = "TransitiveProperty",
    THING = "Thing",
    CLASS = "Class",
    NAMED_INDIVIDUAL = "NamedIndividual",
    OBJECT_PROPERTY = "ObjectProperty",
    ONTOLOGY = "Ontology",
    DATATYPE_PROPERTY = "DatatypeProperty",
    ANNOTATION_PROPERTY = "AnnotationProperty",
);
vocabulary!(
    prov,
    "http://www.w3.org/ns/prov#",
    ACTIVITY = "Activity",
    WAS_GENERATED_BY = "wasGeneratedBy",
    USED = "used",
    ENTITY = "Entity",
);
vocabulary!(
    skos,
    "http://www.w3.org/2004/02/skos/core#",
    PREF_LABEL = "prefLabel",
    ALT_LABEL = "altLabel",
    DEFINITION = "definition",
    CONCEPT = "Concept",
);
vocabulary!(
    steps,
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    FIRST = "_1",
    SECOND = "_2",
    THIRD = "_3"
);
vocabulary!(
    wdt,
    "http://www.wikidata.org/prop/direct/",
    NAMESPACE = "",
    INSTANCE_OF = "P31",
    SUBCLASS_OF = "P279",
    BIRTH_PLACE = "P19",
    DEATH_PLACE = "P20",
    FATHER = "P22",
    MOTHER = "P25",
    BIRTH_DATE = "P569",
    DEATH_DATE = "P570",
    INCEPTION = "P571",
);
vocabulary!(
    wikibase,
    "http://wikiba.se/ontology#",
    ITEM = "Item",
    PROPERTY = "Property"
);
schema!(
    NAMESPACE = "",
    TEXT = "text",
    ARTICLE_BODY = "articleBody",
    ABSTRACT = "abstract",
    MENTIONS = "mentions",
    ABOUT = "about",
    NAME = "name",
    ALTERNATE_NAME = "alternateName",
    IN_LANGUAGE = "inLanguage",
    THING = "Thing",
    ARTICLE = "Article",
    WEB_PAGE = "WebPage",
);

/// The properties from a derivation to its premises, in order.
pub const STEPS: [NamedNodeRef<'static>; 3] = [steps::FIRST, steps::SECOND, steps::THIRD];

/// relweave's fixed graphs. Besides these it writes only to the graphs that jobs name with
/// `rw:toGraph`. It reads no document, name or premise from either kind.
pub const OWN_GRAPHS: [NamedNodeRef<'static>; 5] = [
    rw::FACTS,
    rw::CANDIDATES,
    rw::PROVENANCE,
    rw::JOBS,
    rw::REVIEW,
];

#[doc(hidden)]
pub fn is_own(graph: GraphNameRef) -> bool {
    matches!(graph, GraphNameRef::NamedNode(name) if OWN_GRAPHS.contains(&name))
}

/// Short names for the namespaces of what relweave writes.
pub const PREFIXES: [(&str, &str); 9] = [
    ("rw", rw::NAMESPACE.as_str()),
    ("wdt", wdt::NAMESPACE.as_str()),
    ("schema", schema::NAMESPACE[0].as_str()),
    ("dbo", dbo::NAMESPACE.as_str()),
    ("oa", "http://www.w3.org/ns/oa#"),
    ("prov", "http://www.w3.org/ns/prov#"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
];
