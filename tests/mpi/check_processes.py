"""Training under mpirun agrees with one process, ends when a process dies, and resumes.

Usage: check_processes.py BUILD_FOLDER [LAUNCHER [WRONG_LAUNCHER]]

LAUNCHER belongs to the MPI that the programs were built with, and WRONG_LAUNCHER to another.
"""

import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
LAUNCHER = sys.argv[2] if len(sys.argv) > 2 else "mpirun"


def launch(launcher: str, processes: int) -> list[str]:
    """The words that start Open MPI's or MPICH's processes on this machine."""
    version = subprocess.check_output([launcher, "--version"], text=True)
    if "HYDRA" in version:
        options = ["-launcher", "fork", "-hosts", "127.0.0.1"]
    else:
        options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    return [launcher, *options, "-n", str(processes)]


def command(processes: int, program: str, *arguments: object) -> list[str]:
    launcher = launch(LAUNCHER, processes) if processes > 1 else []
    return [*launcher, str(BUILD / program), *map(str, arguments)]


def run(processes: int, program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    words = command(processes, program, *arguments)
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


def read_tensors(path: Path) -> dict[str, tuple[float, ...]]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    places = {name: entry["data_offsets"] for name, entry in json.loads(data[8:start]).items()}
    return {
        name: struct.unpack_from(f"<{(end - begin) // 4}f", data, start + begin)
        for name, (begin, end) in places.items()
    }


def check_own_model(folder: Path) -> None:
    def trained(processes: int, mode: str) -> dict[str, tuple[float, ...]]:
        result = run(processes, "heed_agreement", folder / "tensors", mode)
        assert result.returncode == 0, result.stderr
        assert result.stdout == f"{processes} processes\n", result.stdout
        return read_tensors(folder / "tensors")

    for processes, mode in [(2, "shared"), (3, "shared"), (2, "whole"), (2, "host")]:
        alone, together = trained(1, mode), trained(processes, mode)
        assert alone.keys() == together.keys()
        gradients, weights = (
            max(
                abs(a - b)
                for name in alone
                if name.startswith("gradient") == is_gradient
                for a, b in zip(alone[name], together[name], strict=True)
            )
            for is_gradient in (True, False)
        )
        print(f"{processes} processes, {mode}: gradients {gradients:.0e}, weights {weights:.0e}")
        assert gradients < 1e-5 and weights < 1e-4
    for mode, message in [("fail", "one process failed"), ("leave", "has ended")]:
        result = run(2, "heed_agreement", folder / "tensors", mode)
        assert result.returncode != 0 and message in result.stderr, result.stderr


def check_wrong_launcher(folder: Path, launcher: str) -> None:
    words = [*launch(launcher, 2), *command(1, "heed_agreement", folder / "apart", "shared")]
    result = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert result.returncode != 0 and not (folder / "apart").exists(), result.stderr
    assert "but MPI joined 1" in result.stderr, result.stderr
    print("another library's launcher is an error")


def training(folder: Path, name: str, *more: str) -> list[object]:
    flags = "--model transformer --vocab-size 500 --dropout 0 --embedding-size 32 --threads 1"
    flags += " --encoder-layers 1 --decoder-layers 1 --validate-every 50"
    return ["train", *flags.split(), "--train", folder / "pairs.tsv", "--out", folder / name, *more]


def final_loss(model: Path) -> float:
    return json.loads((model / "log.jsonl").read_text().splitlines()[-1])["valid_loss"]


def heed_processes(root: int) -> list[int]:
    """MPICH puts a proxy between the launcher and the processes that it starts."""
    if Path(f"/proc/{root}/comm").read_text() == "heed\n":
        return [root]
    children = Path(f"/proc/{root}/task/{root}/children").read_text().split()
    return [found for child in children for found in heed_processes(int(child))]


def signal_one_process(processes: int, arguments: list[object], model: Path, number: int) -> str:
    words = command(processes, "heed", *arguments)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
        while not (model / "report.html").exists():
            assert job.poll() is None
            time.sleep(0.01)
        os.kill(heed_processes(job.pid)[-1], number)
        errors = job.communicate(timeout=60)[1].decode()
        assert job.returncode != 0
        return errors


def check_translator(folder: Path) -> None:
    pairs = run(1, "heed", "toy", "translation").stdout.splitlines(keepends=True)
    (folder / "pairs.tsv").write_text("".join(pairs[:1500]))
    for processes in (1, 2, 3):
        result = run(processes, "heed", *training(folder, str(processes), "--steps", "400"))
        assert result.returncode == 0, result.stderr
        assert result.stdout.count("validation BLEU") == result.stderr.count("example:") == 1

    for before, after, number in [(2, 3, signal.SIGKILL), (3, 1, signal.SIGTERM)]:
        name = f"{before}-then-{after}"
        arguments = training(folder, name, "--steps", "400", "--resume")
        errors = signal_one_process(before, arguments, folder / name, number)
        assert ("interrupted and saved" in errors) == (number == signal.SIGTERM), errors
        result = run(after, "heed", *arguments)
        assert result.returncode == 0 and "resumed at step" in result.stderr, result.stderr
        assert "resumed at step 400" not in result.stderr

    for name in ("2", "3", "2-then-3", "3-then-1"):
        loss, alone = final_loss(folder / name), final_loss(folder / "1")
        print(f"processes {name}: validation loss {loss:.5f}, against {alone:.5f}")
        assert abs(loss / alone - 1) < 0.01
    timed = run(2, "heed", *training(folder, "timed", "--minutes", "0.2"))
    assert timed.returncode == 0, timed.stderr
    refused = run(2, "heed", *training(folder, "1", "--steps", "400"))
    assert refused.returncode != 0 and "already holds" in refused.stderr


def check_llama(folder: Path) -> None:
    """It reads the pairs as plain text. Five windows in a batch make uneven shares."""
    flags = "--model llama --vocab-size 300 --dropout 0 --embedding-size 32 --decoder-layers 1"
    flags += " --context-tokens 32 --batch-tokens 160 --steps 400 --validate-every 50 --threads 1"
    flags += " --moving-average 0.9 --resume"

    def arguments(name: str) -> list[object]:
        return ["train", *flags.split(), "--text", folder / "pairs.tsv", "--out", folder / name]

    errors = signal_one_process(3, arguments("llama-3"), folder / "llama-3", signal.SIGTERM)
    assert "interrupted and saved" in errors, errors
    for processes, name in [(1, "llama-1"), (2, "llama-2"), (2, "llama-3")]:
        result = run(processes, "heed", *arguments(name))
        assert result.returncode == 0 and result.stdout.count("nats a byte") == 1, result.stderr
        assert ("resumed at step" in result.stderr) == (name == "llama-3"), result.stderr
        loss, alone = final_loss(folder / name), final_loss(folder / "llama-1")
        print(f"{name}: validation loss {loss:.5f}, against {alone:.5f}")
        assert abs(loss / alone - 1) < 0.01


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check_own_model(Path(folder))
        for launcher in sys.argv[3:]:
            check_wrong_launcher(Path(folder), launcher)
        check_translator(Path(folder))
        check_llama(Path(folder))


if __name__ == "__main__":
    main()
