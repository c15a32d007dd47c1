use crate::watchdog::{Bounds, Work};
use oxigraph::model::NamedNode;
use oxigraph::sparql::{CancellationToken, QueryDatasetSpecification};
use spargebra::algebra::QueryDataset;
use std::time::Duration;

/// How to read and run a query or an update.
#[derive(Clone, Default)]
pub struct SparqlOptions {
    pub base_iri: Option<NamedNode>,
    /// The default graph is the union of all graphs.
    pub union_default_graph: bool,
    /// If either list has a graph, the two replace a query's `FROM`. They are an update's `USING`,
    /// so an update that has `USING` or `WITH` itself is then refused.
    pub default_graphs: Vec<NamedNode>,
    pub named_graphs: Vec<NamedNode>,
    pub cancellation: CancellationToken,
    /// After this it ends as if it were cancelled.
    pub timeout: Option<Duration>,
    /// It fails if the process grows by more than this while it runs, or in any case by more than
    /// half of the memory that was free.
    pub most_bytes: Option<u64>,
}

impl SparqlOptions {
    pub(super) fn bounds(&self) -> Bounds {
        Bounds {
            timeout: self.timeout,
            most_bytes: self.most_bytes,
            ..Bounds::of(Work::Sparql, &self.cancellation)
        }
    }

    pub(super) fn names_graphs(&self) -> bool {
        !self.default_graphs.is_empty() || !self.named_graphs.is_empty()
    }

    /// The graphs that a request names, sorted and without repeats. None at all means the whole
    /// store. `own` is the dataset of its `FROM`, `USING` or `WITH`.
    pub(super) fn graphs(&self, own: Option<&QueryDataset>) -> Vec<NamedNode> {
        let mut graphs = match own {
            Some(QueryDataset { default, named }) if !self.names_graphs() => {
                [default, named.as_deref().unwrap_or_default()].concat()
            }
            _ => [&self.default_graphs[..], &self.named_graphs].concat(),
        };
        graphs.sort_unstable();
        graphs.dedup();
        graphs
    }

    pub(super) fn apply(&self, dataset: &mut QueryDatasetSpecification) {
        if self.names_graphs() {
            let default = self.default_graphs.iter().cloned().map(Into::into);
            let named = self.named_graphs.iter().cloned().map(Into::into);
            dataset.set_default_graph(default.collect());
            dataset.set_available_named_graphs(named.collect());
        } else if self.union_default_graph && dataset.is_default_dataset() {
            dataset.set_default_graph_as_union();
        }
    }
}
