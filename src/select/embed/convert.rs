//! Takes the weights of a [`Bert`] from an ONNX file, by the names that Hugging Face's quantized
//! exports give them.
//!
//! The graph is not compared with BERT's, so the caller must check that both give the same vectors.

use std::cell::Ref;

use rten_onnx::onnx::{DataType, GraphProto, ModelProto, TensorProto};

use super::bert::{Bert, LANES, Layer, Norm, Table};
use super::dense::Dense;

/// The encoder and the weights of its dense layers, or `None` for any other kind of model. The
/// weights do not tell the size of a head, so it is set to the smallest possible.
pub fn read(onnx: &[u8]) -> Option<(Bert, Vec<u8>)> {
    let graph = ModelProto::parse_buf(onnx).ok()?.graph?;
    let width = floats(&graph, "embeddings.LayerNorm.weight")?.len();
    if width == 0 || !width.is_multiple_of(LANES) {
        return None;
    }
    let mut export = Export {
        onnx,
        graph,
        width,
        dense_weights: Vec::new(),
    };
    let mut layers = Vec::new();
    while let Some(layer) = export.layer(&format!("encoder.layer.{}", layers.len())) {
        layers.push(layer);
    }
    let bert = Bert {
        head_size: LANES,
        words: export.table("embeddings.word_embeddings")?,
        token_types: export.table("embeddings.token_type_embeddings")?,
        positions: export.table("embeddings.position_embeddings")?,
        norm: export.norm("embeddings")?,
        layers,
    };
    Some((bert, export.dense_weights))
}

struct Export<'a> {
    onnx: &'a [u8],
    graph: GraphProto,
    width: usize,
    dense_weights: Vec<u8>,
}

impl Export<'_> {
    fn layer(&mut self, name: &str) -> Option<Layer> {
        let width = self.width;
        let mut square = |part: &str| self.dense(&format!("{name}.attention.{part}"), width, width);
        let (query, key) = (square("self.query")?, square("self.key")?);
        let (value, attention_output) = (square("self.value")?, square("output.dense")?);
        let inner_width = floats(&self.graph, &format!("{name}.intermediate.dense.bias"))?.len();
        Some(Layer {
            query,
            key,
            value,
            attention_output,
            attention_norm: self.norm(&format!("{name}.attention.output"))?,
            intermediate: self.dense(&format!("{name}.intermediate.dense"), width, inner_width)?,
            output: self.dense(&format!("{name}.output.dense"), inner_width, width)?,
            output_norm: self.norm(&format!("{name}.output"))?,
        })
    }

    fn dense(&mut self, name: &str, inputs: usize, outputs: usize) -> Option<Dense> {
        // The matrices have only numbers for names, but the nodes that use them have paths.
        let path = name.replace('.', "/").replace("layer/", "layer.");
        let node_name = Some(format!("/{path}/MatMul_quant"));
        let node = self.graph.node.iter().find(|node| node.name == node_name)?;
        let matrix = node.input.get(1)?.strip_suffix("_quantized")?;
        let dense = Dense::pack(
            &bytes(&self.graph, &format!("{matrix}_quantized"), DataType::INT8)?,
            floats(&self.graph, &format!("{matrix}_scale"))?,
            floats(&self.graph, &format!("{name}.bias"))?,
            &mut self.dense_weights,
        )?;
        (dense.inputs() == inputs && dense.outputs() == outputs).then_some(dense)
    }

    fn norm(&self, name: &str) -> Option<Norm> {
        let scales = floats(&self.graph, &format!("{name}.LayerNorm.weight"))?;
        let biases = floats(&self.graph, &format!("{name}.LayerNorm.bias"))?;
        (scales.len() == self.width && biases.len() == self.width)
            .then_some(Norm { scales, biases })
    }

    fn table(&self, name: &str) -> Option<Table> {
        let graph = &self.graph;
        let rows = bytes(graph, &format!("{name}.weight_quantized"), DataType::UINT8)?;
        let zero = tensor(graph, &format!("{name}.weight_zero_point"), DataType::UINT8)?;
        Some(Table {
            // The parser does not say where in the file it found a tensor.
            offset: memchr::memmem::find(self.onnx, &rows)?,
            rows: rows.len() / self.width,
            scale: *floats(graph, &format!("{name}.weight_scale"))?.first()?,
            zero: *zero.int32_data.first()? as f32,
        })
    }
}

fn tensor<'a>(graph: &'a GraphProto, name: &str, kind: DataType) -> Option<&'a TensorProto> {
    let mut tensors = graph.initializer.iter();
    tensors.find(|tensor| tensor.name.as_deref() == Some(name) && tensor.data_type == Some(kind))
}

fn bytes<'a>(graph: &'a GraphProto, name: &str, kind: DataType) -> Option<Ref<'a, Vec<u8>>> {
    Some(tensor(graph, name, kind)?.raw_data.as_ref()?.borrow())
}

fn floats(graph: &GraphProto, name: &str) -> Option<Vec<f32>> {
    let Some(bytes) = bytes(graph, name, DataType::FLOAT) else {
        return Some(tensor(graph, name, DataType::FLOAT)?.float_data.clone());
    };
    let (values, _) = bytes.as_chunks();
    Some(values.iter().copied().map(f32::from_le_bytes).collect())
}
