//! Works out which steps depend on which, from the routes of the messages.

use crate::messages::{Kind, ROUTES, Route, SEQUENCE};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A position in the sequence of a job's steps. The frames of the last step are N-Quads.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Step(usize);

impl Step {
    pub const INPUT: Self = Self(0);

    /// The steps that follow [`Self::INPUT`], in order.
    pub fn after_input() -> impl Iterator<Item = Self> {
        (1..SEQUENCE.len()).map(Self)
    }

    /// The earlier steps whose frames this one needs.
    pub fn reads(self) -> impl Iterator<Item = Self> {
        let earlier = (0..self.0).map(Self);
        earlier.filter(move |sender| ROUTES.iter().any(|route| sender.reaches(self, route)))
    }

    pub(crate) fn kind(self) -> Kind {
        SEQUENCE[self.0]
    }

    /// How many earlier steps are of the same kind.
    pub(crate) fn round(self) -> usize {
        let earlier = SEQUENCE[..self.0].iter();
        earlier.filter(|&&kind| kind == self.kind()).count()
    }

    /// Whether a message that this step sends by `route` is delivered to `receiver`.
    pub(crate) fn reaches(self, receiver: Self, route: &Route) -> bool {
        let receives = |step: &usize| route.receivers.contains(&SEQUENCE[*step]);
        let receivers = (self.0 + 1..SEQUENCE.len()).filter(receives);
        let mut receivers = receivers.take(if route.once { 1 } else { usize::MAX });
        route.senders.contains(&self.kind()) && receivers.any(|step| step == receiver.0)
    }
}

/// A name such as `Fetch-2`.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}-{}", self.kind(), self.round() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::{AskEntity, Message, Postings};

    fn receivers<M: Message>(sender: &str) -> Vec<String> {
        let sender = Step::after_input().find(|step| step.to_string() == sender);
        let reached = |&step: &Step| sender.unwrap().reaches(step, &ROUTES[M::TOPIC]);
        Vec::from_iter(
            Step::after_input()
                .filter(reached)
                .map(|step| step.to_string()),
        )
    }

    #[test]
    fn a_request_reaches_only_the_next_receiver_and_an_answer_all_later_ones() {
        assert_eq!(receivers::<AskEntity>("Link-1"), ["LookUp-1"]);
        assert_eq!(receivers::<AskEntity>("Widen-1"), ["LookUp-2"]);
        let later = ["Plan-1", "PlanPremises-1", "Score-1"];
        assert_eq!(receivers::<Postings>("LookUp-2"), later);
    }
}
