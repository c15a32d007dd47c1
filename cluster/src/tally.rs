//! What the tasks of a job have counted, for its summary.

use crate::wire::{BROKEN, frames};
use anyhow::{Context, Result};
use relweave_plugin::Notices;
use relweave_plugin::stages::counted;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub(crate) documents: usize,
    pub(crate) mentions: usize,
    pub(crate) pairs: usize,
    pub(crate) facts: usize,
    pub(crate) candidates: usize,
    pub(crate) notices: Notices,
    pub(crate) placements: BTreeSet<String>,
}

impl Tally {
    /// The sum of the frames that were addressed to the driver.
    pub fn read(input: impl Read) -> Result<Self> {
        let mut sum = Self::default();
        for frame in frames(input) {
            let tally: Self = postcard::from_bytes(&frame?.bytes).context(BROKEN)?;
            sum.documents += tally.documents;
            sum.mentions += tally.mentions;
            sum.pairs += tally.pairs;
            sum.facts += tally.facts;
            sum.candidates += tally.candidates;
            sum.notices.absorb(tally.notices);
            sum.placements.extend(tally.placements);
        }
        Ok(sum)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            formatter,
            "read {}, {} and {} on {}",
            counted(self.documents, "document"),
            counted(self.mentions, "mention"),
            counted(self.pairs, "pair"),
            Vec::from_iter(self.placements.iter().cloned()).join(" and "),
        )?;
        self.notices.fmt(formatter)?;
        if self.pairs == 0 && self.facts + self.candidates == 0 {
            writeln!(
                formatter,
                "nothing to work on: `relweave enrich --file` on a sample of the input says why"
            )?;
        }
        if self.candidates > 0 {
            let candidates = counted(self.candidates, "candidate");
            writeln!(formatter, "{candidates} to review")?;
        }
        write!(formatter, "{}", counted(self.facts, "fact"))
    }
}
