//! The pieces of the read and write stages, for `relweave-cluster` to run on one part at a time.
//! They are not a stable interface. Each is documented where it is defined, and the glossary in
//! `ARCHITECTURE.md` explains footprints, questions, claims and unwritten properties.

pub use crate::algebra::footprint::Footprint;
pub use crate::described::examples::{Occurrence, choose, locations, window_hash};
pub use crate::described::{RelationEncoder, VectorCache, described_relations};
pub use crate::graph::aliases::Aliases;
pub use crate::graph::entities::{Entities, kind};
pub use crate::graph::language::is_english;
pub use crate::graph::needs::{Need, Objects, Role};
pub use crate::graph::output_graphs::{marked_graph, output_mark};
pub use crate::graph::view::View;
pub use crate::notices::counted;
pub use crate::read::known::known_triples;
pub use crate::read::questions::{asked_pairs, questions};
pub use crate::read::texts::{Text, TextLocation};
pub use crate::read::verdicts::{Verdicts, faults};
pub use crate::read::{GraphContext, Input, Selection, needs};
pub use crate::schema::unwritten::note_unwritten;
pub use crate::schema::{Constraints, Properties, note_public_statements};
pub use crate::write::claims::all_claims;
pub use crate::write::functional::{BestValues, CompetingValue};
pub use crate::write::node::Node;
pub use crate::write::ownership::check_graphs;
pub use crate::write::passages::{Quote, passage, quotes, versions};
pub use crate::write::placement::{SupportKind, graphs_for};
pub use crate::write::support::{SupportBuilder, acceptance};
