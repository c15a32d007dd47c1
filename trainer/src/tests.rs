//! Tests of the whole network, on a tiny one with random weights.

use crate::data::{Article, Sample, Variation, labelled_articles};
use crate::draft::Draft;
use crate::example::Example;
use crate::fit::objective::Objective;
use crate::learner::{Learner, Start};
use crate::network::{Network, Shape};
use crate::parameters::{Parameters, WORDS};
use crate::pretrained::Pretrained;
use crate::tensors::{Gradients, StackedTables, Tensors, values};
use crate::{assert_close, random};
use candle_core::Device;
use relweave_engine::Model;
use relweave_engine::corpus::{EntityId, WindowId};
use relweave_engine::encode::window_inputs;
use relweave_engine::model::{Kind, files};
use relweave_engine::network::Inputs;
use relweave_engine::plan::Pair;
use relweave_engine::reason::encoding::Encodings;
use relweave_engine::reason::graph::{PairGraph, global_inputs};
use relweave_engine::reason::joint::joint_inputs;
use relweave_engine::reason::route::{Route, local_inputs};
use relweave_engine::runtime::Graph;

#[path = "../tests/it/made_up.rs"]
mod made_up;

pub struct Fixture {
    pub learner: Learner,
    pub articles: Vec<Article>,
    parameters: Parameters,
}

impl Fixture {
    pub fn new(kind: Kind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (encoder, articles) = made_up::write(folder.path(), 20);
        let (relations, articles) = labelled_articles(&[articles.into()], &[]).unwrap();
        let start = Start::from_encoder(Pretrained::load(&encoder).unwrap());
        let learner = Learner::new(&start, Some(kind), relations, Default::default()).unwrap();
        let parameters = learner.parameters(0, Vec::new(), &Device::Cpu).unwrap();
        Self {
            learner,
            articles,
            parameters,
        }
    }

    /// One article twice, in halves, so that pairs have several paths of both kinds.
    fn example(&self) -> Example {
        let mut sample = Sample::default();
        let article = &self.articles[0];
        sample.add(article, &Variation::halved(article), true);
        sample.add(article, &Variation::halved(article), true);
        sample.sparse = true;
        sample.example(&self.learner.cutter).unwrap()
    }

    fn gradients(&self) -> Gradients {
        // Scores near the threshold, so that pairs pass the gate.
        self.parameters
            .set("local.bias", vec![0.0; 3], &[3])
            .unwrap();
        // A joint model takes only some pairs, and these have paths enough to use the whole graph.
        let mut example = self.example();
        example.questions.retain(|question| {
            self.learner.shape.kind == Kind::Shared
                || question
                    .pair
                    .paths
                    .iter()
                    .filter(|path| path.is_within())
                    .count()
                    > 1
                || question.pair.head == EntityId::new(0) && question.pair.tail == EntityId::new(2)
        });
        let objective = Objective {
            learner: &self.learner,
            parameters: &self.parameters,
            global: true,
            descriptions: None,
        };
        objective
            .run(&example, random::stream(0, "noise"))
            .unwrap()
            .unwrap()
            .gradients
    }

    fn model(&self) -> Model {
        Draft::new(&self.learner, &self.parameters)
            .unwrap()
            .model()
            .unwrap()
    }

    fn on<T>(
        &self,
        inputs: Inputs,
        tables: Option<&StackedTables>,
        run: impl Fn(Network<Tensors>) -> anyhow::Result<T>,
    ) -> T {
        let ops = Tensors::new(&self.parameters, inputs, tables, None).unwrap();
        run(Network {
            ops: &ops,
            shape: self.learner.shape,
        })
        .unwrap()
    }
}

pub fn shape() -> Shape {
    Fixture::new(Kind::Shared).learner.shape
}

#[test]
fn every_parameter_gets_a_gradient_and_the_operators_for_a_gpu_give_the_same() {
    for kind in [Kind::Shared, Kind::Joint] {
        let mut fixture = Fixture::new(kind);
        let gradients = fixture.gradients();
        fixture.parameters.stock = true;
        let stock = fixture.gradients();
        assert!(gradients.len() > 25);
        for name in fixture
            .parameters
            .all()
            .into_keys()
            .filter(|name| name != WORDS)
        {
            let largest = gradients[&name]
                .iter()
                .fold(0.0, |largest, x| x.abs().max(largest));
            assert!(largest > 0.0, "{name}");
            assert_close(&stock[&name], &gradients[&name], 0.02 * largest);
        }
    }
}

#[test]
fn onnx_agrees_with_candle() {
    for kind in [Kind::Shared, Kind::Joint] {
        let fixture = Fixture::new(kind);
        fixture.model();
        // Matrices that int8 holds exactly, so that only the graphs can differ.
        for (name, tensor) in fixture
            .parameters
            .all()
            .into_iter()
            .filter(|(_, tensor)| tensor.rank() == 2)
        {
            let signs = values(&tensor)
                .unwrap()
                .iter()
                .map(|value| 0.15_f32.copysign(*value))
                .collect();
            fixture.parameters.set(&name, signs, tensor.dims()).unwrap();
        }
        let model = fixture.model();
        let window_index = fixture.example().window_index;
        let graph = |file| Graph::new(&model, file, false).unwrap();
        let (head, tail) = (EntityId::new(0), EntityId::new(2));
        let mut routes = Route::all(
            &window_index,
            &Pair {
                head,
                tail,
                paths: window_index.retrieve(head, tail),
            },
        );
        assert!(routes.len() > 1);
        let encode = |inputs: &dyn Fn() -> Inputs| {
            let ours = fixture.on(inputs(), None, |network| network.window());
            let [table, attention] = graph(files::WINDOW_INT8)
                .run(inputs(), &Encodings::default())
                .unwrap();
            assert_close(&table.values, &values(&ours.table).unwrap(), 0.25);
            assert_close(&attention.values, &values(&ours.attention).unwrap(), 0.05);
            ours.table
        };
        let tables: Vec<_> = if kind == Kind::Joint {
            (0..)
                .zip(&mut routes)
                .for_each(|(index, route)| route.table = Some(WindowId::new(index)));
            routes
                .iter()
                .map(|route| encode(&|| joint_inputs(&window_index, route, 64)))
                .collect()
        } else {
            window_index
                .windows()
                .iter()
                .map(|window| encode(&|| window_inputs(&[window])))
                .collect()
        };
        let tables = StackedTables::new(&tables.iter().collect::<Vec<_>>()).unwrap();
        let rows = values(&tables.values).unwrap();
        let rows = tables.stacking.over(&rows);

        let inputs = || local_inputs(&routes.iter().collect::<Vec<_>>());
        let [scores] = graph(files::LOCAL).run(inputs(), &rows).unwrap();
        assert_close(
            &scores.values,
            &values(&fixture.on(inputs(), Some(&tables), |network| {
                Ok(network.local()?.scores)
            }))
            .unwrap(),
            1e-3,
        );

        let inputs = || {
            global_inputs(&[
                PairGraph::new(&routes, &rows),
                PairGraph::new(&routes, &rows),
            ])
        };
        let ours = fixture.on(inputs(), Some(&tables), |network| network.global());
        let [combined, treated] = graph(files::GLOBAL).run(inputs(), &rows).unwrap();
        assert_close(&combined.values, &values(&ours.combined).unwrap(), 1e-3);
        assert_close(&treated.values, &values(&ours.treated).unwrap(), 1e-3);
    }
}

/// These are listed for the CUDA provider in ONNX Runtime's OperatorKernels.md, at opset 17 and for
/// the types that export gives them. Any other would run on the CPU, with two copies around it.
#[test]
fn the_graphs_for_a_gpu_use_only_operators_that_have_cuda_kernels() {
    let kernels = "Add Cast Concat Div Exp Gather Gelu Identity LayerNormalization Log MatMul Mul \
        ReduceSum Relu Reshape Shape Sigmoid Slice Softmax Sub Tanh Transpose";
    for model in [Kind::Shared, Kind::Joint].map(|kind| Fixture::new(kind).model()) {
        for file in [files::WINDOW_FLOAT, files::LOCAL, files::GLOBAL] {
            let graph: crate::onnx::proto::Model =
                prost::Message::decode(&*model.file(file)).unwrap();
            for node in graph.graph.unwrap().node {
                assert!(
                    kernels.split(' ').any(|kernel| kernel == node.op_type),
                    "{}",
                    node.op_type
                );
            }
        }
    }
}

#[test]
fn a_model_gives_its_weights_back_in_the_order_of_the_new_relations() {
    let fixture = Fixture::new(Kind::Shared);
    fixture
        .parameters
        .set("local.bias", vec![1.0, 2.0, 3.0], &[3])
        .unwrap();
    let mut relations = vec![fixture.learner.relations[2].clone()];
    crate::data::relations::add(&mut relations, "urn:new", None);
    let learner = Learner::new(
        &Start::from_model(fixture.model()).unwrap(),
        None,
        relations,
        Default::default(),
    )
    .unwrap();
    let (old, new) = (
        fixture.parameters.all(),
        learner
            .parameters(1, Vec::new(), &Device::Cpu)
            .unwrap()
            .all(),
    );
    assert!(old.keys().eq(new.keys()));
    assert_close(&values(&new["local.bias"]).unwrap(), &[3.0, -4.0], 0.0);
    for name in old
        .keys()
        .filter(|name| old[*name].dims() == new[*name].dims())
    {
        assert_close(
            &values(&new[name]).unwrap(),
            &values(&old[name]).unwrap(),
            0.005,
        );
    }
}
