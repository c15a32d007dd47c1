//! A client of `relweave serve`.

use anyhow::{Context, Result, bail, ensure};
use oxhttp::Client;
use oxhttp::model::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use oxhttp::model::{Body, Method, Request};
use oxigraph::io::RdfParser;
use oxigraph::model::{NamedNode, Term, Triple};
use oxigraph::sparql::results::{
    QueryResultsFormat, QueryResultsParser, ReaderQueryResultsParserOutput,
};
use oxigraph::sparql::{
    QueryEvaluationError, QueryResults, QuerySolution, QuerySolutionIter, QueryTripleIter,
};
use relweave_plugin::terms::rw;
use std::time::Duration;
use url::Url;

pub const TOKEN_VARIABLE: &str = "RELWEAVE_TOKEN";

pub struct Endpoint(Url);

/// A job's record, as far as the command line reports it.
#[derive(PartialEq)]
pub struct JobState {
    pub job: Term,
    pub status: Term,
    runs: Option<Term>,
    /// Its error or its summary.
    pub report: String,
}

impl JobState {
    pub fn is_waiting(&self) -> bool {
        self.status == rw::QUEUED.into() || self.status == rw::RUNNING.into()
    }
}

impl Endpoint {
    /// Takes the server's address, with or without one of its paths.
    pub fn new(address: &str) -> Result<Self> {
        let address = if address.contains("://") {
            address.into()
        } else {
            format!("http://{address}")
        };
        let address = ["/query", "/update", "/sparql", "/"]
            .iter()
            .fold(&*address, |address, path| {
                address.strip_suffix(path).unwrap_or(address)
            });
        let url = Url::parse(&format!("{address}/"))
            .with_context(|| format!("{address} is not a URL"))?;
        ensure!(
            url.scheme() == "http",
            "--endpoint takes an http address; reach a distant server through a tunnel"
        );
        Ok(Self(url))
    }

    /// The body of a successful answer, and its media type.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        content: Option<(&str, &str)>,
    ) -> Result<(Body, String)> {
        let mut request = Request::builder()
            .method(method)
            .uri(self.0.join(path)?.as_str());
        request = request.header(
            ACCEPT,
            "application/sparql-results+json, application/n-triples",
        );
        if let Ok(token) = std::env::var(TOKEN_VARIABLE) {
            request = request.header(AUTHORIZATION, format!("Bearer {}", token.trim()));
        }
        let request = match content {
            Some((media_type, text)) => request
                .header(CONTENT_TYPE, media_type)
                .body(Body::from(text.to_owned())),
            None => request.body(Body::empty()),
        };
        let response = Client::new().request(request?).map_err(|error| {
            anyhow::anyhow!(
                "cannot reach {}: {error}. Is `relweave serve` running there?",
                self.0
            )
        })?;
        let media_type = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_owned();
        match response.status() {
            status if status.is_success() => Ok((response.into_body(), media_type)),
            status => bail!(
                "the server answered {status}: {}",
                response.into_body().to_string()?.trim()
            ),
        }
    }

    pub fn query(&self, query: &str) -> Result<QueryResults<'static>> {
        let (body, media_type) = self.send(
            Method::POST,
            "query",
            Some(("application/sparql-query", query)),
        )?;
        let failed =
            |error: Box<dyn std::error::Error + Send + Sync>| QueryEvaluationError::Service(error);
        let Some(format) = QueryResultsFormat::from_media_type(&media_type) else {
            let triples =
                RdfParser::from_format(crate::files::rdf_format(&media_type)?).for_reader(body);
            return Ok(QueryTripleIter::new(
                triples
                    .map(move |quad| quad.map(Triple::from).map_err(|error| failed(error.into()))),
            )
            .into());
        };
        Ok(
            match QueryResultsParser::from_format(format).for_reader(body)? {
                ReaderQueryResultsParserOutput::Boolean(answer) => QueryResults::Boolean(answer),
                ReaderQueryResultsParserOutput::Solutions(rows) => QuerySolutionIter::new(
                    rows.variables().into(),
                    rows.map(move |row| row.map_err(|error| failed(error.into()))),
                )
                .into(),
            },
        )
    }

    pub fn update(&self, update: &str) -> Result<()> {
        self.send(
            Method::POST,
            "update",
            Some(("application/sparql-update", update)),
        )
        .map(drop)
    }

    pub fn jobs(&self) -> Result<Vec<JobState>> {
        let state = |row: &QuerySolution| {
            let report = match row.get("error").or(row.get("summary")) {
                Some(Term::Literal(text)) => text.value().into(),
                _ => String::new(),
            };
            Some(JobState {
                runs: row.get("runs").cloned(),
                job: row.get("job")?.clone(),
                status: row.get("status")?.clone(),
                report,
            })
        };
        Ok(
            crate::results::rows(self.query(include_str!("../queries/jobs.rq"))?)?
                .iter()
                .filter_map(state)
                .collect(),
        )
    }

    /// Returns a job's state when it has ended, or nothing if it was deleted.
    pub fn wait_for(&self, job: &Term) -> Result<Option<JobState>> {
        loop {
            match self.jobs()?.into_iter().find(|state| state.job == *job) {
                Some(state) if state.is_waiting() => std::thread::sleep(Duration::from_millis(50)),
                state => return Ok(state),
            }
        }
    }

    /// Replaces a job's options, and asks for a run.
    pub fn start(&self, name: &NamedNode, job: &relweave_plugin::Job) -> Result<()> {
        let options: String = job
            .properties()
            .iter()
            .map(|(property, value)| format!("{property} {value} ; "))
            .collect();
        let replaced: String = relweave_plugin::Job::OPTIONS
            .iter()
            .map(|property| {
                format!("DELETE WHERE {{ GRAPH rw:jobs {{ {name} {property} ?old }} }} ; ")
            })
            .collect();
        self.update(&format!(
            "{replaced} INSERT DATA {{ GRAPH rw:jobs {{ {name} {options} rw:request rw:Run }} }}"
        ))
    }
}
