//! Embeds relweave: enriches a store in memory, then explains one fact.
//!
//! Run `relweave setup` once, then `cargo run --release --example embed`.

use oxigraph::io::RdfFormat;
use oxigraph::store::Store;
use relweave_plugin::{Job, Relweave};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = Store::new()?;
    store.load_from_slice(RdfFormat::Turtle, include_str!("corpus.ttl"))?;

    let relweave = Relweave::attach(store);
    let summary = relweave.enrich(&Job::default(), &())?;
    println!("{summary}\n");

    let fact = summary.added.first().ok_or("no fact was found")?;
    print!(
        "{}",
        relweave.explain(fact)?.ok_or("the fact has no support")?
    );
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
