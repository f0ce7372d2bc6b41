"""Compares heed's T5 with `transformers` and CTranslate2, on English-German pairs.

agree   token ids, logits and greedy output, for any T5 folder, a fine-tuned one included
speed   decoding and a fine-tuning step, the programs taking turns
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import ctranslate2
import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration, logging

from contest import print_table

PREFIX = "translate English to German: "
MAX_LENGTH = 100
ODD_TEXTS = ["½ m² ﬁ café 猫 😀", "a </s> b<extra_id_0>c <extra_id_99> <extra_id_100>", " x  y "]

Pairs = list[tuple[str, str]]


class Programs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.tokenizer: Any = AutoTokenizer.from_pretrained(options.folder)
        self.model: Any = T5ForConditionalGeneration.from_pretrained(
            options.folder, dtype=torch.float32
        )

    def heed(self, job: str, pairs: Pairs, batch: int = 32, precision: str = "float32") -> Any:
        o = self.options
        command = [o.heed_bench, o.folder, job, str(batch), str(o.threads), precision]
        text = "".join(f"{source}\t{target}\n" for source, target in pairs)
        return json.loads(subprocess.check_output(command, input=text.encode()))

    def transformers(self, pairs: Pairs, beam: int, batch: int) -> list[str]:
        """Like the others, it batches sentences of like length."""
        lengths = [len(self.tokenizer(source).input_ids) for source, _ in pairs]
        order = sorted(range(len(pairs)), key=lambda i: -lengths[i])
        texts = [""] * len(pairs)
        for first in range(0, len(order), batch):
            rows = order[first : first + batch]
            inputs = self.tokenizer([pairs[i][0] for i in rows], padding=True, return_tensors="pt")
            with torch.inference_mode():
                ids = self.model.generate(**inputs, num_beams=beam, max_new_tokens=MAX_LENGTH)
            for row, output in zip(rows, ids.tolist(), strict=True):
                written = self.tokenizer.decode([token for token in output if token > 1])
                texts[row] = " ".join(written.split())
        return texts

    def ctranslate2(self, translator: Any, pairs: Pairs, beam: int, batch: int) -> None:
        tokens = [[*self.tokenizer.tokenize(source), "</s>"] for source, _ in pairs]
        translator.translate_batch(
            tokens, beam_size=beam, max_batch_size=batch, max_decoding_length=MAX_LENGTH
        )

    def training_step(self, pairs: Pairs) -> Callable[[], None]:
        sources, targets = map(list, zip(*pairs, strict=True))
        batch = self.tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == 0] = -100
        optimizer = torch.optim.AdamW(self.model.train().parameters(), lr=1e-4, fused=True)

        def step() -> None:
            optimizer.zero_grad()
            self.model(**batch, use_cache=False).loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
            optimizer.step()

        return step


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def agree(programs: Programs, pairs: Pairs) -> None:
    texts = pairs + [(text, text) for text in ODD_TEXTS]
    ours = programs.heed("ids", texts)
    theirs = [[programs.tokenizer(text).input_ids[:-1] for text in pair] for pair in texts]
    same_ids = sum(a == b for a, b in zip(ours["ids"], theirs, strict=True))
    with torch.inference_mode():
        first = programs.tokenizer(pairs[0][0], text_target=pairs[0][1], return_tensors="pt")
        logits = programs.model(**first).logits.flatten()
    difference = (logits - torch.tensor(ours["logits"])).abs().max().item()
    outputs = programs.heed("greedy", pairs[:100])["texts"]
    expected = programs.transformers(pairs[:100], 1, 32)
    same_output = sum(a == b for a, b in zip(outputs, expected, strict=True))

    print(f"the same ids for {same_ids} of {len(texts)} pairs")
    print(f"logits differ by at most {difference:.1e}")
    print(f"the same greedy output for {same_output} of {len(outputs)} sentences")
    assert same_ids == len(texts) and difference < 1e-3 and same_output >= 0.98 * len(outputs)


def median_times(turns: list[Callable[[], float]], rounds: int) -> list[float]:
    runs = [[turn() for turn in turns] for _ in range(rounds)]
    return list(map(median, zip(*runs, strict=True)))


def beside(ours: float, *others: float) -> list[str]:
    return [f"{ours:.2f}", *(cell for t in others for cell in (f"{t:.2f}", f"{t / ours:.2f}×"))]


def speed(programs: Programs, pairs: Pairs) -> None:
    o = programs.options
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(o.folder).convert(folder, force=True)
        translators = [
            ctranslate2.Translator(folder, compute_type=precision, intra_threads=o.threads)
            for precision in ("float32", "int8")
        ]

    def heed_seconds(job: str, part: Pairs, batch: int, precision: str = "float32") -> float:
        return programs.heed(job, part, batch, precision)["seconds"]

    programs.transformers(pairs[:1], 4, 1)
    for translator in translators:
        programs.ctranslate2(translator, pairs[:1], 4, 1)
    in_float32, in_int8 = [], []
    for count, batch in [(8, 1), (64, 32)]:
        for job, beam in [("greedy", 1), ("beam", 4)]:
            part = pairs[:count]
            turns: list[Callable[[], float]] = [
                partial(heed_seconds, job, part, batch),
                partial(seconds, partial(programs.transformers, part, beam, batch)),
                partial(seconds, partial(programs.ctranslate2, translators[0], part, beam, batch)),
                partial(heed_seconds, job, part, batch, "int8"),
                partial(seconds, partial(programs.ctranslate2, translators[1], part, beam, batch)),
            ]
            times = median_times(turns, o.rounds)
            name = f"{count} sentences, batch {batch}, beam {beam}"
            in_float32.append([name, *beside(*times[:3])])
            in_int8.append([name, *beside(*times[3:])])

    step = programs.training_step(pairs[:16])
    step()
    turns = [partial(heed_seconds, "train", pairs[:16], 16), partial(seconds, step)]
    times = median_times(turns, o.rounds)
    in_float32.append(["A fine-tuning step on 16 pairs", *beside(*times), "", ""])
    last = ["CTranslate2, s", "Speed-up"]
    print_table(["In float32", "heed, s", "transformers, s", "Speed-up", *last], in_float32)
    print_table(["In int8", "heed, s", *last], in_int8)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run compare-t5", description=__doc__)
    parser.add_argument("job", choices=["agree", "speed"])
    parser.add_argument("folder", help="a T5 model")
    parser.add_argument("files", nargs=2, type=Path, help="English and German, line by line")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--heed-bench", default=Path(__file__).parents[1] / "build/heed_bench_t5")
    options = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    torch.set_num_threads(options.threads)

    english, german = (file.read_text().splitlines() for file in options.files)
    pairs = [(PREFIX + source, target) for source, target in zip(english, german, strict=True)]
    print(", ".join(f"{name} {version(name)}" for name in ("transformers", "torch", "ctranslate2")))
    (agree if options.job == "agree" else speed)(Programs(options), pairs)


if __name__ == "__main__":
    main()
