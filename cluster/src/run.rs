//! The entry points of a task.

use crate::exchange::Exchange;
use crate::messages::Kind;
use crate::step::Step;
use crate::task::Task;
use crate::{documents, examples, needs, output, plan, postings, premises};
use crate::{reason, rules, schema, selection, write};
use anyhow::{Result, bail};
use oxigraph::model::Quad;
use std::io::{self, Read, Write};

impl Task<'_> {
    /// Refuses a job that makes no sense, or that cannot be divided.
    pub fn check(&self) -> Result<()> {
        self.job.check()?;
        selection::check(self)
    }

    /// Runs [`Step::INPUT`] on some quads of the input.
    pub fn scatter(&self, quads: Vec<Quad>, output: &mut dyn Write) -> Result<()> {
        let exchange = Exchange::open(self, Step::INPUT, io::empty(), output)?;
        needs::scatter(self, &exchange, quads)?;
        exchange.close()
    }

    /// Runs a later step. `input` has the frames for this part from [`Step::reads`], in any order.
    pub fn run(&self, step: Step, input: impl Read, output: &mut dyn Write) -> Result<()> {
        let run: fn(&Task, &mut Exchange) -> Result<()> = match step.kind() {
            Kind::Input => bail!("the first step reads quads, not frames"),
            Kind::FetchSchema | Kind::Fetch => needs::fetch,
            Kind::Schema => schema::share,
            Kind::Survey => postings::survey,
            Kind::Select => documents::select,
            Kind::Link => documents::link,
            Kind::LookUp => postings::look_up,
            Kind::Widen => plan::widen,
            Kind::Plan => plan::plan,
            Kind::PlanPremises => plan::plan_premises,
            Kind::FindExamples => examples::find,
            Kind::ChooseExamples => examples::select,
            Kind::ReadExamples => examples::read,
            Kind::Assign => reason::assign,
            Kind::Encode => reason::encode,
            Kind::Score => reason::score,
            Kind::FindHeads => premises::find_heads,
            Kind::ShareHeads => premises::share_heads,
            Kind::Extend => rules::extend,
            Kind::Supply => premises::supply,
            Kind::Trace => rules::trace,
            Kind::Conclude => rules::conclude,
            Kind::Quote => write::quote,
            Kind::Describe => write::describe,
            Kind::Output => output::write_lines,
        };
        let mut exchange = Exchange::open(self, step, input, output)?;
        run(self, &mut exchange)?;
        exchange.close()
    }
}
