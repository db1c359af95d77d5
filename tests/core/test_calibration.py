"""The quick version of scripts/calibrate.py."""

import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "calibrate.py"))


def test_the_interval_mostly_covers_a_planted_effect():
    assert sum(SCRIPT["covered"](seed)["effect"] for seed in range(20)) >= 17


def test_contrasts_rarely_fire_with_no_effect_planted():
    assert sum(map(SCRIPT["fires"], range(6))) <= 1
