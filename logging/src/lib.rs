//! Writes the `tracing` spans and events of `relweave` and `relweave-train` to standard error.
//!
//! No log may hold a document's text, a query or a token. So spans and events record only counts,
//! fixed names and the IRIs of jobs, and every `#[instrument]` has `skip_all`.

use std::{env, fmt, io};
use tracing::subscriber::{SetGlobalDefaultError, set_global_default};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{EnvFilter, filter_fn};
use tracing_subscriber::fmt::format::{FmtSpan, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, registry};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

// Not a doc comment, which clap would take for the program's description.
#[derive(clap::Args)]
pub struct LogOptions {
    /// Log each job, stage and request with its time, on standard error. RUST_LOG gives finer control
    #[arg(short, long, global = true, display_order = 100)]
    verbose: bool,
}

impl LogOptions {
    /// Starts the log. Warnings are logged unless `RUST_LOG` says otherwise. `quiet_filter` says what
    /// else is logged when the user asks for nothing, in the syntax of `RUST_LOG`.
    pub fn init(&self, format: Format, quiet_filter: &str) -> Result<(), SetGlobalDefaultError> {
        let from_env = env::var(EnvFilter::DEFAULT_ENV).unwrap_or_default();
        let is_quiet = !self.verbose && from_env.is_empty() && format == Format::Text;
        // Of two directives for the same target, the later one counts.
        let directives = if is_quiet {
            format!("warn,{quiet_filter}")
        } else if self.verbose || from_env.is_empty() {
            format!("{from_env},info")
        } else {
            format!("warn,{from_env}")
        };
        let output = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_ansi(false)
            // Reporting a failed write would panic, as when standard error is on a full disk.
            .log_internal_errors(false)
            .with_span_events(FmtSpan::CLOSE);
        let output = match format {
            Format::Json => output.json().flatten_event(true).boxed(),
            Format::Text if is_quiet => output.event_format(MessageOnly).boxed(),
            Format::Text => output.boxed(),
        };
        // Other crates may log their input, as the tokenizer does, so they stay off whatever the filter.
        let own_crates = filter_fn(|metadata| metadata.target().starts_with("relweave"));
        let filter = EnvFilter::new(directives);
        set_global_default(registry().with(output).with(filter).with(own_crates))
    }
}

/// Formats an event like the programs' other messages: without a time, a target or spans.
struct MessageOnly;

impl<S, N> FormatEvent<S, N> for MessageOnly
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        writer.write_str(match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        })?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
