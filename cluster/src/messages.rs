//! The steps of a job, and every message that they exchange.

use crate::scope::Profile;
use crate::wire::Field;
use Kind::*;
use anyhow::Result;
use oxigraph::model::{Quad, Term};
use relweave_engine::ReadPair;
use relweave_engine::corpus::{ByteSpan, DocumentId, EntityId, Triple, WindowId};
use relweave_engine::plan::Pair;
use relweave_engine::reason::described::Meaning;
use relweave_engine::reason::encoding::Encoding;
use relweave_engine::reason::{RowRequest, ScoredTriple};
use relweave_engine::renumber::Numbering;
use relweave_engine::rules::{Atom, Fact, LONGEST_BODY};
use relweave_plugin::stages::{CompetingValue, Occurrence, Role, SupportKind};

/// What a step does. `Task::run` names the function for each kind.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Input, FetchSchema, Schema, Survey, Select, Fetch,
    Link, LookUp, Widen, Plan, PlanPremises,
    FindExamples, ChooseExamples, ReadExamples,
    Assign, Encode, Score,
    FindHeads, ShareHeads, Extend, Supply, Trace, Conclude,
    Quote, Describe, Output,
}

/// One line each for reading, linking and planning, examples, reasoning, applying rules, and writing.
#[rustfmt::skip]
pub const SEQUENCE: &[Kind] = &[
    Input, FetchSchema, Schema, Survey, Select, Fetch, Fetch, Fetch,
    Link, LookUp, Widen, LookUp, Plan, PlanPremises,
    FindExamples, ChooseExamples, ReadExamples,
    Assign, Encode, Score,
    FindHeads, FindHeads, ShareHeads, Extend, Supply, Extend, Supply, Extend, Supply, Trace, Conclude,
    Quote, Describe, Output,
];
const _: () = assert!(LONGEST_BODY == 3, "`Extend` runs once for each premise");

/// Which steps send a type of message, and which later ones receive it.
pub struct Route {
    pub senders: &'static [Kind],
    pub receivers: &'static [Kind],
    /// Whether only the next receiving step gets it, as a request must be answered only once.
    pub once: bool,
    /// Whether the windows that it names are sent with their tokens.
    pub with_tokens: bool,
}

pub trait Message: Sized {
    /// A position in [`ROUTES`].
    const TOPIC: usize;

    fn encode(self, ids: &mut impl Numbering, bytes: &mut Vec<u8>) -> Result<()>;
    /// Returns the first message in `bytes`, and the bytes that follow it.
    fn decode<'a>(ids: &mut impl Numbering, bytes: &'a [u8]) -> Result<(Self, &'a [u8])>;
}

/// Each entry, `Name(fields): senders => receivers [flags];`, defines a tuple struct and its [`Route`].
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident($($field:ident: $type:ty),+):
        $($sender:ident),+ => $($receiver:ident),+ $([$flag:ident])?;)+) => {
        enum Topic { $($name),+ }
        const NO_FLAGS: Route = Route { senders: &[], receivers: &[], once: false, with_tokens: false };
        pub const ROUTES: &[Route] =
            &[$(Route { senders: &[$($sender),+], receivers: &[$($receiver),+], $($flag: true,)? ..NO_FLAGS }),+];
        $(
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name($(pub $type),+);

            impl Message for $name {
                const TOPIC: usize = Topic::$name as usize;

                fn encode(self, ids: &mut impl Numbering, bytes: &mut Vec<u8>) -> Result<()> {
                    let Self($($field),+) = self;
                    postcard::to_io(&($($field.pack(ids),)+), bytes)?;
                    Ok(())
                }

                fn decode<'a>(ids: &mut impl Numbering, bytes: &'a [u8]) -> Result<(Self, &'a [u8])> {
                    let (($($field,)+), rest) = postcard::take_from_bytes(bytes)?;
                    Ok((Self($(<$type>::unpack($field, ids)?),+), rest))
                }
            }
        )+
    };
}

// A field called `asker` is the part that the answer goes to.
messages! {
    /// A quad of the input, for the owner of its subject.
    Stored(quad: Quad): Input => FetchSchema, Survey, Select, Fetch;
    /// A quad that a reader follows backwards, for the owner of its object.
    Incoming(quad: Quad): Input => Select, Fetch;
    /// A name, for the part that one of its words hashes to.
    Label(key: u64, quad: Quad): Input => Fetch;
    /// A quad that every task may need, for the first part to filter.
    MaybeShared(quad: Quad): Input => Schema;
    /// A quad that a query which joins subjects may match, for the first part.
    Joined(quad: Quad): Input => Schema;
    /// A quad of one of the graphs that the job names, to tell the first part that the input has it.
    GraphSeen(quad: Quad): Input => Schema;
    /// The record of an output graph, for every part.
    OutputMark(quad: Quad): Input => FetchSchema, Schema, Survey, Select, Fetch;
    /// A quad that every task gets.
    Shared(quad: Quad): Schema => Survey, Select, Fetch, Link, Widen, FindExamples, Encode, Score, Conclude, Describe;
    /// Asks the owner of a node for the quads that readers need of it in a role.
    Visit(node: Term, role: Role, asker: usize): Input, Select, Fetch => FetchSchema, Fetch [once];
    /// Answers [`Visit`].
    Fetched(quad: Quad): FetchSchema, Select, Fetch => Schema, Link;
    /// Asks for the [`Label`]s with these keys.
    AskLabels(keys: Vec<u64>, asker: usize): Select => Fetch [once];
    /// Answers [`AskLabels`].
    FoundLabel(quad: Quad): Fetch => Fetch [once];
    /// A row of the query for documents, with a quad that has its text, for the document's owner.
    Row(document: Term, text: Option<Term>, holder: Option<Quad>): Schema, Survey => Select;
    /// A part's texts in order, for itself.
    Texts(quads: Vec<Quad>): Select => Fetch, Link, Quote;

    /// A row of the query for pairs, for the part that searches its paths.
    Query(head: EntityId, tail: EntityId, head_in: Option<Term>, tail_in: Option<Term>): Schema, Survey => Widen, Plan;
    /// A known triple, in ids and as the graph has it. It waits on its part until profiles are known.
    Unrouted(triple: Triple, quad: Quad): Survey => Score;
    /// One part's share of an entity's profile, for the entity's owner.
    Counted(entity: EntityId, share: Profile): Survey, Link => LookUp;
    /// A window, for the owner of an entity in it.
    Posting(window: WindowId): Link => LookUp;
    /// A window, for its own part.
    OwnWindow(window: WindowId): Link => Widen, Plan, Encode [with_tokens];
    /// The node of a text in the graph, for its own part.
    TextNode(node: Term, text: DocumentId): Link => Widen;
    /// Asks for an entity's profile, and for its first windows if it has at most `limit` in all.
    AskEntity(entity: EntityId, limit: usize, asker: usize): Schema, Survey, Link, Widen => LookUp [once];
    /// Answers [`AskEntity`]. The profile and the windows' contents are in the table of ids.
    Postings(entity: EntityId, windows: Vec<WindowId>): LookUp => Widen, Plan, PlanPremises, Score;
    /// Asks the owner of a document for its windows that mention an entity.
    AskDocument(node: Term, entity: EntityId, asker: usize): Schema, Survey => Widen;
    /// Answers [`AskDocument`], with one message for each window.
    InDocument(node: Term, window: WindowId): Widen => Plan;
    /// A window with two hubs, for the part that would search the paths of that pair.
    HubWindow(window: WindowId): Widen => Plan;
    /// A window on a path of an asked pair, for its own part.
    OnPath(window: WindowId): Plan => PlanPremises;
    /// A pair with some of its paths, or an asked pair with all of them, for its owner.
    Planned(pair: Pair, is_asked: bool): Plan, PlanPremises => Assign;

    /// A known triple of a described relation, for the part that would search its pair's paths.
    KnownExample(triple: Triple, quad: Quad): Survey => FindExamples;
    /// A pair that may be an example, with the hash and the part of a window that names it, for the same part.
    Together(head: EntityId, tail: EntityId, window_hash: String, part: usize): Widen => FindExamples;
    /// A window that has such a pair, for its own part.
    ExampleWindow(window: WindowId): Widen => ReadExamples [with_tokens];
    /// One part's choice of an example and its window, for the part that chooses for its relation.
    Nominated(occurrence: Occurrence, head: EntityId, tail: EntityId, part: usize): FindExamples => ChooseExamples;
    /// Asks a window's part to read a chosen example.
    AskMeaning(occurrence: Occurrence, head: EntityId, tail: EntityId): ChooseExamples => ReadExamples;
    /// Answers [`AskMeaning`], for every part.
    ExampleMeaning(occurrence: Occurrence, meaning: Meaning): ReadExamples => Encode, Score, Conclude;

    /// A pair whose only path is one window, for that window's part.
    SingleWindow(pair: Pair): Assign => Encode;
    /// Any other pair, for the part that scores it.
    MultiWindow(pair: Pair): Assign => Score;
    /// Asks a window's part for some rows of its encoding.
    AskRows(request: RowRequest, asker: usize): Assign => Encode;
    /// Answers [`AskRows`].
    Rows(window: WindowId, rows: Encoding): Encode => Score;
    /// Answers [`AskRows`] for a joint model, which has no rows and reads the tokens.
    Tokens(window: WindowId): Encode => Score [with_tokens];
    /// A triple that was scored from one window, for its own part.
    Unfiltered(scored: ScoredTriple): Encode => Score;
    /// A pair that is read, for its own part. `Score` passes it on as [`WasRead`], so that the many
    /// steps of the rules need not fetch the large output of `Assign`.
    Assigned(pair: ReadPair): Assign => Score;
    /// An asked pair, with or without a path, for its own part.
    Asked(head: EntityId, tail: EntityId): Assign => Conclude;

    /// A triple that the model scored.
    Scored(scored: ScoredTriple): Score, Supply, Trace => FindHeads, Extend, Supply, Trace, Conclude;
    /// A known triple, in ids and as the graph has it.
    Known(triple: Triple, quad: Quad): Score, Supply, Trace => FindHeads, Extend, Supply, Trace, Conclude;
    /// A pair that was read, for its owner or in answer to [`AskRead`].
    WasRead(pair: ReadPair): Score, Supply => Extend, Supply, Trace, Conclude;
    /// An entity from which a chain may reach a scored triple.
    Head(entity: EntityId): Score, FindHeads, ShareHeads => FindHeads, ShareHeads, Extend, Trace, Conclude;
    /// Asks for the premises by which a chain can continue from an entity.
    AskPremises(entity: EntityId, asker: usize): Extend => Supply [once];
    /// Asks the owner of a pair whether it was read.
    AskRead(head: EntityId, tail: EntityId, asker: usize): Extend => Supply [once];
    /// Says that an entity has too many premises of an atom for a chain to continue by them.
    OverFanOut(entity: EntityId, atom: Atom): Supply => Extend, Trace, Conclude;
    /// A step of one of a split head's best chains, for the owner of the chain's two ends.
    ChainStep(head: EntityId, from: EntityId, to: EntityId, atom: Atom): Trace => Conclude;

    /// A part's facts and the scored triples that they point to, for itself.
    Facts(facts: Vec<Fact>, scored: Vec<ScoredTriple>): Conclude => Describe;
    /// A known triple that a part's facts use or may conflict with, for itself.
    Relevant(triple: Triple, quad: Quad): Conclude => Describe;
    /// A part's best value for a functional property, for the owner of the entity that has it.
    LocalBest(competitor: CompetingValue, asker: usize): Conclude => Quote;
    /// Answers [`LocalBest`] with the best value of all parts.
    Best(competitor: CompetingValue): Quote => Describe;
    /// The provenance node of a text as the job saw it, with its lines of N-Quads, for its own part.
    OwnVersion(text: DocumentId, node: Term, lines: Vec<String>): Link => Quote;
    /// Asks the owner of a text to quote it.
    AskQuote(text: DocumentId, span: ByteSpan, asker: usize): Conclude => Quote;
    /// Answers [`AskQuote`], with offsets in code points.
    Quoted(text: DocumentId, span: ByteSpan, start: u64, end: u64, words: String, page: Option<u64>): Quote => Describe;
    /// The [`OwnVersion`] of a quoted text.
    Version(text: DocumentId, node: Term, lines: Vec<String>): Quote => Describe;
    /// A triple in N-Triples and what one support says of it, for the part that it hashes to.
    Claimed(triple: String, kind: SupportKind): Schema, Describe => Output;
    /// A quad of provenance in N-Quads, for the part that it hashes to.
    Line(line: String): Schema, Describe => Output;
}
