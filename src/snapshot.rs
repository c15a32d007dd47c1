//! A copy of a store in a new folder, for backups.

use anyhow::Result;
use oxigraph::store::Store;
use std::path::Path;

/// RocksDB's own backup has only the writes that it has flushed. Where it cannot flush, as on a full
/// disk or in a store that is open for reading only, it would silently leave out the latest ones.
/// In that case the quads are copied one by one.
pub fn write_snapshot(store: &Store, folder: &Path) -> Result<()> {
    if store.flush().is_ok() {
        return Ok(store.backup(folder)?);
    }
    let copy = Store::open(folder)?;
    let mut loader = copy.bulk_loader();
    loader.load_ok_quads::<_, anyhow::Error>(store)?;
    loader.commit()?;
    // An empty named graph has no quad, so it has not been copied yet.
    for graph in store.named_graphs() {
        copy.insert_named_graph(&graph?)?;
    }
    Ok(copy.flush()?)
}
