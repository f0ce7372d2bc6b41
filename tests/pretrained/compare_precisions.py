"""Measures what bfloat16 and int8 cost published language models, against heed's float32.

    python compare_precisions.py build/heed_causal_driver downloads/gpt2 [--text FILE]

The status is 1 if a model loses more than its limit.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

from tokenizers import Tokenizer

WINDOWS, WINDOW_TOKENS = 8, 512
# By model_type: the most that the mean KL divergence, and the relative rise in perplexity, may be.
LIMITS = {"llama": (0.008, 0.015), "gpt2": (math.inf, 0.02)}
COURSE = Path(__file__).parents[2] / "tutorials"


def windows_of(text: str, folder: Path) -> list[list[int]]:
    """Spread evenly over the text."""
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids
    if len(ids) < WINDOWS * WINDOW_TOKENS:
        sys.exit(f"the text has {len(ids)} tokens, and needs {WINDOWS * WINDOW_TOKENS}")
    return [ids[len(ids) // WINDOWS * i :][:WINDOW_TOKENS] for i in range(WINDOWS)]


def within_limits(driver: Path, folder: Path, text: str) -> bool:
    windows = json.dumps(windows_of(text, folder))
    printed = subprocess.check_output([driver, "rounding", folder], input=windows.encode())
    most_divergence, most_rise = LIMITS[
        json.loads((folder / "config.json").read_text())["model_type"]
    ]
    good = True
    for precision, found in json.loads(printed).items():
        rise = math.exp(found["extra_loss"]) - 1
        print(f"{folder} in {precision}: KL {found['divergence']:.5f}, perplexity {rise:+.2%}")
        good &= found["divergence"] <= most_divergence and rise <= most_rise
    return good


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares bfloat16 and int8 with float32.")
    parser.add_argument("driver", type=Path, help="heed_causal_driver")
    parser.add_argument("folders", type=Path, nargs="+", help="published models")
    parser.add_argument("--text", type=Path, help="default: the chapters of the course")
    args = parser.parse_args()
    files = [args.text] if args.text else sorted(COURSE.glob("[0-9]*.md"))
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    results = [within_limits(args.driver, folder, text) for folder in args.folders]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
