"""The slow checks of the course, through ./run as a reader would use it.

Usage: check_course.py claims|answers [--short] [N...]
  claims   every tutorial confirms all that its page claims, on three seeds
  answers  every exercise's answer compiles and runs; its output is printed
  --short  runs the answers in the form that the tests use
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLAYGROUND = ROOT / "playground" / "course_check.cpp"
NEEDS_DOWNLOAD = "pretrained"


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(ROOT / "run"), *arguments], capture_output=True, text=True)


def check_claims(number: str, folder: str) -> None:
    for seed in "123":
        began = time.monotonic()
        result = run("tutorial", number, "--seed", seed, "--out", folder)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "confirmed: " in result.stdout, result.stdout
        assert "NOT CONFIRMED" not in result.stdout, result.stdout
        last = result.stdout.splitlines()[-1]
        assert re.fullmatch(r"learned: \w+ [\d.]+ -> [\d.]+", last), last
        seconds = time.monotonic() - began
        print(f"tutorial {number}, seed {seed}, {seconds:.0f} s: {last}", flush=True)


def check_answers(number: str, page: Path, flags: list[str]) -> None:
    for diff in re.findall(r"```diff\n(.*?)```", page.read_text(), re.DOTALL):
        old, new = (
            "\n".join(line[1:] for line in diff.splitlines() if line[0] == sign) for sign in "-+"
        )
        assert run("new", PLAYGROUND.stem, "--from", number).returncode == 0
        try:
            assert run("new", PLAYGROUND.stem).returncode == 1  # it is never overwritten
            PLAYGROUND.write_text(PLAYGROUND.read_text().replace(old, new, 1))
            result = run("play", PLAYGROUND.stem, *flags)
        finally:
            PLAYGROUND.unlink()
        assert "learned: " in result.stdout, result.stderr  # some answers spoil the learning
        print(f"tutorial {number}:\n{diff}{result.stdout}", flush=True)


def main() -> None:
    mode = sys.argv[1]
    chosen = [word for word in sys.argv[2:] if word.isdigit()]
    flags = [word for word in sys.argv[2:] if not word.isdigit()]
    with tempfile.TemporaryDirectory() as folder:
        for page in sorted((ROOT / "tutorials").glob("[0-9][0-9]_*.md")):
            number = str(int(page.name[:2]))
            if number not in chosen and (chosen or NEEDS_DOWNLOAD in page.name):
                continue
            if mode == "claims":
                check_claims(number, folder)
            else:
                check_answers(number, page, ["--out", folder, *flags])


if __name__ == "__main__":
    main()
