"""The recipes of docs/your-models.md, run as they stand on a real model."""

import json
import re
import shlex
from pathlib import Path

from helpers import ok

import pkgx

PAGE = Path(__file__).parents[2] / "docs" / "your-models.md"


def test_every_recipe_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipes = PAGE.read_text(encoding="utf-8").split("\n## Recipes\n")[1].partition("\n## ")[0]
    names = {}
    blocks = re.findall(r"(?:Save this as `(\S+)`:\s+)?```(\w+)\n(.*?)```", recipes, re.DOTALL)
    for file, language, text in blocks:
        if language == "python":
            exec(text, names)
        elif language == "bash":
            command = text.replace("\\\n", "").removesuffix(" > comparison.json\n")
            record = json.loads(ok(*shlex.split(command)[1:]).out)
        else:
            Path(file).write_text(text)

    assert (record["common_chains"] >= 5, record["gates"][0]["failed"]) == (True, False)
    runs = ("lora/model=SmolLM2-135M-Instruct", "lora/model=my-lora", "ablated")
    controls = (pkgx.load(f"results/{run}", "hops").query("control == 'none'") for run in runs)
    assert len({hops.set_index("subject").confidence["France"] for hops in controls}) == 3
    effects = names["table"].query("metric == 'effect' and level == 'object-match'")
    assert set(effects.query("run == 'lookup'").value) == {0}
    assert 0 < abs(names["fit"].rvalue) < 1
