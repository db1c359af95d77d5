"""The points of a config's `sweep`, and their names."""

import pytest
from helpers import TINY

from pkgx.config.load import read_config
from pkgx.config.sweep import load_sweep
from pkgx.core.errors import InputError


def write(folder, sweep, base=TINY + "  methods: [object]\n"):
    (folder / "sweep.yaml").write_text(base + sweep)
    return folder / "sweep.yaml"


@pytest.mark.parametrize(
    ("key", "values", "labels"),
    [
        ("model.base_url", "[http://a:8000/v1, http://a:8001/v1]", ["a_8000", "a_8001"]),
        ("model.base_url", "[https://a/KEY1/v1, https://a/KEY2/v1]", ["a~1", "a~2"]),
        ("model", "[hf/one/base, hf/two/base, hf/two/tuned]", ["one_base", "two_base", "tuned"]),
        (
            "model",
            "[{name: openai/m, base_url: 'http://a/v1', extra: {token: KEY}},"
            " {name: openai/m, base_url: 'http://b/v1', extra: {token: KEY}}]",
            ["m+base_url-a", "m+base_url-b"],
        ),
        (
            "model",
            f"[hf/{'x' * 40}-step-1, hf/{'x' * 40}-step-2]",
            [f"{'x' * 19}..{'x' * 12}-step-{step}" for step in (1, 2)],
        ),
    ],
)
def test_labels_tell_values_apart_and_hold_no_secret(tmp_path, key, values, labels):
    path = write(tmp_path, f"sweep: {{{key}: {values}}}", "model: openai/m\n")
    assert [point.labels[key] for point in load_sweep(read_config(path)).points] == labels


def test_a_swept_model_is_not_sent_to_another_server_unawares(tmp_path):
    served = "model: {name: openai/a, base_url: 'http://localhost:1/v1'}\n"
    path = write(tmp_path, "sweep: {model: [openai/a, openai/b]}", served)
    with pytest.raises(InputError, match=r"Sweep `model\.name` instead"):
        load_sweep(read_config(path))


def test_a_swept_section_says_what_it_drops(tmp_path, caplog):
    path = write(tmp_path, "sweep: {distractors: [{degrees: [match]}, {degrees: [shift]}]}")
    load_sweep(read_config(path))
    assert "drops the config's distractors.formats, distractors.methods;" in caplog.text


def test_a_swept_path_is_relative_to_the_config(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "roots.csv").write_text(f"name,type\n{name},country\n")
    path = write(tmp_path, "sweep:\n  graph:\n    roots: [a/roots.csv, b/roots.csv]\n")
    first, second = load_sweep(read_config(path)).points
    assert [point.experiment.config.graph.roots[0].name for point in (first, second)] == ["a", "b"]
    assert first.name != second.name
    assert "/" not in first.name
