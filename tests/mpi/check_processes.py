"""Training under mpirun agrees with one process, ends when a process dies, and resumes.

Usage: check_processes.py BUILD_FOLDER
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
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"]


def command(processes: int, program: str, *arguments: object) -> list[str]:
    launcher = [*MPIRUN, str(processes)] if processes > 1 else []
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
        return read_tensors(folder / "tensors")

    for processes, mode in [(2, "shared"), (3, "shared"), (2, "whole")]:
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


def training(folder: Path, name: str, *more: str) -> list[object]:
    flags = "--model transformer --vocab-size 500 --dropout 0 --embedding-size 32 --threads 1"
    flags += " --encoder-layers 1 --decoder-layers 1 --validate-every 50"
    return ["train", *flags.split(), "--train", folder / "pairs.tsv", "--out", folder / name, *more]


def final_loss(model: Path) -> float:
    return json.loads((model / "log.jsonl").read_text().splitlines()[-1])["valid_loss"]


def kill_one_process(processes: int, arguments: list[object], model: Path) -> None:
    words = command(processes, "heed", *arguments)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while not (model / "report.html").exists():
            assert job.poll() is None
            time.sleep(0.01)
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(children[-1]), signal.SIGKILL)
        assert job.wait(timeout=30) != 0


def check_translator(folder: Path) -> None:
    pairs = run(1, "heed", "toy", "translation").stdout.splitlines(keepends=True)
    (folder / "pairs.tsv").write_text("".join(pairs[:1500]))
    for processes in (1, 2, 3):
        result = run(processes, "heed", *training(folder, str(processes), "--steps", "400"))
        assert result.returncode == 0, result.stderr
        assert result.stdout.count("validation BLEU") == result.stderr.count("example:") == 1

    for before, after in [(2, 3), (3, 1)]:
        name = f"{before}-then-{after}"
        arguments = training(folder, name, "--steps", "400", "--resume")
        kill_one_process(before, arguments, folder / name)
        result = run(after, "heed", *arguments)
        assert result.returncode == 0 and "resumed at step" in result.stderr, result.stderr
        assert "resumed at step 400" not in result.stderr

    for name in ("2", "3", "2-then-3", "3-then-1"):
        loss, alone = final_loss(folder / name), final_loss(folder / "1")
        print(f"processes {name}: validation loss {loss:.5f}, against {alone:.5f}")
        assert abs(loss / alone - 1) < 0.01
    assert run(2, "heed", *training(folder, "timed", "--minutes", "0.03")).returncode == 0
    refused = run(2, "heed", *training(folder, "1", "--steps", "400"))
    assert refused.returncode != 0 and "already holds" in refused.stderr


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check_own_model(Path(folder))
        check_translator(Path(folder))


if __name__ == "__main__":
    main()
