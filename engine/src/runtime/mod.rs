//! Runs a model's ONNX graphs on ONNX Runtime.
//!
//! On a CPU, each worker thread borrows a session and runs it single-threaded. The cores are kept
//! busy by running different windows in parallel, so results do not depend on the number of cores.

mod batches;
pub mod cuda;
mod library;
mod load;

pub use library::{RUNTIME_VERSION, cached_library, file_name as library_name, locate};

use crate::error::Error;
use crate::model::files::WEIGHTS;
use crate::network::table::Tables;
use crate::network::{Array, Input, Inputs};
pub(crate) use batches::Batching;
use ort::environment::Environment;
use ort::ep::CUDA;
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

/// One ONNX graph, with a pool of sessions for it.
pub struct Graph {
    environment: Environment,
    onnx: Arc<[u8]>,
    weights: Arc<[u8]>,
    cuda: bool,
    takes_batches: bool,
    gives_meanings: bool,
    /// The sessions that no worker is using.
    idle: Mutex<Vec<Session>>,
    /// Each session on a GPU holds its own memory, so these locks let only two run at once.
    gpu_slots: [Mutex<()>; 2],
}

impl Graph {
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
        // TF32, which is on by default, would round the factors of float products to ten bits.
        let providers = self
            .cuda
            .then(|| CUDA::default().with_tf32(false).build().error_on_failure());
        Ok(Session::builder(&self.environment)?
            .with_log_level(LogLevel::Fatal)?
            .with_intra_threads(1)?
            // The runtime would keep a memory pattern for each input shape, and few shapes repeat.
            .with_memory_pattern(false)?
            .with_execution_providers(providers.as_slice())?
            .with_external_initializer_file_in_memory(WEIGHTS, self.weights.clone())?
            .commit_from_memory(&self.onnx)?)
    }

    fn release(&self, session: Session) {
        self.idle.lock().push(session);
    }

    /// Runs the graph, and returns its first `N` outputs in the order in which it declares them. An
    /// input that the graph lacks is left out. `tables` holds the vectors that any [`Input::RowSums`]
    /// is computed from.
    pub fn run<const N: usize>(
        &self,
        inputs: Inputs,
        tables: &impl Tables,
    ) -> Result<[Array<f32>; N], Error> {
        let inputs = inputs
            .into_iter()
            .map(|(port, input)| Ok((port.name(), value(input, tables)?)));
        let mut inputs = inputs.collect::<Result<Vec<_>, Error>>()?;
        let slot =
            &self.gpu_slots[rayon::current_thread_index().unwrap_or(0) % self.gpu_slots.len()];
        let _slot = self.cuda.then(|| slot.lock());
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
        self.release(session);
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
        Input::RowSums(row_sums) => floats(row_sums.compute(tables))?.into_dyn(),
    })
}

/// A model's three graphs, on one device.
pub struct Graphs {
    pub window: Graph,
    pub local: Graph,
    pub global: Graph,
    /// The description graph and the meaning graph, if the model reads described relations.
    described: Option<[Graph; 2]>,
    pub(crate) batching: Batching,
    /// Where the graphs run, in words. After a fallback from CUDA to the CPU, it also says why.
    pub placement: String,
}

impl Graphs {
    pub fn description(&self) -> Result<&Graph, Error> {
        Ok(&self.described.as_ref().ok_or(Error::CannotDescribe)?[0])
    }

    pub fn meaning(&self) -> Result<&Graph, Error> {
        Ok(&self.described.as_ref().ok_or(Error::CannotDescribe)?[1])
    }

    pub fn on_cuda(&self) -> bool {
        self.window.cuda
    }
}
