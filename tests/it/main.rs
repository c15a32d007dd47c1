//! End to end, through the binary and the plugin's public API. One program, so it is linked once.
#![cfg(test)]

mod bad_input;
mod caches;
mod candidates;
mod clients;
mod cluster;
mod commands;
mod completions;
mod crashes;
mod described;
mod files;
mod formats;
mod full_disk;
mod inputs;
mod jobs;
mod library;
mod logging;
mod manual;
mod models;
mod outputs;
mod program;
mod quotes;
mod reading;
mod relations;
mod server;
mod service;
mod setup;
mod sparql;
mod terms;
mod upkeep;
mod variant;
