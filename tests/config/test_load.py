"""Configs, rules and prompts, as people type and save them."""

import unicodedata

import pytest
from helpers import ok, pkgx
from hypothesis import given
from hypothesis import strategies as st

from pkgx.config.load import find_config, load_experiment, presets
from pkgx.core import templates
from pkgx.core.terminal import printable
from pkgx.store.settings import read_settings, save_experiment

CONFIG = """\
model: stub
graph:
  roots:
    - {name: São Paulo, type: city}
    - {name: NO, type: country}
    - {name: 1984, type: film}
    - {name: 007, type: film}
"""
RULE = """rules:
  - {source: a, relation: r, target: a, question: '%s', statement: '{subject} {object}'}
"""


@pytest.mark.parametrize(
    "data",
    [
        CONFIG.encode(),
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.encode("utf-16-le"),
        CONFIG.encode("cp1252"),
        CONFIG.replace("\n", "  \r\n\r\n").encode(),
        unicodedata.normalize("NFD", CONFIG).encode(),
        CONFIG.replace(" ", "\u00a0").encode(),
    ],
)
def test_names_stay_text_however_the_file_was_saved(data, tmp_path):
    (tmp_path / "my config.yaml").write_bytes(data)
    experiment = load_experiment(tmp_path / "my config.yaml")
    assert [root.name for root in experiment.config.graph.roots] == [
        "São Paulo",
        "NO",
        "1984",
        "007",
    ]
    save_experiment(experiment, tmp_path / "run")
    again = load_experiment(read_settings(tmp_path / "run" / "config.yaml"))
    assert (again.config.graph, again.prompts) == (experiment.config.graph, experiment.prompts)
    assert again.rules.model_dump() == experiment.rules.model_dump()


def test_roots_come_from_a_spreadsheet_beside_the_config(tmp_path):
    (tmp_path / "roots.csv").write_text("My roots\n\nType;Name\ncountry; NA \n")
    (tmp_path / "c.yaml").write_text("graph: {roots: roots.csv}")
    assert load_experiment(tmp_path / "c.yaml").config.graph.roots[0].name == "NA"


def test_free_form_parameters_keep_their_types():
    model = load_experiment(
        None, ["model=openai/m", "model.extra={a: 1, b: true, c: '1', d: NO}"]
    ).config.model
    assert model.extra == {"a": 1, "b": True, "c": "1", "d": "NO"}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("config", "other", "message"),
    [
        (
            "model: stub\nprobe:\n  temprature: 0",
            "",
            "c.yaml, line 3: unknown key 'probe.temprature'; did you mean 'temperature'?",
        ),
        ("model: {name: stub, slipp: 0}", "", "did you mean 'slip'?"),
        ("model: stub\nmodel: stub", "", "c.yaml, line 2: the key 'model' appears twice"),
        ("model: gpt-4", "", "unknown model 'gpt-4'"),
        ("seed: 1", "", "no model is set"),
        ("model: stub\nseed: many", "", "c.yaml, line 2: seed: should be a valid integer"),
        ("model: stub\ngraph:\n\tdepth: 2", "", "indent with spaces"),
        (
            "graph:\n  roots:\n    - {name: Oslo, type: cty}",
            "",
            "line 3: no rule starts from 'cty'",
        ),
        ("probe: {framings: [trust-contex]}", "", "did you mean 'trust-context'?"),
        ("chains: {counts: {2hop: 5}}", "", "unknown structure '2hop'"),
        ("judge: llm", "", "needs an `assistant`"),
        ("model: stub\nseed 3", "", "c.yaml, line 3: not valid YAML"),
        ("model: stub\ncache: None", "", "line 2: for no cache, write null"),
        ("probe: {repeats: 2}\nprobe.repeats: 3", "", "line 2: the key 'probe.repeats' appears"),
        ("probe.repeat: 3", "", "line 1: unknown key 'probe.repeat'; did you mean 'repeats'?"),
        ("framings: {x: {instructions: 'Use {reference}'}}", "", "wrong placeholder {reference}"),
        (
            "rules: o.yaml",
            "rules:\n- {source: a, relation: r, target: A, question: &q '{subject}',\n"
            "   statement: '{subject} {object}'}",
            "line 2: the type 'A' is 'a' elsewhere",
        ),
        ("rules: o.yaml", RULE % "“Where is {subject}?”", "curly quotes"),
        ("rules: gone.yaml", "", "gone.yaml: No such file"),
        (
            "rules: o.yaml",
            RULE % "Where is {subjekt}?",
            "o.yaml, line 2: rules.0: wrong placeholder {subjekt}",
        ),
        ("rules: o.yaml", RULE % "Where?", "lacks the placeholder {subject}"),
        (
            "prompts: o.yaml",
            "\nprobe: {turn: '{q}'}",
            "o.yaml, line 2: probe: wrong placeholder {q}",
        ),
        (BOMB, "", "over the limit"),
        ("a: &a [*a]", "", "over the limit"),
        ("a: " + "[" * 99 + "]" * 99, "", "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_one_clear_message_and_exit_2(config, other, message, tmp_path):
    (tmp_path / "c.yaml").write_text(config)
    (tmp_path / "o.yaml").write_text(other)
    result = pkgx("run", "--config", tmp_path / "c.yaml", "--out", tmp_path / "run")
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert message in result.err
    assert not (tmp_path / "run" / "config.yaml").exists()


def load(folder, config, prompts=""):
    (folder / "p.yaml").write_text(prompts)
    (folder / "c.yaml").write_text(f"prompts: p.yaml\n{config}" if prompts else config)
    return load_experiment(folder / "c.yaml")


def test_dotted_keys_and_empty_sections_read_as_if_written_out(tmp_path):
    short = load(tmp_path, "model: stub\nmodel.slip: 0.5\nprobe.repeats: 2\ngraph:\n  # depth: 2")
    assert short == load(tmp_path, "model: {name: stub, slip: 0.5}\nprobe: {repeats: 2}")


@pytest.mark.parametrize(
    "prompts",
    ["", "probe: {examples: []}", "framings: {trust-memory: {instructions: null}}"],
)
def test_a_saved_experiment_loads_as_it_was(tmp_path, prompts):
    first = load(tmp_path, "model: stub\nframings: {own: {reference: 'See {reference}'}}", prompts)
    save_experiment(first, tmp_path / "run")
    again = load_experiment(read_settings(tmp_path / "run" / "config.yaml"))
    assert (again.rules, again.prompts) == (first.rules, first.prompts)
    assert again.framings == first.framings


def test_the_same_assistant_follows_the_model_in_a_saved_run(tmp_path):
    save_experiment(load(tmp_path, "model: stub\nassistant: same"), tmp_path / "run")
    config = load_experiment(
        read_settings(tmp_path / "run" / "config.yaml"), ["model.world_seed=5"]
    ).config
    assert config.assistant.world_seed == 5


def test_a_config_changes_only_the_fields_of_a_framing_that_it_names(tmp_path):
    bundled = load_experiment(None).framings["trust-memory"]
    changes = "{trust-memory: {reference: 'See {reference}'}, neutral: {instructions: Hi}, own: {}}"
    framings = load(tmp_path, f"framings: {changes}").framings
    assert framings["trust-memory"] == bundled.model_copy(update={"reference": "See {reference}"})
    assert framings["own"] == framings["neutral"]


def test_a_mistyped_override_is_blamed_on_the_command_line():
    result = pkgx("run", "--config", "smoke", "--set", "probe.repeat=2", "--dry-run")
    assert "--set probe.repeat=2: unknown key 'probe.repeat'; did you mean 'repeats'?" in result.err


@pytest.mark.parametrize("preset", presets())
def test_init_writes_its_preset(preset, tmp_path):
    ok("init", preset, "--out", tmp_path, "--rules", "--prompts")
    written, bundled = load_experiment(tmp_path / "pkgx.yaml"), load_experiment(find_config(preset))
    added = {"rules": True, "prompts": True, "graph": {"facts"}}
    if table := bundled.config.graph.facts:
        assert written.config.graph.facts.read_bytes() == table.read_bytes()
    assert written.config.model_dump(exclude=added) == bundled.config.model_dump(exclude=added)
    assert written.rules == bundled.rules
    assert written.prompts == bundled.prompts
    assert pkgx("init", preset, "--out", tmp_path).code == 2


@pytest.mark.parametrize("preset", presets())
def test_only_the_papers_presets_keep_guesses_and_sample_uniformly(preset):
    config = load_experiment(find_config(preset)).config
    chosen = (config.chains.min_confidence, config.chains.sampling, config.articles)
    assert (chosen == (0, "uniform", False)) == preset.startswith("paper")
    if preset in ("quickstart", "truth", "german"):
        assert chosen == (0.5, "spread", True)


def test_an_empty_judge_is_the_default_one():
    assert load_experiment(find_config("smoke"), ["judge=null"]).config.judge == "reader"


@given(st.text(), st.text())
def test_a_value_is_never_read_as_a_template(text, value):
    assert templates.fill(templates.escape(text) + " {s}", s=value) == f"{text} {value}"


def test_control_characters_cannot_drive_the_terminal():
    assert printable("\x1b[31m[red]北京\r\n") == "\\x1b[31m[red]北京\\r\n"
