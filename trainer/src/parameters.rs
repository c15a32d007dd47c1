//! The network's parameters, by name. A parameter that was not loaded is initialised when it is
//! first used.

use crate::random;
use anyhow::{Result, ensure};
use candle_core::{Device, Tensor, Var};
use parking_lot::{Mutex, MutexGuard};
use rand::Rng;
use std::collections::BTreeMap;

/// The word embeddings, which all encoders of a model share.
pub const WORDS: &str = "encoder.words";
/// The prefix of the parameter names of the frozen encoder that reads descriptions.
pub const DESCRIBER: &str = "describer";

/// Whether a parameter is one that no training changes.
pub fn is_fixed(name: &str) -> bool {
    name == WORDS || name.starts_with(DESCRIBER)
}

/// Parameters by name, in main memory.
pub type Weights = Vec<(String, Tensor)>;

#[derive(Clone, Copy)]
pub enum Init {
    Constant(f32),
    /// Uniform between minus and plus this bound.
    Uniform(f32),
}

pub struct Spec {
    pub name: String,
    pub shape: Vec<usize>,
    init: Init,
}

impl Spec {
    pub fn new(name: String, shape: &[usize], init: Init) -> Self {
        Self {
            name,
            shape: shape.to_vec(),
            init,
        }
    }

    /// The `[inputs, outputs]` matrix of a linear layer.
    pub fn weight(layer: &str, shape: [usize; 2]) -> Self {
        Self::new(
            format!("{layer}.weight"),
            &shape,
            Init::Uniform((shape[0] as f32).sqrt().recip()),
        )
    }
}

pub struct Parameters {
    tensors: Mutex<BTreeMap<String, Tensor>>,
    seed: u64,
    pub device: Device,
    /// Whether the costly operators use candle's implementation and not our CPU kernels. On a GPU
    /// they must.
    pub stock: bool,
}

impl Parameters {
    pub fn new(
        seed: u64,
        tensors: impl IntoIterator<Item = (String, Tensor)>,
        device: &Device,
    ) -> Result<Self> {
        let parameters = Self {
            tensors: Mutex::default(),
            seed,
            device: device.clone(),
            stock: !device.is_cpu(),
        };
        for (name, tensor) in tensors {
            parameters.set(&name, tensor.flatten_all()?.to_vec1()?, tensor.dims())?;
        }
        Ok(parameters)
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Tensor>> {
        self.tensors.lock()
    }

    pub fn get(&self, spec: &Spec) -> Result<Tensor> {
        let mut tensors = self.lock();
        if !tensors.contains_key(&spec.name) {
            let mut random = random::stream(self.seed, &spec.name);
            let draw = |_| match spec.init {
                Init::Constant(value) => value,
                Init::Uniform(bound) => random.random_range(-bound..bound),
            };
            let values = (0..spec.shape.iter().product()).map(draw).collect();
            tensors.insert(
                spec.name.clone(),
                self.tensor(&spec.name, values, &spec.shape)?,
            );
        }
        let found = &tensors[&spec.name];
        ensure!(
            found.dims() == spec.shape,
            "{} has the shape {:?}, not {:?}",
            spec.name,
            found.dims(),
            spec.shape
        );
        Ok(found.clone())
    }

    pub fn set(&self, name: &str, values: Vec<f32>, shape: &[usize]) -> Result<()> {
        let tensor = self.tensor(name, values, shape)?;
        self.lock().insert(name.into(), tensor);
        Ok(())
    }

    /// Stops training the parameters whose names `frozen` accepts. Backpropagation then skips the
    /// layers that have only frozen ones.
    pub fn freeze(&self, frozen: impl Fn(&str) -> bool) {
        for (_, tensor) in self.lock().iter_mut().filter(|(name, _)| frozen(name)) {
            *tensor = tensor.detach();
        }
    }

    pub fn all(&self) -> BTreeMap<String, Tensor> {
        self.lock().clone()
    }

    /// All that training may have changed.
    pub fn trained(&self) -> Result<Weights> {
        let trained = self.all().into_iter().filter(|(name, _)| !is_fixed(name));
        trained
            .map(|(name, tensor)| Ok((name, tensor.detach().to_device(&Device::Cpu)?)))
            .collect()
    }

    fn tensor(&self, name: &str, values: Vec<f32>, shape: &[usize]) -> Result<Tensor> {
        Ok(if is_fixed(name) {
            Tensor::from_vec(values, shape, &self.device)?
        } else {
            Var::from_vec(values, shape, &self.device)?.into_inner()
        })
    }
}
