//! The limits on input. Exceeding one gives [`crate::Error::TooLarge`] or [`crate::Error::QueueFull`].

/// The bytes of one document's text. A job skips a longer one, and says so.
pub const DOCUMENT_BYTES: usize = 16 << 20;
/// The pairs that one query or update may put to `rw:extract`.
pub const INLINE_PAIRS: usize = 100_000;
/// The bytes of a text that is given to `rw:extract`.
pub const INLINE_TEXT_BYTES: usize = 64 << 10;
/// How long a write may spend on evaluating jobs' selections again, to see which of their computed
/// texts it has removed. Other writers wait meanwhile.
pub const RECOMPUTE_TIME: std::time::Duration = std::time::Duration::from_secs(60);
/// The properties marked `rw:Relation` that one job, or one use of `rw:extract`, reads.
pub const DESCRIBED_RELATIONS: usize = 1000;
/// The jobs that may wait at once.
pub const QUEUED_JOBS: usize = 1000;
/// How deep the brackets of a query or update may nest.
pub const SPARQL_DEPTH: usize = 64;
/// The terms and operators of a query or of one operation of an update, outside
/// `VALUES` and `DATA` blocks.
pub const SPARQL_TOKENS: usize = 10_000;
/// The `OPTIONAL`s of a query. Planning them cannot be cancelled, and takes their number cubed.
pub const SPARQL_OPTIONALS: usize = 150;
/// A stack on which SPARQL within these limits is safe to parse and evaluate. Both recurse.
pub const SPARQL_STACK_BYTES: usize = 256 << 20;

/// How deep the brackets may nest whose content the parser reads twice, as it does after `!`, `REGEX`
/// and the like. Each level doubles its time.
pub const SPARQL_REREAD_DEPTH: usize = 12;
/// The bytes that Oxigraph may go over again, beyond three times the length of the text. Besides what
/// it reads twice, it copies what stands before `IN` for each member of the list.
pub const SPARQL_REPEATED_BYTES: usize = 1 << 20;

/// The operands of one join. Ordering them cannot be stopped, and takes their number to the fourth power.
pub const SPARQL_OPERANDS: usize = 100;
