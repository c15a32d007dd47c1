//! How a task receives and sends messages. A frame has messages of one type for one part: first
//! the topic and the sending step, then the [`Table`] of its ids, and then the messages.

use crate::messages::{Message, ROUTES};
use crate::scope::{Address, Scope};
use crate::step::Step;
use crate::table::{Table, UsedIds};
use crate::tally::Tally;
use crate::task::Task;
use crate::wire::{BROKEN, Frame, frames};
use anyhow::{Context, Result, ensure};
use relweave_engine::renumber::IdLists;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{Read, Write};

/// A frame is written as soon as its messages have this many bytes.
const FRAME_BYTES: usize = 8 << 20;

/// The messages of a frame that is not written yet.
type Batch = (UsedIds, Vec<u8>);

pub struct Exchange<'a> {
    pub step: Step,
    /// What the ids in all received and sent messages stand for.
    pub scope: Scope,
    /// Sent to the driver when the task ends.
    pub tally: Tally,
    /// For each frame: its topic and messages, and the ids in `scope` of its table's contents.
    inbox: Vec<((usize, Vec<u8>), IdLists)>,
    /// By part and topic.
    outbox: RefCell<BTreeMap<(usize, usize), Batch>>,
    output: RefCell<&'a mut dyn Write>,
}

impl<'a> Exchange<'a> {
    pub fn open(task: &Task, step: Step, input: impl Read, out: &'a mut dyn Write) -> Result<Self> {
        let mut received = Vec::new();
        for frame in frames(input) {
            let bytes = frame?.bytes;
            let (topic, sender): (usize, Step) = postcard::from_bytes(&bytes).context(BROKEN)?;
            if sender.reaches(step, ROUTES.get(topic).context(BROKEN)?) {
                received.push(bytes);
            }
        }
        // A task that runs again gets its frames in another order, and must still do the same.
        received.sort_unstable();
        let (mut tables, mut contents) = (Vec::new(), Vec::new());
        for bytes in received {
            let ((topic, _, table), messages): ((usize, Step, Table), _) =
                postcard::take_from_bytes(&bytes).context(BROKEN)?;
            tables.push(table);
            contents.push((topic, messages.to_vec()));
        }
        let (scope, ids) = Table::merge(task, &tables);
        Ok(Self {
            step,
            scope,
            tally: Tally::default(),
            inbox: contents.into_iter().zip(ids).collect(),
            outbox: RefCell::default(),
            output: RefCell::new(out),
        })
    }

    pub fn receive<M: Message>(&self) -> Result<Vec<M>> {
        let mut messages = Vec::new();
        for ((topic, bytes), ids) in &self.inbox {
            let mut rest = &bytes[..];
            while *topic == M::TOPIC && !rest.is_empty() {
                let message;
                (message, rest) = M::decode(&mut &*ids, rest).context(BROKEN)?;
                messages.push(message);
            }
        }
        Ok(messages)
    }

    /// Receives the messages of one type, and converts each.
    pub fn receive_as<M: Message, T>(&self, convert: impl FnMut(M) -> T) -> Result<Vec<T>> {
        Ok(self.receive()?.into_iter().map(convert).collect())
    }

    pub fn send<M: Message>(&self, to: impl Into<Address>, message: M) -> Result<()> {
        let key = (self.scope.owner(to), M::TOPIC);
        let mut outbox = self.outbox.borrow_mut();
        let batch = outbox.entry(key).or_default();
        message.encode(&mut batch.0, &mut batch.1)?;
        if batch.1.len() >= FRAME_BYTES {
            self.write_batch(key, std::mem::take(batch))?;
        }
        Ok(())
    }

    /// Sends a message to a later step of this part.
    pub fn keep(&self, message: impl Message) -> Result<()> {
        self.send(self.scope.part, message)
    }

    pub fn broadcast(&self, message: impl Message + Clone) -> Result<()> {
        (0..self.scope.parts).try_for_each(|part| self.send(part, message.clone()))
    }

    /// For a step that numbers entities or windows itself. After this it must receive no ids.
    pub fn set_scope(&mut self, scope: Scope) -> Result<()> {
        self.flush()?;
        self.scope = scope;
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        let mut batches = self.outbox.take().into_iter();
        batches.try_for_each(|(key, batch)| self.write_batch(key, batch))
    }

    pub fn close(self) -> Result<()> {
        self.flush()?;
        self.write_frame(Frame::DRIVER, postcard::to_stdvec(&self.tally)?)
    }

    fn write_batch(&self, (part, topic): (usize, usize), (used, messages): Batch) -> Result<()> {
        let is_routed = Step::after_input().any(|later| self.step.reaches(later, &ROUTES[topic]));
        ensure!(is_routed, "{} sends what no step receives", self.step);
        let table = Table::new(&self.scope, used, ROUTES[topic].with_tokens);
        let header = postcard::to_stdvec(&(topic, self.step, table))?;
        self.write_frame(part as u32, [header, messages].concat())
    }

    pub fn write_frame(&self, address: u32, bytes: Vec<u8>) -> Result<()> {
        let frame = Frame { address, bytes };
        frame.write(*self.output.borrow_mut()).context(BROKEN)
    }
}
