"""The inputs of compare_language_models.py, and what `transformers` makes of them in float32.

Its answers take minutes on a CPU, so they are kept in a file. Running this script makes that file:

    language_model_reference.py MODEL_FOLDER CACHE_FOLDER
"""

import hashlib
import importlib.metadata
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.numpy import save_file

NEW_TOKENS = 64
REPLY_TOKENS = 48
SCORED_POSITIONS = 24  # the last of each text; all of a long text's logits would be 100 MB

# All of these inputs are model-written.
TEXTS = [
    "The lighthouse keeper climbed the stairs at dusk, as he had done for thirty-one years.",
    "def mean(values):\n    if not values:\n\t\treturn 0.0\n    return sum(values) / len(values)\n",
    "Grüße aus 東京! 🙂  Prices rose 3.75% in 2019 (see §4)…",
    "!",
    " ".join(f"On day {day} the ship sailed {day * 37 % 101} miles." for day in range(1, 51)),
]
OPENINGS = [
    "Here is a short history of {}.",
    "My grandmother never trusted {}, because",
    "Question: What should a child know about {}?\nAnswer:",
    "Three facts about {}:\n1.",
    '# Count the lines that mention "{}"\ndef count(path):\n',
]
TOPICS = ["bridges", "the moon", "coffee", "chess", "steam engines"]
TOPICS += ["honey bees", "the printing press", "volcanoes", "jazz", "prime numbers"]
PROMPTS = [opening.format(topic) for opening in OPENINGS for topic in TOPICS]
CONVERSATIONS = [
    ["What is the capital of France?", "Which river runs through it?", "Thank you!"],
    ["My name is Ada.", "I keep two cats.", "What is my name?"],
    ["What is 12 + 30?", "Now double it.", "Is the result even?"],
    ["Write a Python function that adds two numbers.", "Give it a docstring.", "Now call it."],
    ["Translate 'good morning' into German.", "And into Spanish?", "Which is shorter?"],
    ["Suggest a name for a bakery.", "Make it funnier.", "Write a slogan for it 🙂"],
    ["Why is the sky blue?", "Explain it to a child.", "And why are sunsets red?"],
    ["List three fruits.", "Which is the largest?", "Where does it grow?"],
    ["What does 東京 mean?", "Which country is it in?", "What should I eat there?"],
    ["Write one line of a poem about rain.", "Add a second line.", "Give it a title."],
]


@dataclass
class Reference:
    text_ids: list[list[int]]
    continuations: list[list[int]]  # of PROMPTS, carried on past any end token
    replies: list[list[str]]  # to CONVERSATIONS; none unless the model has a chat template
    logits: dict[str, Any]  # arrays [positions, vocab], under each text's number


def load_model(folder: Path) -> Any:
    """A weight that is missing or left over is an error."""
    import torch
    from transformers import AutoModelForCausalLM

    torch.set_grad_enabled(False)
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    model, problems = loaded
    if any(problems.values()):
        sys.exit(f"transformers does not load {folder} cleanly: {problems}")
    return model.eval()


def load(folder: Path) -> tuple[Any, Any]:
    """The model and its tokenizer, as tokenizer.json defines it.

    For SmolLM2, AutoTokenizer in transformers 5 would put GPT-2's pre-tokenizer in place of the
    file's, which splits digits off first. That changes the ids of white space before a digit.
    """
    from transformers import PreTrainedTokenizerFast

    return load_model(folder), PreTrainedTokenizerFast.from_pretrained(folder, padding_side="left")


def last_logits(model: Any, ids: list[int]) -> Any:
    import torch

    return model(torch.tensor([ids]), logits_to_keep=SCORED_POSITIONS).logits[0].numpy()


def greedy(model: Any, tokenizer: Any, prompts: list[str], count: int) -> list[list[int]]:
    batch = tokenizer(prompts, padding=True, add_special_tokens=False, return_tensors="pt")
    output = model.generate(
        **batch, max_new_tokens=count, do_sample=False, pad_token_id=tokenizer.pad_token_id
    )
    rows: list[list[int]] = output[:, batch.input_ids.shape[1] :].tolist()
    return rows


def converse(model: Any, tokenizer: Any) -> list[list[str]]:
    histories: list[list[dict[str, str]]] = [[] for _ in CONVERSATIONS]
    for turns in zip(*CONVERSATIONS, strict=True):
        for history, turn in zip(histories, turns, strict=True):
            history.append({"role": "user", "content": turn})
        prompts = tokenizer.apply_chat_template(
            histories, add_generation_prompt=True, tokenize=False
        )
        replies = greedy(model, tokenizer, prompts, REPLY_TOKENS)
        for history, ids in zip(histories, replies, strict=True):
            reply = tokenizer.decode(ids, skip_special_tokens=True)
            history.append({"role": "assistant", "content": reply})
    return [[message["content"] for message in history[1::2]] for history in histories]


def compute(folder: Path) -> Reference:
    model, tokenizer = load(folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.convert_ids_to_tokens(
        model.config.eos_token_id
    )
    text_ids = [tokenizer.encode(text, add_special_tokens=False) for text in TEXTS]
    logits = {str(number): last_logits(model, ids) for number, ids in enumerate(text_ids)}
    replies = converse(model, tokenizer) if tokenizer.chat_template else []
    model.generation_config.eos_token_id = None
    return Reference(text_ids, greedy(model, tokenizer, PROMPTS, NEW_TOKENS), replies, logits)


def reference_for(folder: Path, cache: Path) -> Reference:
    """From the cache, if it has one for these files, these inputs and this `transformers`."""
    inputs = [TEXTS, PROMPTS, CONVERSATIONS, NEW_TOKENS, REPLY_TOKENS, SCORED_POSITIONS]
    key = hashlib.sha256(json.dumps([inputs, importlib.metadata.version("transformers")]).encode())
    for file in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
        with file.open("rb") as contents:
            key.update(hashlib.file_digest(contents, "sha256").digest())
    path = cache / f"{folder.resolve().name}-{key.hexdigest()[:16]}.safetensors"
    if not path.exists():
        answers = vars(compute(folder))
        logits = answers.pop("logits")
        cache.mkdir(parents=True, exist_ok=True)
        save_file(logits, path.with_suffix(".partial"), {"answers": json.dumps(answers)})
        path.with_suffix(".partial").rename(path)
    stored: Any = safe_open(path, "numpy")
    names = stored.keys()
    logits = {name: stored.get_tensor(name) for name in names}
    return Reference(**json.loads(stored.metadata()["answers"]), logits=logits)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    reference_for(Path(sys.argv[1]), Path(sys.argv[2]))
