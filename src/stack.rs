//! Threads with a deep stack, which parsing and evaluating nested SPARQL need.

use anyhow::{Result, anyhow};
use relweave_plugin::limits::SPARQL_STACK_BYTES;

/// Runs `work` on a thread whose stack is deep enough for any SPARQL within the limits.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(SPARQL_STACK_BYTES)
            .spawn_scoped(scope, work)?;
        thread
            .join()
            .map_err(|_| anyhow!("relweave has a bug, which is described above"))
    })
}
