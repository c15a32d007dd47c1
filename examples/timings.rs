//! Times the library's features for `bench/run.py`: `timings STORE FACT [NAME SPARQL]...`

use oxigraph::sparql::QueryResults;
use oxigraph::store::Store;
use relweave_plugin::{Job, Relweave, Settings};
use std::time::Instant;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn timed(name: &str, work: impl FnOnce() -> Outcome) -> Outcome {
    let start = Instant::now();
    work()?;
    println!("{name}\t{:.3}", start.elapsed().as_secs_f32());
    Ok(())
}

fn main() -> Outcome {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [store, fact, requests @ ..] = &words[..] else {
        return Err("give a store, a fact, and names with their SPARQL".into());
    };
    let settings = Settings {
        sole_writer: true,
        ..Settings::default()
    };
    let relweave = Relweave::with_settings(Store::open(store)?, settings);
    timed("job", || {
        Ok(relweave.enrich(&Job::default(), &()).map(drop)?)
    })?;
    timed("explain", || {
        Ok(relweave.explain(&fact.parse()?).map(drop)?)
    })?;
    for [name, sparql] in requests.as_chunks().0 {
        timed(name, || {
            if sparql.starts_with("INSERT") {
                relweave.update(sparql)?;
            } else if let QueryResults::Solutions(mut rows) = relweave.query(sparql)? {
                rows.try_for_each(|row| row.map(drop))?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
