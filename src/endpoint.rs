//! A client of `relweave serve`.

use anyhow::{Context, Result, anyhow, ensure};
use oxhttp::Client;
use oxhttp::model::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use oxhttp::model::request::Builder;
use oxhttp::model::{Body, HeaderValue, Method, Request, Response, StatusCode};
use oxigraph::io::RdfParser;
use oxigraph::model::{NamedNode, Term, Triple};
use oxigraph::sparql::results::{
    QueryResultsFormat, QueryResultsParser, ReaderQueryResultsParserOutput,
};
use oxigraph::sparql::{
    QueryEvaluationError, QueryResults, QuerySolution, QuerySolutionIter, QueryTripleIter,
};
use relweave_plugin::terms::rw;
use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant, SystemTime};
use url::Url;

pub const TOKEN_VARIABLE: &str = "RELWEAVE_TOKEN";

const ACCEPTED_FORMATS: &str = "application/sparql-results+json, application/n-triples";

/// How long a request is tried again while the server says that it is busy.
const RETRY_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Endpoint(Url);

/// The parts of a job's record that the command line reports.
#[derive(PartialEq)]
pub struct JobState {
    pub job: Term,
    pub status: Term,
    runs: Option<Term>,
    /// Its error or its summary.
    pub report: String,
}

impl JobState {
    fn is_waiting(&self) -> bool {
        self.status == rw::QUEUED.into() || self.status == rw::RUNNING.into()
    }
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> QueryEvaluationError {
    QueryEvaluationError::Service(error.into())
}

/// The pause that a busy server, or a proxy in front of it, asks for. Such a response means that the
/// request was not carried out, so it is safe to send again.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let busy = [
        StatusCode::SERVICE_UNAVAILABLE,
        StatusCode::TOO_MANY_REQUESTS,
    ];
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let pause = match value.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let time = httpdate::parse_http_date(value).ok()?;
            time.duration_since(SystemTime::now()).unwrap_or_default()
        }
    };
    busy.contains(&response.status())
        .then_some(pause.max(Duration::from_secs(1)))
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

    /// The files of a snapshot of the store, as a zip archive.
    pub fn backup(&self) -> Result<impl Read> {
        let request = self.request(Method::GET, "backup")?.body(Vec::new())?;
        Ok(self.send(request)?.into_body())
    }

    pub fn query(&self, query: &str) -> Result<QueryResults<'static>> {
        let response = self.post("query", query)?;
        let media_type = response.headers().get(CONTENT_TYPE);
        let media_type = media_type.map_or(Ok(""), HeaderValue::to_str)?;
        let Some(format) = QueryResultsFormat::from_media_type(media_type) else {
            let parser = RdfParser::from_format(crate::files::rdf_format(media_type)?);
            let quads = parser.for_reader(response.into_body());
            let triples = quads.map(|quad| quad.map(Triple::from).map_err(unreadable));
            return Ok(QueryTripleIter::new(triples).into());
        };
        let table = QueryResultsParser::from_format(format).for_reader(response.into_body())?;
        Ok(match table {
            ReaderQueryResultsParserOutput::Boolean(answer) => QueryResults::Boolean(answer),
            ReaderQueryResultsParserOutput::Solutions(rows) => {
                let variables = rows.variables().into();
                QuerySolutionIter::new(variables, rows.map(|row| row.map_err(unreadable))).into()
            }
        })
    }

    pub fn update(&self, update: &str) -> Result<()> {
        self.post("update", update).map(drop)
    }

    /// Adds N-Quads to the store, in one commit.
    pub fn add(&self, quads: Vec<u8>) -> Result<()> {
        let request = self.request(Method::POST, "store")?;
        let request = request.header(CONTENT_TYPE, "application/n-quads");
        self.send(request.body(quads)?).map(drop)
    }

    /// `operation` is `query` or `update`, which is also the path to post to.
    fn post(&self, operation: &str, sparql: &str) -> Result<Response<Body>> {
        let request = self
            .request(Method::POST, operation)?
            .header(ACCEPT, ACCEPTED_FORMATS)
            .header(CONTENT_TYPE, format!("application/sparql-{operation}"));
        self.send(request.body(sparql.into())?)
    }

    fn request(&self, method: Method, path: &str) -> Result<Builder> {
        let request = Request::builder()
            .method(method)
            .uri(self.0.join(path)?.as_str());
        Ok(match std::env::var(TOKEN_VARIABLE) {
            Ok(token) => request.header(AUTHORIZATION, format!("Bearer {}", token.trim())),
            Err(_) => request,
        })
    }

    /// Sends the request again while the response has `Retry-After`. Any other failure is an error.
    fn send(&self, request: Request<Vec<u8>>) -> Result<Response<Body>> {
        let started = Instant::now();
        let mut has_waited = false;
        loop {
            let response = Client::new().request(request.clone()).map_err(|error| {
                let address = &self.0;
                let may_have_arrived = matches!(
                    error.kind(),
                    ErrorKind::ConnectionAborted
                        | ErrorKind::ConnectionReset
                        | ErrorKind::UnexpectedEof
                        | ErrorKind::InvalidData
                );
                if may_have_arrived && ["/update", "/store"].iter().any(|path| request.uri().path().ends_with(path)) {
                    anyhow!("the outcome is unknown: {address} gave no answer to the update ({error}). Check the store before you repeat it")
                } else {
                    anyhow!("cannot reach {address}: {error}. Is `relweave serve` running there?")
                }
            })?;
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            }
            let pause = retry_after(&response);
            let body = response.into_body().to_string()?;
            let message = anyhow!("the server answered {status}: {}", body.trim());
            match pause {
                Some(pause) if pause < RETRY_TIMEOUT.saturating_sub(started.elapsed()) => {
                    if !std::mem::replace(&mut has_waited, true) {
                        eprintln!("waiting, because {}", crate::errors::message(&message));
                    }
                    std::thread::sleep(pause);
                }
                _ => return Err(message),
            }
        }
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

    /// Waits for a job to end, and returns its state. Returns `None` if the job was deleted.
    pub fn wait_for(&self, job: &Term) -> Result<Option<JobState>> {
        loop {
            match self.jobs()?.into_iter().find(|state| state.job == *job) {
                Some(state) if state.is_waiting() => std::thread::sleep(Duration::from_millis(50)),
                state => return Ok(state),
            }
        }
    }

    /// The job's own name or, for an unnamed one, the name that the server finds for it.
    pub fn name_of(&self, job: &relweave_plugin::Job) -> Result<NamedNode> {
        if let Some(name) = &job.name {
            return Ok(name.clone());
        }
        let model = job.model.as_deref().map(oxigraph::model::Literal::from);
        let model = model.map_or_else(String::new, |model| format!("; rw:model {model}"));
        let rows = crate::results::rows(self.query(&format!(
            "SELECT ?job {{ SERVICE rw:extract {{ [] rw:unnamedJob {} ; rw:job ?job {model} }} }}",
            job.iri()
        ))?)?;
        match rows.first().and_then(|row| row.get("job")) {
            Some(Term::NamedNode(name)) => Ok(name.clone()),
            _ => Err(anyhow!("the server did not say which job this is")),
        }
    }

    /// Replaces a job's options, and asks for a run.
    pub fn start(&self, name: &NamedNode, job: &relweave_plugin::Job) -> Result<()> {
        let options: String = job
            .to_rdf()
            .iter()
            .map(|(property, value)| format!("{property} {value} ; "))
            .collect();
        let replaced: String = relweave_plugin::Job::OPTIONS
            .iter()
            .map(|relweave_plugin::JobOption { property, .. }| {
                format!("DELETE WHERE {{ GRAPH rw:jobs {{ {name} {property} ?old }} }} ; ")
            })
            .collect();
        self.update(&format!(
            "{replaced} INSERT DATA {{ GRAPH rw:jobs {{ {name} {options} rw:request rw:Run }} }}"
        ))
    }
}
