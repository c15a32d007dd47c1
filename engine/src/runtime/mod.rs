//! Runs a model's graphs on ONNX Runtime.
//!
//! On a CPU, each worker borrows a session of its own and runs it on one thread. Cores are then filled by
//! windows, and a result does not depend on how many there are.

mod batches;
pub mod cuda;
mod library;

pub use library::{RUNTIME_VERSION, cached_library, file_name as library_name, locate};

use crate::error::Error;
use crate::model::{Model, files};
use crate::network::{Array, Input, Inputs};
use crate::reason::table::Tables;
pub(crate) use batches::Batching;
use ort::environment::Environment;
use ort::ep::{CUDA, ExecutionProvider};
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::{DynValue, Tensor};
use parking_lot::Mutex;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// CUDA where it works, and otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda,
}

/// Starts ONNX Runtime, or says why it cannot. Running a model does this by itself.
pub fn start() -> Result<(), Error> {
    library::environment().map(drop)
}

/// One graph, and its sessions that no worker is using.
pub struct Graph {
    environment: Environment,
    onnx: Arc<[u8]>,
    weights: Arc<[u8]>,
    cuda: bool,
    takes_batches: bool,
    gives_meanings: bool,
    idle: Mutex<Vec<Session>>,
    /// Each session on a GPU has memory of its own, so workers take turns at two.
    turns: [Mutex<()>; 2],
}

impl Graph {
    /// The graph in the model's `file`, on the CPU or on CUDA.
    pub fn new(model: &Model, file: &str, cuda: bool) -> Result<Self, Error> {
        let (onnx, weights) = (model.file(file), model.file(files::WEIGHTS));
        Ok(Self {
            environment: library::environment()?,
            onnx,
            weights,
            cuda,
            takes_batches: file == files::WINDOW_FLOAT,
            gives_meanings: model.manifest().described.is_some(),
            idle: Mutex::default(),
            turns: Default::default(),
        })
    }

    pub(crate) fn takes_batches(&self) -> bool {
        self.takes_batches
    }

    /// Whether the model's tables have the rows for described relations.
    pub(crate) fn gives_meanings(&self) -> bool {
        self.gives_meanings
    }

    fn session(&self) -> Result<Session, Error> {
        if let Some(session) = self.idle.lock().pop() {
            return Ok(session);
        }
        // The runtime's default would round float products to ten bits too.
        let providers = self
            .cuda
            .then(|| CUDA::default().with_tf32(false).build().error_on_failure());
        Ok(Session::builder(&self.environment)?
            .with_log_level(LogLevel::Fatal)?
            .with_intra_threads(1)?
            // A memory pattern is kept for each shape of input, and hardly two are alike.
            .with_memory_pattern(false)?
            .with_execution_providers(providers.as_slice())?
            .with_external_initializer_file_in_memory(files::WEIGHTS, self.weights.clone())?
            .commit_from_memory(&self.onnx)?)
    }

    fn give_back(&self, session: Session) {
        self.idle.lock().push(session);
    }

    /// The graph's first `N` outputs, in its own order. An input that the graph lacks is left out.
    pub fn run<const N: usize>(
        &self,
        inputs: Inputs,
        tables: &impl Tables,
    ) -> Result<[Array<f32>; N], Error> {
        let inputs = inputs
            .into_iter()
            .map(|(port, input)| Ok((port.name(), value(input, tables)?)));
        let mut inputs = inputs.collect::<Result<Vec<_>, Error>>()?;
        let turn = &self.turns[rayon::current_thread_index().unwrap_or(0) % self.turns.len()];
        let _turn = self.cuda.then(|| turn.lock());
        // A session that fails is dropped, which frees its memory.
        let (mut session, mut arrays) = (self.session()?, Vec::new());
        inputs.retain(|(name, _)| session.inputs().iter().any(|input| input.name() == name));
        for output in session.run(inputs)?.values().take(N) {
            let (shape, values) = output.try_extract_tensor::<f32>()?;
            arrays.push(Array {
                shape: shape.iter().map(|&size| size as usize).collect(),
                values: values.to_vec(),
            });
        }
        self.give_back(session);
        arrays
            .try_into()
            .map_err(|_| Error::Inference("a graph has the wrong number of outputs".into()))
    }
}

fn value(input: Input, tables: &impl Tables) -> Result<DynValue, Error> {
    let floats = |Array { shape, values }: Array<f32>| Tensor::from_array((shape, values));
    Ok(match input {
        Input::Indices(Array { shape, values }) => Tensor::from_array((shape, values))?.into_dyn(),
        Input::Values(array) => floats(array)?.into_dyn(),
        Input::Mixed(recipe) => floats(recipe.mix(tables))?.into_dyn(),
    })
}

pub(crate) struct Graphs {
    pub window: Graph,
    pub local: Graph,
    pub global: Graph,
    /// The description graph and the meaning graph, if the model reads described relations.
    described: Option<[Graph; 2]>,
    pub batching: Batching,
    /// Where the graphs run and, after a fall back from CUDA, why.
    pub placement: String,
}

impl Graphs {
    /// CUDA is taken only if `trial` runs on its window graph.
    pub fn new(
        model: &Model,
        device: Device,
        trial: impl FnOnce(&Graph) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        start()?;
        let on_cpu = |placement: String| Self::placed(model, false, placement);
        // This says only that the provider is compiled in. Whether it works shows in a run.
        match (device, CUDA::is_available()?) {
            (Device::Cpu, _) | (Device::Auto, false) => on_cpu("the CPU".into()),
            (Device::Cuda, false) => Err(Error::Cuda(cuda::no_provider())),
            (_, true) => {
                let graphs = Self::placed(model, true, "CUDA".into())?;
                let started = cuda::prepare(&locate()?).and_then(|()| {
                    trial(&graphs.window).map_err(|error| cuda::explain(&error.to_string()))
                });
                match started {
                    Ok(()) => Ok(graphs),
                    Err(cause) if device == Device::Cuda => Err(Error::Cuda(cause)),
                    Err(cause) => on_cpu(format!("the CPU, because CUDA did not start ({cause})")),
                }
            }
        }
    }

    pub fn description(&self) -> Result<&Graph, Error> {
        Ok(&self.described.as_ref().ok_or(Error::CannotDescribe)?[0])
    }

    pub fn meaning(&self) -> Result<&Graph, Error> {
        Ok(&self.described.as_ref().ok_or(Error::CannotDescribe)?[1])
    }

    pub fn on_cuda(&self) -> bool {
        self.window.cuda
    }

    fn placed(model: &Model, cuda: bool, placement: String) -> Result<Self, Error> {
        // ONNX Runtime's dynamic int8 operators have no CUDA kernels.
        let window = if cuda {
            files::WINDOW_FLOAT
        } else {
            files::WINDOW_INT8
        };
        let graph = |file| Graph::new(model, file, cuda);
        // Descriptions are few and short, so their graph always runs on the CPU.
        let described = |_| {
            Ok::<_, Error>([
                Graph::new(model, files::DESCRIPTION, false)?,
                graph(files::MEANING)?,
            ])
        };
        Ok(Self {
            described: model.manifest().described.map(described).transpose()?,
            window: graph(window)?,
            local: graph(files::LOCAL)?,
            global: graph(files::GLOBAL)?,
            batching: Batching::new(cuda),
            placement,
        })
    }
}
