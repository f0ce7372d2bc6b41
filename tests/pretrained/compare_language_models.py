"""Compares heed with `transformers` and `tokenizers` on published causal language models.

    python compare_language_models.py build downloads/gpt2 --cache build/reference

The first argument is the folder with the programs heed, heed_causal_driver and heed_print_tokens.
The status is 1 if any comparison fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import language_model_reference as peer
from compare_tokenizers import compare_tokenizer
from safetensors.numpy import load_file
from transformers import AutoTokenizer

TOLERANCE = 1e-3
TINY_MODELS = Path(__file__).parent.parent / "fixtures" / "causal"


def run(command: list[Any], text: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=text.encode(), stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def largest_difference(ours: list[Any], theirs: list[Any]) -> float:
    """It is infinite if shapes differ or a value is NaN."""
    pairs = list(zip(ours, theirs, strict=True))
    if any(a.shape != b.shape or (a != a).any() for a, b in pairs):
        return float("inf")
    return max(float(abs(a - b).max()) for a, b in pairs)


def count_same(inputs: list[Any], ours: list[Any], theirs: list[Any]) -> int:
    rows = zip(inputs, ours, theirs, strict=True)
    differing = [(given, a, b) for given, a, b in rows if a != b]
    for given, a, b in differing[:3]:
        print(f"  {given!a}\n    heed:         {a!a}\n    transformers: {b!a}")
    return len(inputs) - len(differing)


@dataclass
class Comparison:
    """Each part prints what it found, and returns whether that is good enough."""

    programs: Path
    folder: Path
    reference: peer.Reference

    def drive(self, command: str, *arguments: Any, given: Any = None) -> str:
        driver = self.programs / "heed_causal_driver"
        return run([driver, command, self.folder, *arguments], json.dumps(given))

    def tokens(self) -> bool:
        return compare_tokenizer(self.programs / "heed_print_tokens", self.folder) == 0

    def logits(self) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "logits.safetensors"
            self.drive("logits", peer.SCORED_POSITIONS, file, given=self.reference.text_ids)
            ours = load_file(file)
        theirs = self.reference.logits
        gap = largest_difference([ours[name] for name in theirs], list(theirs.values()))
        print(f"{self.folder}: logits differ by at most {gap:.1e}")
        return gap <= TOLERANCE

    def continuations(self) -> bool:
        ours = json.loads(self.drive("continue", peer.NEW_TOKENS, given=peer.PROMPTS))
        same = count_same(peer.PROMPTS, ours, self.reference.continuations)
        print(f"{self.folder}: {same} of {len(ours)} greedy continuations are identical")
        return same >= len(ours) - 1  # rounding may decide a near tie

    def conversations(self) -> bool:
        if not self.reference.replies:
            print(f"{self.folder}: no chat template, so no conversations")
            return True
        # An empty line starts a new conversation.
        typed = "\n".join("\n".join(turns) + "\n" for turns in peer.CONVERSATIONS)
        flags = ["--json", "--temperature", 0, "--max-length", peer.REPLY_TOKENS]
        flags += ["--precision", "float32"]
        printed = run([self.programs / "heed", "chat", self.folder, *flags], typed)
        replies = [json.loads(line)["reply"] for line in printed.rstrip("\n").split("\n")]
        ours = [replies[start : start + 3] for start in range(0, len(replies), 3)]
        same = count_same(peer.CONVERSATIONS, ours, self.reference.replies)
        print(f"{self.folder}: {same} of {len(ours)} conversations are identical")
        return same == len(ours)

    def saving(self) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            self.drive("save", scratch)
            model, tokenizer = (
                peer.load_model(Path(scratch)),
                AutoTokenizer.from_pretrained(scratch),
            )
            ids = [tokenizer.encode(text, add_special_tokens=False) for text in peer.TEXTS]
            logits = peer.last_logits(model, self.reference.text_ids[0])
        gap = largest_difference([logits], [self.reference.logits["0"]])
        same_ids = ids == self.reference.text_ids
        same_template = bool(tokenizer.chat_template) == bool(self.reference.replies)
        print(
            f"{self.folder}: saved by heed and run by transformers, logits differ by {gap:.1e}, "
            f"ids {'agree' if same_ids else 'DIFFER'}"
            f"{'' if same_template else ', and the chat template is LOST'}"
        )
        return gap <= TOLERANCE and same_ids and same_template


def tiny_models_survive_saving(programs: Path) -> bool:
    """Most families have only the tests' random models. `transformers` must load those too."""
    import torch

    results = load_file(TINY_MODELS / "results.safetensors")
    ours, theirs = [], []
    for folder in sorted(path for path in TINY_MODELS.iterdir() if path.is_dir()):
        with tempfile.TemporaryDirectory() as scratch:
            run([programs / "heed_causal_driver", "save", folder, scratch])
            tokens = torch.tensor(results[f"{folder.name}/tokens"]).long()
            ours.append(peer.load_model(Path(scratch))(tokens).logits.numpy())
        theirs.append(results[f"{folder.name}/logits"])
    gap = largest_difference(ours, theirs)
    print(f"{len(ours)} tiny models saved by heed: logits in transformers differ by {gap:.1e}")
    return gap <= 1e-5


def main() -> int:
    parts = ["tokens", "logits", "continuations", "conversations", "saving"]
    parser = argparse.ArgumentParser(description="Compares heed with transformers.")
    parser.add_argument("programs", type=Path, help="the folder of heed's built programs")
    parser.add_argument("folders", type=Path, nargs="+", help="published models")
    parser.add_argument("--cache", type=Path, required=True, help="keeps transformers' answers")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()

    failed = []
    for folder in args.folders:
        comparison = Comparison(args.programs, folder, peer.reference_for(folder, args.cache))
        failed += [f"{folder}: {part}" for part in args.only if not getattr(comparison, part)()]
    if "saving" in args.only and not tiny_models_survive_saving(args.programs):
        failed.append("tiny models: saving")
    for name in failed:
        print(f"FAILED {name}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
