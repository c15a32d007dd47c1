//! The command line's flags that say what a job is. All but `--job` are made from [`Job::OPTIONS`].

use crate::errors::named;
use crate::files::{iri, read_text};
use crate::store_options::EngineOptions;
use anyhow::{Result, anyhow, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use oxigraph::model::{Literal, NamedNode, Term};
use relweave_plugin::{Argument, Job, JobOption};
use std::path::PathBuf;

const NAME: &str = "job";

pub struct JobOptions {
    /// The job without its queries and its model.
    job: Job,
    /// The options that take a query, each with the file that has it.
    query_files: Vec<(&'static JobOption, PathBuf)>,
}

/// None for `--model`, which [`EngineOptions`] has, because on the command line it takes a folder.
fn flag(option: &'static JobOption) -> Option<Arg> {
    let iri = |text: &str| iri(text).map(Term::from);
    let literal = move |text: &str| {
        let value = Term::from(Literal::from(text));
        let checked = option.set(&mut Job::default(), vec![value.clone()]);
        checked.map(|()| value)
    };
    let help = option.help.trim().trim_end_matches('.');
    let flag = Arg::new(option.flag).long(option.flag).help(help);
    Some(match option.argument {
        Argument::Model => return None,
        Argument::None => flag.action(ArgAction::SetTrue),
        Argument::Query => flag
            .value_name("FILE.rq")
            .value_parser(value_parser!(PathBuf)),
        Argument::Iri => flag.value_name("IRI").value_parser(iri),
        Argument::Iris => flag
            .value_name("IRI")
            .value_parser(iri)
            .action(ArgAction::Append)
            .help(format!("{help}. May be repeated")),
        Argument::Number => flag.value_name("X").value_parser(literal),
        Argument::Name => flag.value_name("NAME").value_parser(literal),
    })
}

impl clap::Args for JobOptions {
    fn augment_args(command: Command) -> Command {
        let help = "Name the job. Unnamed runs that read and write alike are one job, if their models have its relations";
        let name = Arg::new(NAME).long(NAME).value_name("IRI").help(help);
        command
            .arg(name.value_parser(iri))
            .args(Job::OPTIONS.iter().filter_map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for JobOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut job = Job {
            name: matches.get_one::<NamedNode>(NAME).cloned(),
            ..Job::default()
        };
        let mut query_files = Vec::new();
        for option in Job::OPTIONS {
            let values = match option.argument {
                Argument::Model => continue,
                Argument::Query => {
                    let path = matches.get_one::<PathBuf>(option.flag);
                    query_files.extend(path.map(|path| (option, path.clone())));
                    continue;
                }
                Argument::None => vec![Literal::from(matches.get_flag(option.flag)).into()],
                _ => {
                    let values = matches.get_many::<Term>(option.flag);
                    values.into_iter().flatten().cloned().collect()
                }
            };
            option.set(&mut job, values).map_err(|problem| {
                let message = format!("--{} {problem}", option.flag);
                clap::Error::raw(clap::error::ErrorKind::InvalidValue, message)
            })?;
        }
        Ok(Self { job, query_files })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl JobOptions {
    /// The files that hold the job's queries, each with the name of its flag.
    pub fn query_files(&mut self) -> impl Iterator<Item = (&'static str, &mut PathBuf)> {
        let files = self.query_files.iter_mut();
        files.map(|(option, path)| (option.flag, path))
    }

    /// Reads the job's queries, and checks them and its other options.
    pub fn job(&self, engine: &EngineOptions) -> Result<Job> {
        let mut models = engine.model_names();
        ensure!(models.len() <= 1, "enrich takes one --model");
        let mut job = Job {
            model: models.pop(),
            ..self.job.clone()
        };
        for (option, path) in &self.query_files {
            let query = read_text(Some(path), usize::MAX)?;
            relweave_plugin::check_query(&query).map_err(named(&path.display().to_string()))?;
            option
                .set(&mut job, vec![Literal::from(query).into()])
                .map_err(|problem| anyhow!("--{} {problem}", option.flag))?;
        }
        job.check()?;
        Ok(job)
    }
}
