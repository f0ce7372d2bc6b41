"""The decoding workloads of workloads.cpp in CTranslate2, with random weights."""

import sys
import tempfile
from functools import partial
from typing import Any

# CTranslate2 imports PyTorch if it can, which would count against its memory.
sys.modules["torch"] = None  # type: ignore[assignment]

import ctranslate2  # noqa: E402
import numpy as np  # noqa: E402

import timing  # noqa: E402

VOCAB, SIZE, FEED_FORWARD, HEADS, LAYERS, LENGTH, BEAM = 10000, 128, 256, 4, 4, 16, 5
TOKENS = ["<blank>", "<unk>", "<s>", "</s>", *map(str, range(4, VOCAB))]
generator = np.random.default_rng(0)


def matrix(rows: int, columns: int) -> Any:
    return generator.normal(0, columns**-0.5, (rows, columns)).astype(np.float32)


def fill_block(norm: Any, linears: list[Any], shapes: list[tuple[int, int]]) -> None:
    norm.gamma, norm.beta = np.ones(SIZE, np.float32), np.zeros(SIZE, np.float32)
    for linear, (outputs, inputs) in zip(linears, shapes, strict=True):
        linear.weight, linear.bias = matrix(outputs, inputs), matrix(1, outputs)[0]


def save_model(folder: str) -> None:
    spec = ctranslate2.specs.TransformerSpec.from_config(LAYERS, HEADS, pre_norm=False)
    table = matrix(VOCAB, SIZE)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = table
    spec.decoder.projection.weight = table
    for layer in [*spec.encoder.layer, *spec.decoder.layer]:
        own, ffn = layer.self_attention, layer.ffn
        fill_block(own.layer_norm, own.linear, [(3 * SIZE, SIZE), (SIZE, SIZE)])
        shapes = [(FEED_FORWARD, SIZE), (SIZE, FEED_FORWARD)]
        fill_block(ffn.layer_norm, [ffn.linear_0, ffn.linear_1], shapes)
    for layer in spec.decoder.layer:
        shapes = [(SIZE, SIZE), (2 * SIZE, SIZE), (SIZE, SIZE)]
        fill_block(layer.attention.layer_norm, layer.attention.linear, shapes)
    spec.register_source_vocabulary(TOKENS)
    spec.register_target_vocabulary(TOKENS)
    spec.validate()
    spec.optimize()
    spec.save(folder)


def decode(sentences: int, threads: int, precision: str) -> timing.Step:
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder)
        translator = ctranslate2.Translator(folder, compute_type=precision, intra_threads=threads)
    ids = generator.integers(4, VOCAB, (sentences, LENGTH))
    source = [[TOKENS[i] for i in row] for row in ids]

    def search() -> Any:
        return translator.translate_batch(
            source, beam_size=BEAM, min_decoding_length=LENGTH, max_decoding_length=LENGTH
        )

    assert all(len(result.hypotheses[0]) == LENGTH for result in search())
    return search


if __name__ == "__main__":
    timing.main({"decode-one": partial(decode, 1), "decode-batch": partial(decode, 32)})
