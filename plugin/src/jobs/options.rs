//! Reads a job's options from its record in `rw:jobs`, where users write them.

use super::record::{Record, STATE};
use crate::error::{Error, Result};
use crate::job::{Job, OptionValue};
use crate::terms::rw;
use oxigraph::model::{NamedNode, NamedNodeRef, Term};
use oxigraph::store::Transaction;

impl Record {
    /// The job that the record describes. Fails if an option is unknown or has a wrong value.
    pub(super) fn job(&self, snapshot: &Transaction) -> Result<Job> {
        self.refuse_unknown_options(snapshot)?;
        let invalid =
            |property: NamedNodeRef, problem| Error::Invalid(format!("{property} {problem}"));
        bool::from_terms(self.values(snapshot, rw::FOLLOW)?)
            .map_err(|problem| invalid(rw::FOLLOW, problem))?;
        let mut job = Job {
            name: self.name(),
            ..Job::default()
        };
        for option in Job::OPTIONS {
            option
                .set(&mut job, self.values(snapshot, option.property)?)
                .map_err(|problem| invalid(option.property, problem))?;
        }
        Ok(job)
    }

    /// The values of each of [`Job::OPTIONS`], valid or not.
    pub(super) fn option_values(&self, snapshot: &Transaction) -> Result<Vec<Vec<Term>>> {
        let options = Job::OPTIONS.iter();
        options
            .map(|option| self.values(snapshot, option.property))
            .collect()
    }

    /// None for a record that is a blank node, which stands for an unnamed job.
    pub(super) fn name(&self) -> Option<NamedNode> {
        NamedNode::try_from(Term::from(self.0.clone())).ok()
    }

    /// A misspelt option would otherwise be ignored in silence.
    fn refuse_unknown_options(&self, snapshot: &Transaction) -> Result<()> {
        let mut known = [&STATE.concat()[..], &[rw::FOLLOW, rw::REQUEST]].concat();
        known.extend(Job::OPTIONS.iter().map(|option| option.property));
        let is_unknown = |property: &NamedNode| {
            property.as_str().starts_with(rw::NAMESPACE.as_str())
                && !known.contains(&property.as_ref())
        };
        match self.properties(snapshot)?.into_iter().find(is_unknown) {
            Some(unknown) => Err(Error::Invalid(format!(
                "{unknown} is not an option of a job"
            ))),
            None => Ok(()),
        }
    }
}
