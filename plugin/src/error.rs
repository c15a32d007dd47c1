use oxigraph::sparql::{QueryEvaluationError, UpdateEvaluationError};
use oxigraph::store::StorageError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] relweave_engine::Error),
    #[error("the store failed: {0}")]
    Storage(#[from] StorageError),
    /// A change was committed, but could not be put on the disk. Every other error of a change
    /// means that it was not made.
    #[error(
        "the outcome is unknown: the change was made, but could not be secured on the disk ({0}). Put that right, and check the store before you repeat it"
    )]
    OutcomeUnknown(StorageError),
    /// Malformed SPARQL, with the line and column where there is one.
    #[error("{0}")]
    Syntax(String),
    #[error(transparent)]
    Query(#[from] QueryEvaluationError),
    #[error(transparent)]
    Update(#[from] UpdateEvaluationError),
    /// A job, a selection, a verdict or a use of `rw:extract` that makes no sense.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "rw:extract needs rw:head or rw:tail bound, by a constant or by the patterns that it is joined with"
    )]
    Unbound,
    #[error("relweave has a bug, which its standard error describes")]
    Panicked,
    /// Input past one of the limits in [`crate::limits`].
    #[error("{0}")]
    TooLarge(String),
    #[error("{0} jobs are waiting already; try again when some have ended")]
    QueueFull(usize),
    /// See [`crate::format`].
    #[error(
        "rw:provenance has store format {found}, and this relweave reads up to format {known}. Upgrade relweave; dump, backup and plain queries work without that"
    )]
    Newer { found: String, known: u32 },
}

impl Error {
    pub fn is_cancelled(&self) -> bool {
        matches!(
            self,
            Self::Engine(relweave_engine::Error::Cancelled)
                | Self::Query(QueryEvaluationError::Cancelled)
        )
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
