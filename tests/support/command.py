"""The installed command, run as a user would run it."""

import json
import subprocess
import sys
from pathlib import Path


def pkgx(*arguments):
    command = [Path(sys.executable).with_name("pkgx"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def records(folder, artifact):
    with (folder / f"{artifact}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
