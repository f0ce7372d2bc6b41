"""Kills training at 100 random moments. Every resumed run must end with the unbroken run's bits.

Usage: check_kills.py HEED
"""

import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KILLS = 100
HEED = sys.argv[1]
# Several epochs with dropout and averaging, and so many saves that kills often land in one.
SETTINGS = (
    "--model transformer --tokens word --embedding-size 64 --encoder-layers 1 --decoder-layers 1 "
    "--batch-tokens 256 --hold-out 4 --dropout 0.1 --steps 30 --validate-every 2 --keep best "
    "--average 3 --threads 2 --resume"
)


def start(work: Path, name: str) -> subprocess.Popen[bytes]:
    files = ["--train", str(work / "pairs.tsv"), "--out", str(work / name)]
    return subprocess.Popen(
        [HEED, "train", *files, *SETTINGS.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def outcome(folder: Path) -> tuple[list[str], list[bytes], list[object]]:
    """All that a run leaves, apart from its times."""
    names = sorted(path.name for path in folder.iterdir())
    kept = ["model.safetensors", "config.json", "tokenizer.json", "valid.tsv"]
    log = (folder / "log.jsonl").read_text().splitlines()
    losses: list[object] = [{**json.loads(line), "seconds": 0} for line in log]
    return names, [(folder / name).read_bytes() for name in kept], losses


def main(work: Path) -> None:
    pairs = subprocess.check_output([HEED, "toy", "translation"]).splitlines(keepends=True)
    (work / "pairs.tsv").write_bytes(b"".join(pairs[:150]))
    began = time.monotonic()
    assert start(work, "whole").wait() == 0
    seconds = time.monotonic() - began
    expected = outcome(work / "whole")

    moments = random.Random(1)
    folder = work / "broken"
    kills = in_saves = 0
    while kills < KILLS:
        process = start(work, "broken")
        time.sleep(moments.uniform(0, seconds))
        process.kill()
        assert process.wait() in (0, -signal.SIGKILL)
        if process.returncode != 0:
            kills += 1
            in_saves += any(folder.glob("*.partial"))
            if (folder / "config.json").exists():  # then the folder holds a whole model
                command = [HEED, "translate", str(folder)]
                assert subprocess.check_output(command, input=b"The man sleeps.\n").strip()
            assert start(work, "broken").wait() == 0, f"cannot resume after kill {kills}"
        assert outcome(folder) == expected, f"another result after kill {kills}"
        shutil.rmtree(folder)
    assert in_saves > 0, "no kill landed in a save"
    print(f"{kills} kills, {in_saves} of them in a save: every resumed run has the same bits")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
