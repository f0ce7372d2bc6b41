"""The lm-* workloads in llama.cpp: SmolLM2-135M's sizes, with random weights.

The environment gives the models' folder, HEED_GGUF, and HEED_FLASH=1 for flash attention.
"""

import os
import random
from functools import partial
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

import timing

VOCAB, SIZE, LAYERS, HEADS, KEY_VALUE_HEADS, HIDDEN = 49152, 576, 30, 9, 3, 1536


def write_random_model(folder: Path, precision: str) -> None:
    """With no output matrix, so the embeddings are tied."""
    writer = gguf.GGUFWriter(folder / precision, "llama")
    kind = gguf.GGMLQuantizationType[
        {"float32": "F32", "bfloat16": "BF16", "int8": "Q8_0"}[precision]
    ]
    writer.add_context_length(8192)
    writer.add_embedding_length(SIZE)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_VALUE_HEADS)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCAB)

    shared = SIZE // HEADS * KEY_VALUE_HEADS
    block = {"attn_q": (SIZE, SIZE), "attn_k": (shared, SIZE), "attn_v": (shared, SIZE)}
    block |= {"attn_output": (SIZE, SIZE), "ffn_down": (SIZE, HIDDEN)}
    block |= {"ffn_gate": (HIDDEN, SIZE), "ffn_up": (HIDDEN, SIZE)}
    matrices, norms = {"token_embd": (VOCAB, SIZE)}, ["output_norm"]
    for layer in range(LAYERS):
        matrices |= {f"blk.{layer}.{name}": shape for name, shape in block.items()}
        norms += [f"blk.{layer}.attn_norm", f"blk.{layer}.ffn_norm"]
    generator = np.random.default_rng(0)
    for name, shape in matrices.items():
        values = gguf.quants.quantize(0.02 * generator.standard_normal(shape, np.float32), kind)
        writer.add_tensor(f"{name}.weight", values, raw_dtype=kind)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(SIZE, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def feeding(length: int, at_once: int, threads: int, precision: str) -> timing.Step:
    """Feeds random tokens, so llama.cpp is spared choosing them. Its cache is float16."""
    llama_cpp.llama_backend_init()
    file = bytes(Path(os.environ["HEED_GGUF"]) / precision)
    model = llama_cpp.llama_model_load_from_file(file, llama_cpp.llama_model_default_params())
    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx = settings.n_batch = length
    settings.n_threads = settings.n_threads_batch = threads
    settings.flash_attn_type = int(os.environ["HEED_FLASH"])
    context = llama_cpp.llama_init_from_model(model, settings)
    tokens = (llama_cpp.llama_token * at_once)(*random.choices(range(VOCAB), k=at_once))

    def step() -> None:
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
        for _ in range(length // at_once):
            if llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(tokens, at_once)):
                raise RuntimeError("llama_decode failed")

    return step


if __name__ == "__main__":
    workloads = {
        "lm-prompt": partial(feeding, 512, 512),
        "lm-prompt-long": partial(feeding, 4096, 4096),
        "lm-generate": partial(feeding, 128, 1),
    }
    timing.main(workloads, long_steps=True)
