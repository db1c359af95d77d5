"""Stop runs at random moments, and check that resuming loses nothing.

    python scripts/kill_and_resume.py [--kills 50]

Each run of the smoke preset is stopped again and again until it finishes. Its artifacts must then
equal an unbroken run's, byte for byte, and no reply that was saved may have gone missing.
"""

import argparse
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pkgx

SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


def start(out: Path) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-m", "pkgx", "run", "--config", "smoke", "--out", str(out)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def contents(out: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in out.glob("*.jsonl")}


def saved_replies(out: Path) -> set[str]:
    try:
        with closing(sqlite3.connect(f"file:{out / 'cache.sqlite'}?mode=ro", uri=True)) as cache:
            return {key for (key,) in cache.execute("SELECT key FROM replies")}
    except sqlite3.OperationalError:
        return set()  # stopped before it had a cache


def stage_reached(out: Path) -> str:
    if not (out / "config.yaml").exists():
        return "start"
    return next((name for name, state in pkgx.status(out).items() if state != "done"), "end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills, rng, stopped_in = parser.parse_args().kills, random.Random(0), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        clean, began = Path(scratch, "clean"), time.monotonic()
        start(clean).communicate()
        seconds, runs = time.monotonic() - began, 0
        while stopped_in.total() < kills:
            runs += 1
            out, saved, patience = Path(scratch, str(runs)), set[str](), seconds / 16
            while True:
                process = start(out)
                patience *= 1.3  # early stages get their share of stops, and every run ends
                try:
                    process.wait(rng.uniform(0.3, 1) * patience)
                except subprocess.TimeoutExpired:
                    process.send_signal(rng.choice(SIGNALS))
                errors = process.communicate()[1]
                if process.returncode == 0:
                    break
                assert process.returncode in (130, *(-number for number in SIGNALS)), errors
                assert saved <= (saved := saved_replies(out)), "a saved reply was lost"
                stopped_in[stage_reached(out)] += 1
            assert contents(out) == contents(clean), f"run {runs} differs from an unbroken run"
            assert saved_replies(out) == saved_replies(clean)
    print(f"{stopped_in.total()} stops in {runs} runs lost nothing. By stage: {dict(stopped_in)}")


if __name__ == "__main__":
    main()
