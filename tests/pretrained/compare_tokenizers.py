"""Compares heed's token ids with those of `tokenizers`, on seeded and varied lines.

    python compare_tokenizers.py build/heed_print_tokens downloads/gpt2 downloads/t5-small

Each further argument is a tokenizer.json or a model folder. A folder that has only T5's
spiece.model is first saved again by transformers. Other scripts can import compare_tokenizer().
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer, models

# All of this text is model-written. The strings up to CJK are lists, with spaces between the items.
WORDS = (
    "the The THE a I of and river Rivers unbelievable tokenization antidisestablishment heed "
    "Straße naïve café Dvořák İstanbul ſ ǅ Привет мир Ελλάδα ΟΔΟΣ שלום مَرْحَبًا नमस्ते हिन्दी ภาษาไทย "
    "Tiếng Việt ﬁne Ａｂｃ ™ ㍿ ﷺ ▁ ▁the Ġ Ċ <0x41> �"
)
CONTRACTIONS = "it's don't I'M we'LL they've you're he'd O'Neil it’s 'tis ''s 'ſ dogs'"
CODE = [
    "for (int i = 0; i < n; ++i) {",
    "    return x[i] * 0.5f;",
    "\tif a != b and not c:",
    "std::vector<std::pair<int, float>>",
    'print(f"{name!r:>10}\\n")',
    "<a href='https://example.org/?q=1&r=%20'>",
    "#include <cstdio>",
    "snake_case camelCase SCREAMING_CASE",
    "});\n",
    "// ----------------",
    "$HOME/.config/*.toml",
]
NUMBERS = "0 7 42 1234567 3.14159 1,000,000 -1e-9 0xFF 2024-02-29 ½ x² Ⅻ ٣٤٥ ４２ ①"
EMOJI = "😀 🎉🎉 👍🏽 👨\u200d👩\u200d👧\u200d👦 🇩🇪🇫🇷 ❤️ 1️⃣ 🏳️\u200d🌈 🫠 ©"
CJK = "東京tower 你好，世界。 こんにちは ｶﾞｷﾞ 한국어 \u1112\u1161\u11ab 「引用」 𠮷野家"
MARKS = "\u0300\u0301\u0308\u0323\u0327\u0345\u05b0\u093c\u20d7\u3099\ufe0f\u200d"
# Unicode's white space, then characters that some libraries mistake for it.
SPACES = (
    "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    + "".join(map(chr, range(0x2000, 0x200B)))
    + "\x1c\x1d\x1e\x1f\u180e\u200b\u2060\ufeff"
)
# Blocks that have gained no letter, digit or mark in recent versions of Unicode, on which the
# libraries' tables would differ.
BLOCKS = [
    (0x0, 0xFF),
    (0x100, 0x52F),
    (0x900, 0x97F),
    (0x1E00, 0x1FFF),
    (0x2000, 0x27BF),
    (0x3040, 0x30FF),
    (0x4E00, 0x9FA5),
    (0xAC00, 0xD7A3),
    (0xFF00, 0xFFEF),
    (0x1F300, 0x1F64F),
]


def varied_lines(count: int, seed: int = 0, markers: Sequence[str] = ()) -> list[str]:
    """Texts of up to twelve fragments. `markers` are added tokens, which go in whole and cut."""
    rng = random.Random(seed)
    lists = [CODE] + [items.split() for items in (WORDS, WORDS, CONTRACTIONS, NUMBERS, EMOJI, CJK)]

    def fragment() -> str:
        kind = rng.randrange(12)
        if kind < 7:
            return rng.choice(lists[kind])
        if kind == 7:
            return rng.choice("aeoAnか ") + "".join(rng.choices(MARKS, k=rng.randint(1, 3)))
        if kind == 8:
            return rng.choice([rng.choice(SPACES), " ", "\n", "\r\n", "\t"]) * rng.randint(1, 9)
        if kind == 9:
            return "".join(rng.choices(SPACES + " \n" * 8, k=rng.randint(1, 5)))
        if kind == 10 and markers:
            marker = rng.choice(markers)
            return marker if rng.random() < 0.8 else marker[:-1]
        low, high = rng.choice(BLOCKS)
        return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 6)))

    return [
        "".join(fragment() + rng.choice(["", " ", " "]) for _ in range(rng.randint(0, 12)))
        for _ in range(count)
    ]


def load_reference(file: Path) -> Tokenizer:
    """Loads the file as transformers does: with no truncation or padding, and with exact scores.

    Tokenizer.from_file() misreads the last bit of a quarter of t5-small's scores. That breaks ties,
    such as those in a row of hyphens, differently from transformers and SentencePiece.
    """
    reference = Tokenizer.from_file(str(file))
    reference.no_truncation()
    reference.no_padding()
    model = json.loads(file.read_bytes())["model"]
    if isinstance(model["vocab"], list):
        scores = [(token, score) for token, score in model["vocab"]]
        reference.model = models.Unigram(scores, model["unk_id"], model.get("byte_fallback", False))
    return reference


def compare_tokenizer(driver: Path, path: Path, count: int = 10_000, seed: int = 0) -> int:
    """Prints and returns the number of lines on which the ids or the decoded text differ."""
    file = path / "tokenizer.json" if path.is_dir() else path
    reference = load_reference(file)
    markers = sorted(token.content for token in reference.get_added_tokens_decoder().values())
    lines = varied_lines(count, seed, markers)
    output = subprocess.run(
        [driver, file],
        input="".join(json.dumps(line) + "\n" for line in lines).encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    differing = tokens = 0
    for line, row in zip(lines, output.splitlines(), strict=True):
        ours = json.loads(row)
        ids = reference.encode(line, add_special_tokens=False).ids
        decoded = reference.decode(ids, skip_special_tokens=False)
        tokens += len(ids)
        if (
            ours["ids"] != ids
            or ours["leading"] + ids + ours["trailing"] != reference.encode(line).ids
            # For a broken character, the two write different numbers of U+FFFD.
            or ("\ufffd" not in decoded and ours["decoded"] != decoded)
        ):
            differing += 1
            if differing <= 3:
                print(f"  {line!a}\n    heed:       {ours!a}\n    tokenizers: {ids} {decoded!a}")
    print(f"{path}: {count - differing} of {count} lines agree ({tokens} tokens)")
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares heed's token ids with tokenizers'.")
    parser.add_argument("driver", type=Path, help="the heed_print_tokens program")
    parser.add_argument("paths", type=Path, nargs="+", help="model folders or tokenizer files")
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    differing = 0
    with tempfile.TemporaryDirectory() as scratch:
        for path in args.paths:
            folder = path
            if path.is_dir() and not (path / "tokenizer.json").exists():
                from transformers import AutoTokenizer  # slow to import, and seldom needed

                folder = Path(scratch) / path.name
                AutoTokenizer.from_pretrained(path).save_pretrained(folder)
            differing += compare_tokenizer(args.driver, folder, args.lines, args.seed)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
