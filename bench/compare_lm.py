"""Runs a language model in heed, transformers and llama.cpp in turn, and prints a table."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
TOKENS = {"lm-prompt": 512, "lm-prompt-long": 4096, "lm-generate": 128}
PROGRAMS = ["heed", "transformers", "llama.cpp"]


def write_gguf(path: Path) -> None:
    from llama_cpp_peer import write_random_model

    write_random_model(path)


def measure(name: str, gguf: Path, options: argparse.Namespace) -> list[tuple[float, int]]:
    """For each of PROGRAMS, the median tokens a second of its rounds, and the peak megabytes."""
    arguments = [name, f"--threads={options.threads}", f"--seconds={options.seconds}"]
    llama_cpp = [sys.executable, HERE / "llama_cpp_peer.py"]
    commands = [[options.heed_bench], [sys.executable, HERE / "transformers_peer.py"]]
    commands += [["env", f"HEED_GGUF={gguf}", f"HEED_FLASH={on}", *llama_cpp] for on in (0, 1)]
    rows: list[list[dict[str, float]]] = [[] for _ in commands]
    for _ in range(options.rounds):
        for runs, command in zip(rows, commands, strict=True):
            done = subprocess.run([*command, *arguments], capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(done.stderr)
            runs.append(json.loads(done.stdout))
    heed, transformers, *attentions = (
        (
            1000 * TOKENS[name] / median(row["ms"] for row in runs),
            int(max(row["peak_rss_mb"] for row in runs)),
        )
        for runs in rows
    )
    return [heed, transformers, max(attentions)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run compare-lm", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TOKENS))
    parser.add_argument("--threads", type=int, default=2, help="for every program (default: 2)")
    parser.add_argument("--rounds", type=int, default=3, help="turns each (default: 3)")
    parser.add_argument("--seconds", type=float, default=4, help="of a turn (default: 4)")
    parser.add_argument("--heed-bench", default=HERE.parent / "build/heed_bench", metavar="FILE")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in TOKENS]:
        parser.error(f"there is no workload {unknown[0]}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")

    print(", ".join(f"{p} {version(p)}" for p in ("transformers", "torch", "llama-cpp-python")))
    columns = ["Workload", *(f"{program}, tokens/s" for program in PROGRAMS), "Speed-up"]
    columns += [f"{program}, MB" for program in PROGRAMS]
    print("\n|", " | ".join(columns), "|\n| --- |" + " --: |" * (len(columns) - 1))
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, because a child's peak memory is never less than its parent's.
        gguf = Path(folder) / "random.gguf"
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_gguf, gguf).result()
        for name in options.names or TOKENS:
            rates, megabytes = zip(*measure(name, gguf, options), strict=True)
            cells = [f"`{name}`", *(f"{rate:.1f}" for rate in rates)]
            cells += [f"{rates[0] / max(rates[1:]):.2f}×", *map(str, megabytes)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
