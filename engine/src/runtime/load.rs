//! Loads a model's graphs, and chooses the device that they run on.

use super::{Batching, Device, Graph, Graphs, cuda, library, locate, start};
use crate::error::Error;
use crate::model::{Model, files};
use ort::ep::{CUDA, ExecutionProvider};
use parking_lot::Mutex;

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
            gpu_slots: Default::default(),
        })
    }
}

impl Graphs {
    /// CUDA is used only if `trial` succeeds in running the window graph on it.
    pub fn new(
        model: &Model,
        device: Device,
        trial: impl FnOnce(&Graph) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        start()?;
        let on_cpu = |placement: String| Self::on_device(model, false, placement);
        // `is_available` says only that the provider is compiled in, not that it works.
        match (device, CUDA::is_available()?) {
            (Device::Cpu, _) | (Device::Auto, false) => on_cpu("the CPU".into()),
            (Device::Cuda, false) => Err(Error::Cuda(cuda::no_provider())),
            (_, true) => {
                let graphs = Self::on_device(model, true, "CUDA".into())?;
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

    fn on_device(model: &Model, cuda: bool, placement: String) -> Result<Self, Error> {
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
