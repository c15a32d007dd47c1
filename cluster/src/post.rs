//! How tasks talk. A *letter* is a value of any type that can be serialised and renumbered. Letters of
//! one type for one part travel in a *parcel*, with a table of what their ids stand for.

use super::numbering::Tabling;
use super::scope::{Detail, Scope, Table};
use super::{Tally, Task};
use anyhow::Error;
use anyhow::Result;
use relweave_engine::renumber::{Listed, Renumber};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::type_name;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};

/// A parcel leaves when its letters have this many bytes.
const FULL: usize = 8 << 20;

/// What the cluster moves: the address and the length as little-endian `u32`s, and then the bytes.
pub struct Frame {
    pub address: u32,
    pub bytes: Vec<u8>,
}

impl Frame {
    /// The address of a [`Tally`]. All others are parts.
    pub const DRIVER: u32 = u32::MAX;

    fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut header = [[0; 4]; 2];
        input.read_exact(header.as_flattened_mut())?;
        let [address, length] = header.map(u32::from_le_bytes);
        let mut bytes = vec![0; length as usize];
        input.read_exact(&mut bytes)?;
        Ok(Some(Self { address, bytes }))
    }

    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let length = u32::try_from(self.bytes.len()).map_err(io::Error::other)?;
        output.write_all([self.address, length].map(u32::to_le_bytes).as_flattened())?;
        output.write_all(&self.bytes)
    }
}

pub fn frames(input: impl Read) -> impl Iterator<Item = Result<Frame>> {
    let mut input = BufReader::new(input);
    std::iter::from_fn(move || Frame::read(&mut input).map_err(broken).transpose())
}

fn broken(error: impl std::fmt::Display) -> Error {
    anyhow::anyhow!("cannot exchange data with the cluster: {error}")
}

pub fn garbled(error: postcard::Error) -> Error {
    broken(error)
}

pub trait Letter: Serialize + DeserializeOwned + Renumber {}

impl<T: Serialize + DeserializeOwned + Renumber> Letter for T {}

/// A tuple of the types of letter that a task reads together.
pub trait Letters {
    type Read;

    fn topics() -> Vec<&'static str>;
    fn read(parcels: &[Opened]) -> Result<Self::Read>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Letter, $($rest: Letter),*> Letters for ($first, $($rest),*) {
            type Read = (Vec<$first>, $(Vec<$rest>),*);

            fn topics() -> Vec<&'static str> {
                vec![type_name::<$first>(), $(type_name::<$rest>()),*]
            }

            fn read(parcels: &[Opened]) -> Result<Self::Read> {
                Ok((read::<$first>(parcels)?, $(read::<$rest>(parcels)?),*))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G);

pub struct Opened<'a> {
    topic: &'a str,
    ids: Listed,
    letters: &'a [u8],
}

fn read<L: Letter>(parcels: &[Opened]) -> Result<Vec<L>> {
    let mut letters = Vec::new();
    for parcel in parcels
        .iter()
        .filter(|parcel| parcel.topic == type_name::<L>())
    {
        let mut rest = parcel.letters;
        while !rest.is_empty() {
            let mut letter: L;
            (letter, rest) = postcard::take_from_bytes(rest).map_err(garbled)?;
            letter.renumber(&mut &parcel.ids);
            letters.push(letter);
        }
    }
    Ok(letters)
}

/// What a task has received, and its way out.
pub struct Post<'a> {
    task: Task<'a>,
    parcels: Vec<Vec<u8>>,
    output: &'a mut dyn Write,
}

impl<'a> Post<'a> {
    pub fn new(task: Task<'a>, parcels: Vec<Vec<u8>>, output: &'a mut dyn Write) -> Self {
        Self {
            task,
            parcels,
            output,
        }
    }

    pub fn receive(task: Task<'a>, input: impl Read, output: &'a mut dyn Write) -> Result<Self> {
        let parcels = frames(input).map(|frame| Ok(frame?.bytes));
        let mut parcels = parcels.collect::<Result<Vec<_>>>()?;
        // A task that runs again gets them in another order, and must do the same.
        parcels.sort_unstable();
        Ok(Self::new(task, parcels, output))
    }

    /// The letters of some types, and the one scope that all their ids are in.
    pub fn open<T: Letters>(&self) -> Result<(Scope, T::Read)> {
        let topics = T::topics();
        let (mut tables, mut contents) = (Vec::new(), Vec::new());
        for parcel in &self.parcels {
            let (topic, rest) = postcard::take_from_bytes::<&str>(parcel).map_err(garbled)?;
            if topics.contains(&topic) {
                let (table, letters) = postcard::take_from_bytes::<Table>(rest).map_err(garbled)?;
                tables.push(table);
                contents.push((topic, letters));
            }
        }
        let (scope, ids) = Scope::uniting(&self.task, tables);
        let opened = contents.into_iter().zip(ids);
        let opened = opened.map(|((topic, letters), ids)| Opened {
            topic,
            ids,
            letters,
        });
        Ok((scope, T::read(&opened.collect::<Vec<_>>())?))
    }

    /// Letters that hold no ids.
    pub fn plain<L: Letter>(&self) -> Result<Vec<L>> {
        Ok(self.open::<(L,)>()?.1.0)
    }

    /// Sends what `write` puts in an outbox.
    pub fn send(
        &mut self,
        scope: &Scope,
        write: impl FnOnce(&mut Outbox) -> Result<()>,
    ) -> Result<()> {
        let mut outbox = Outbox {
            scope,
            drafts: BTreeMap::new(),
            output: self.output,
        };
        write(&mut outbox)?;
        std::mem::take(&mut outbox.drafts)
            .into_iter()
            .try_for_each(|(key, draft)| outbox.dispatch(key, draft))
    }

    /// Sends letters that hold no ids.
    pub fn send_plain(&mut self, write: impl FnOnce(&mut Outbox) -> Result<()>) -> Result<()> {
        self.send(&Scope::of_entities(&self.task, Vec::new()), write)
    }

    pub fn report(&mut self, tally: Tally) -> Result<()> {
        self.emit(Frame::DRIVER, postcard::to_stdvec(&tally).map_err(garbled)?)
    }

    pub fn emit(&mut self, address: u32, bytes: Vec<u8>) -> Result<()> {
        Frame { address, bytes }.write(self.output).map_err(broken)
    }
}

#[derive(Default)]
struct Draft {
    tabling: Tabling,
    letters: Vec<u8>,
}

type DraftKey = (usize, Detail, &'static str);

pub struct Outbox<'a> {
    scope: &'a Scope,
    drafts: BTreeMap<DraftKey, Draft>,
    output: &'a mut dyn Write,
}

impl Outbox<'_> {
    pub fn send(&mut self, part: usize, letter: impl Letter) -> Result<()> {
        self.send_in(Detail::Outline, part, letter)
    }

    pub fn send_to_all(&mut self, letter: impl Letter + Clone) -> Result<()> {
        (0..self.scope.parts).try_for_each(|part| self.send(part, letter.clone()))
    }

    /// With this much of the windows that the letter names.
    pub fn send_in<L: Letter>(&mut self, detail: Detail, part: usize, mut letter: L) -> Result<()> {
        let key = (part, detail, type_name::<L>());
        let draft = self.drafts.entry(key).or_default();
        letter.renumber(&mut draft.tabling);
        postcard::to_io(&letter, &mut draft.letters).map_err(garbled)?;
        if draft.letters.len() >= FULL {
            let full = std::mem::take(draft);
            self.dispatch(key, full)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, (part, detail, topic): DraftKey, draft: Draft) -> Result<()> {
        let table = self.scope.table(draft.tabling, detail);
        let mut bytes = postcard::to_stdvec(&(topic, table)).map_err(garbled)?;
        bytes.extend(draft.letters);
        let frame = Frame {
            address: part as u32,
            bytes,
        };
        frame.write(self.output).map_err(broken)
    }
}
