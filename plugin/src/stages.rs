//! The pieces of the read and write stages, for `relweave-cluster` to run on one partition at a time.
//! They are not a stable interface.

pub use crate::algebra::footprint::Footprint;
pub use crate::graph::aliases::Aliases;
pub use crate::graph::entities::{Entities, kind};
pub use crate::graph::names::NAMES;
pub use crate::graph::view::{View, as_iri};
pub use crate::notices::counted;
pub use crate::read::annotations::{NIF, SELECTING};
pub use crate::read::known::given;
pub use crate::read::labels::OF_SCHEMA_TERMS;
pub use crate::read::mentions::{ABOUT, MOST_NEIGHBOURS};
pub use crate::read::questions::{asked, questions};
pub use crate::read::texts::{BODIES, Home, Text, is_english, texts};
pub use crate::read::verdicts::{Verdicts, faults};
pub use crate::read::{GraphContext, Input, Selection};
pub use crate::schema::{Constraints, Properties, note_public_statements};
pub use crate::write::claims::{Claim, fitting};
pub use crate::write::functional::{Bid, Winners};
pub use crate::write::node::Node;
pub use crate::write::passages::{Quote, passage, quotes, versions};
pub use crate::write::standing::Standing;
pub use crate::write::support::{Describer, acceptance, statements_of};
