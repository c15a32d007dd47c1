//! The Prometheus metrics that `/metrics` reports.

use hyper::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use relweave_plugin::Ended;
use std::time::Duration;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    running: Gauge,
    jobs: Family<Labels, Counter>,
    waiting: Gauge,
    added: Counter,
    withdrawn: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("relweave");
        let all = &mut registry;
        let seconds = Family::<Labels, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 4.0, 9))
        });
        Self {
            requests: add(all, "requests", "Requests answered", Family::default()),
            seconds: add(all, "request_duration_seconds", "Time to answer", seconds),
            running: add(all, "requests_running", "On a thread", Gauge::default()),
            jobs: add(all, "job_runs", "Runs that ended", Family::default()),
            waiting: add(all, "jobs_waiting", "Queued or running", Gauge::default()),
            added: add(all, "facts_added", "By jobs", Counter::default()),
            withdrawn: add(all, "facts_withdrawn", "By jobs", Counter::default()),
            registry,
        }
    }

    pub fn count_request(&self, route: &str, status: StatusCode, time: Duration) {
        self.requests
            .get_or_create(&vec![
                ("route", route.into()),
                ("status", status.as_str().into()),
            ])
            .inc();
        self.seconds
            .get_or_create(&vec![("route", route.into())])
            .observe(time.as_secs_f64());
    }

    pub fn count_job(&self, ended: &relweave_plugin::Result<Ended>) {
        let outcome = match ended.as_ref().map(|ended| &ended.result) {
            Ok(Ok(summary)) => {
                self.added.inc_by(summary.added.len() as u64);
                self.withdrawn.inc_by(summary.withdrawn.len() as u64);
                "done"
            }
            Ok(Err(error)) if error.is_cancelled() => "cancelled",
            Ok(Err(_)) => "failed",
            Err(_) => "held_up",
        };
        self.jobs
            .get_or_create(&vec![("outcome", outcome.into())])
            .inc();
    }

    pub fn to_text(
        &self,
        running_requests: usize,
        waiting_jobs: usize,
    ) -> Result<String, std::fmt::Error> {
        self.running.set(running_requests as i64);
        self.waiting.set(waiting_jobs as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
