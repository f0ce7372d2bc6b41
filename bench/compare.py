"""Runs heed and its peers in turn, each workload in a process of its own, and prints a table."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
TRAINING = ["gru-small", "lstm-attention", "transformer", "bilstm-classifier", "cnn"]
DECODING = ["decode-one", "decode-batch"]
WORKLOADS = [*(f"train-{name}" for name in TRAINING), *DECODING, "small-ops"]
COLUMNS = ["Workload", "heed, ms", "PyTorch, ms", "Speed-up", "CTranslate2, ms", "Speed-up"]
COLUMNS += ["heed, MB", "PyTorch, MB", "Share of GEMM rate"]


@dataclass
class Measured:
    ms: float
    megabytes: int
    gflop: float  # only heed counts these


def measure(name: str, options: argparse.Namespace) -> dict[str, Measured]:
    """For each program, the median time and the highest memory of its rounds."""
    arguments = [name, f"--threads={options.threads}", f"--seconds={options.seconds}"]
    programs = {
        "heed": [options.heed_bench, "--flops", *arguments],
        "pytorch": [sys.executable, HERE / "pytorch_peer.py", *arguments],
    }
    if name in DECODING:
        programs["ctranslate2"] = [sys.executable, HERE / "ctranslate2_peer.py", *arguments]
        programs["ctranslate2 alone"] = [*programs["ctranslate2"], "--threads=1"]
    rows: dict[str, list[dict[str, float]]] = {program: [] for program in programs}
    for _ in range(options.rounds):
        for program, command in programs.items():
            rows[program].append(json.loads(subprocess.check_output(command)))
    return {
        program: Measured(
            median(row["ms"] for row in runs),
            int(max(row["peak_rss_mb"] for row in runs)),
            runs[0].get("matmul_gflop", 0),
        )
        for program, runs in rows.items()
    }


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run compare", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(WORKLOADS))
    parser.add_argument("--threads", type=int, default=2, help="for every program (default: 2)")
    parser.add_argument("--rounds", type=int, default=5, help="turns each (default: 5)")
    parser.add_argument("--seconds", type=float, default=1, help="of a turn (default: 1)")
    parser.add_argument("--heed-bench", default=HERE.parent / "build/heed_bench", metavar="FILE")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")

    print(f"PyTorch {version('torch')}, CTranslate2 {version('ctranslate2')}")
    product = measure("matmul", options)
    rates = {program: 1000 * product["heed"].gflop / m.ms for program, m in product.items()}
    print(f"A 2048³ product on {options.threads} threads, in GFLOP/s:", end=" ")
    print(f"heed {rates['heed']:.0f}, PyTorch {rates['pytorch']:.0f}\n")

    print_row(COLUMNS)
    print_row(["---"] + ["--:"] * (len(COLUMNS) - 1))
    for name in options.names or WORKLOADS:
        results = measure(name, options)
        heed = results["heed"]
        cells = [f"`{name}`", f"{heed.ms:.2f}"]
        # At this size CTranslate2 can be faster on one thread, so it gets the better of the two.
        both = [results[program] for program in results if program.startswith("ctranslate2")]
        for peer in [results["pytorch"], min(both, key=lambda m: m.ms, default=None)]:
            cells += [f"{peer.ms:.2f}", f"{peer.ms / heed.ms:.2f}×"] if peer else ["", ""]
        share = 1000 * heed.gflop / heed.ms / max(rates.values())
        cells += [str(heed.megabytes), str(results["pytorch"].megabytes)]
        print_row([*cells, f"{share:.0%}" if share else ""])


if __name__ == "__main__":
    main()
