"""A model of sentence embeddings that only looks its words up in a table, so that its vectors can be worked out."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = "? red green blue fast slow old new cheap dear late refund Refund".split()  # noqa: SIM905


def write_encoder(folder, seed=0, output="last_hidden_state", length=None, pooling=None):
    """Returns each word's vector."""
    table = np.random.default_rng(seed).normal(size=(len(WORDS), 5)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], [output])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["texts", "tokens", 5])],
        [numpy_helper.from_array(table, "table")],
    )
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(WORDS)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    files = {"model.onnx": network.SerializeToString(), "tokenizer.json": tokenizer.to_str().encode()}
    files |= {"sentence_bert_config.json": json.dumps({"max_seq_length": length}).encode()} if length else {}
    files |= {"1_Pooling/config.json": json.dumps(pooling).encode()} if pooling else {}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return dict(zip(WORDS, table.astype(float), strict=True))
