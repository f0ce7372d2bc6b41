"""The lm-* workloads in transformers: SmolLM2-135M's sizes, with random weights."""

from functools import partial

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import timing


def smollm(threads: int, precision: str) -> LlamaForCausalLM:
    torch.set_num_threads(threads)
    config = LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        intermediate_size=1536,
        max_position_embeddings=8192,
        tie_word_embeddings=True,
        eos_token_id=None,
        attn_implementation="sdpa",
    )
    return LlamaForCausalLM(config).to(getattr(torch, precision)).eval()


def reading(length: int, threads: int, precision: str) -> timing.Step:
    """Into an empty cache, with logits for the last position only."""
    model, prompt = smollm(threads, precision), torch.randint(49152, (1, length))

    def step() -> None:
        with torch.inference_mode():
            model(prompt, logits_to_keep=1)

    return step


def writing(length: int, threads: int, precision: str) -> timing.Step:
    model = smollm(threads, precision)
    return lambda: model.generate(torch.tensor([[100]]), max_new_tokens=length, do_sample=False)


if __name__ == "__main__":
    workloads = {
        "lm-prompt": partial(reading, 512),
        "lm-prompt-long": partial(reading, 4096),
        "lm-generate": partial(writing, 128),
    }
    timing.main(workloads, long_steps=True)
