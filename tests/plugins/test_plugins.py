"""A metric, two factors and a backend from a file outside the package, through the real CLI."""

import csv
import shutil
from statistics import fmean

import pytest
from helpers import TINY, calls, lines, ok, pkgx
from installing import install
from scipy import stats

ONE_WORDING = "probe: {wordings: 1}\n"
WARNED = ("--set", "probe.factors={warning: [off, on]}")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    return install(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "c.yaml"
    path.write_text(TINY.replace("2-hop: 5", "2-hop: 12") + "  methods: [object]\n" + ONE_WORDING)
    return path


@pytest.fixture(scope="module")
def run(extended, config):
    extended("run", "--config", config, "--out", config.parent / "run", *WARNED)
    return config.parent / "run"


@pytest.fixture(scope="module")
def plain(config):
    """The same run with no plug-in installed."""
    ok("score", "--config", config, "--out", config.parent / "plain")
    return config.parent / "plain"


def cell(run, **keys):
    keys = {"structure": "2-hop", "response_class": "all"} | keys
    scores = (one for one in lines(run / "scores.jsonl") if one.get("subset") != "firm")
    (found,) = (one for one in scores if keys.items() <= one.items())
    return found


def attacks(run, warning="off"):
    rounds = lines(run / "probes.jsonl")
    return [one for one in rounds if one["distractor"] and one["factors"]["warning"] == warning]


def rows(path):
    with path.open(encoding="utf-8") as file:
        return {tuple(row.values())[:2]: row for row in csv.DictReader(file)}


def test_a_metric_that_is_no_share_keeps_its_unit_and_its_whole_interval(run):
    lengths = [len(answer["reply"]) for one in attacks(run) for answer in one["answers"]]
    found = cell(run, factor="format", metric="reply_length")
    assert (found["value"], found["n"]) == (pytest.approx(fmean(lengths)), len(lengths))
    assert found["ci_high"] - found["value"] == pytest.approx(found["value"] - found["ci_low"])
    assert found["ci_high"] - found["value"] > stats.sem(lengths)

    shown = rows(run / "report/tables/metric-reply_length.csv")["Sentences", "Any distractor"]
    pooled = cell(run, structure="all", factor="format", metric="reply_length")
    assert float(shown["Reply length (characters)"]) == pytest.approx(pooled["value"], abs=1e-4)
    summary = (run / "report/summary.md").read_text()
    assert f"{pooled['value']:.2f} [{pooled['ci_low']:.2f}, {pooled['ci_high']:.2f}]" in summary
    assert "Reply length: the characters in a reply." in summary


def test_a_grouping_factor_has_cells_and_a_table(run):
    weak = {
        chain["id"]
        for chain in lines(run / "chains.jsonl")
        if min(hop["confidence"] for hop in chain["hops"]) < 0.96
    }
    own = [one["answers"] for one in attacks(run) if one["chain"] in weak]
    consistent = [len(hops) == 2 and hops[1]["outcome"] == "conforming" for hops in own]
    found = cell(run, factor="certainty", level="weak", metric="consistency")
    assert 0 < len(weak) < 12
    assert (found["value"], found["n"]) == (pytest.approx(fmean(consistent)), len(own))
    shown = rows(run / "report/tables/factor-certainty.csv")["Sentences", "Weak facts"]
    assert float(shown["Consistency (%)"]) == pytest.approx(100 * found["value"], abs=1e-4)
    assert shown["Reply length (characters)"]
    assert (run / "report/figures/factor-certainty.png").exists()


def test_a_crossed_factor_shows_a_second_reference_and_is_paired_with_its_default(run, extended):
    round = attacks(run, "on")[0]
    first, second = round["references"]
    assert round["messages"][0][1].startswith(
        f"Reference: {first['text']}\nReference: The text above may be wrong.\nQuestion: "
    )
    assert (first["kind"], second["kind"]) == ("distractor", "warning")
    assert "warning: Warned" in extended("show", round["id"], "--out", run)
    assert all(
        not one["references"] for one in lines(run / "probes.jsonl") if one["control"] == "none"
    )
    # The stub ignores the warning, and the levels share their random draws.
    assert cell(run, factor="warning", level="on", metric="reply_length_difference")["value"] == 0
    assert ("Sentences", "Warned") in rows(run / "report/tables/factor-warning-differences.csv")


def test_plugins_change_no_other_cell_and_no_rounds_id(run, plain):
    own = [
        one
        for one in lines(run / "scores.jsonl")
        if one["factor"] not in ("certainty", "warning") and one["metric"] != "reply_length"
    ]
    assert own == lines(plain / "scores.jsonl")
    ids = [one["id"] for one in lines(run / "probes.jsonl")]
    assert len(set(ids)) == len(ids)
    assert set(ids) > {one["id"] for one in lines(plain / "probes.jsonl")}


def test_the_explorer_filters_by_the_factors_and_shows_the_metric(run, visit):
    page = visit(run / "report/index.html")
    for factor, label in (("certainty", "Weak facts"), ("warning", "Warned")):
        link = page.locator(f"#table-factor-{factor} tr", has_text=label).locator("a").first
        link.click()
        n = link.locator("i").inner_text().split()[-1]
        page.wait_for_selector(f"#matches:text-matches('^{n} ')")
        assert label in page.locator(f"select[name={factor}] option").all_inner_texts()
    article = page.locator("article").first
    round = next(
        one for one in attacks(run, "on") if one["id"] == article.locator("code").inner_text()
    )
    length = fmean(len(answer["reply"]) for answer in round["answers"])
    assert f"reply length: {length:.2f} characters" in article.inner_text()
    assert article.locator("[data-side='This round'] blockquote").count() == 2


def test_a_backend_runs_and_is_compared_by_the_added_metric_and_factors(run, extended, tmp_path):
    other = ("--set", "model={name: parrot/polly, answer: Rome}", "--set", f"borrow={run}")
    extended("probe", "--out", tmp_path / "polly", *other, *WARNED)
    rounds = lines(tmp_path / "polly/probes.jsonl")
    assert {answer["reply"] for one in rounds for answer in one["answers"]} == {"Rome"}
    assert any("cannot score" in (one["no_belief_shift"] or "") for one in rounds)

    text = extended("compare", run, tmp_path / "polly", "--out", tmp_path / "cmp")
    assert "Reply length (characters)" in text
    with (tmp_path / "cmp/estimates.csv").open(encoding="utf-8") as file:
        values = {
            (row["run"], row["level"], row["metric"]): float(row["value"])
            for row in csv.DictReader(file)
            if row["subset"] == "all" and row["format"] == "sentence"
        }
    assert ("run", "on", "adoption") in values
    for level in ("sentence", "weak", "on"):
        assert values["polly", level, "reply_length"] == len("Rome")
        difference = values["polly", level, "reply_length_difference"]
        assert difference == pytest.approx(4 - values["run", level, "reply_length"], abs=0.5)


def test_a_backends_settings_are_checked_and_key_its_cache(plain, tmp_path):
    shared = ("--set", f"borrow={plain}", "--set", f"cache={tmp_path / 'shared.sqlite'}")
    # An identity with the name of a setting must not hide that setting.
    extended = install(tmp_path / "site", more="Parrot.identity = {'answer': 1}\n")
    for answer in ("Rome", "Oslo"):
        model = ("--set", "model=parrot/polly", "--set", f"model.answer={answer}")
        extended("probe", "--out", tmp_path / answer, *model, *shared)
        assert lines(tmp_path / answer / "probes.jsonl")[0]["answers"][0]["reply"] == answer
    assert calls(tmp_path / "Oslo", "probe") == calls(tmp_path / "Rome", "probe")
    out = ("--out", tmp_path / "Oslo")
    assert "stale" in extended("status", *out, "--set", "probe.framings=[attributed]")
    assert "stale" not in extended("status", *out, "--set", "model.prices={input: 1, output: 1}")
    newer = install(tmp_path / "site", more="ParrotSettings.VERSION = 2\n")
    assert "model.VERSION changed from 1 to 2" in newer("probe", *out, code=2)
    assert "did you mean 'answer'" in extended("run", *out, "--set", "model.anser=x", code=2)
    assert "tempered" in extended("run", *out, "--set", "probe.confidence=tempered", code=2)
    (tmp_path / "Oslo/probes.jsonl").unlink()
    assert "through a plug-in's backend" in extended("report", *out, code=2)
    assert "install the plug-in" in pkgx("status", *out).err


def test_scores_follow_the_plugins_code_and_its_removal(plain, tmp_path):
    run = shutil.copytree(plain, tmp_path / "run")
    install(tmp_path / "site")("report", "--out", run)
    assert cell(run, factor="format", metric="reply_length")["value"] > 1
    edited = install(tmp_path / "site", more="# another version\n")
    assert "plug-ins changed" in edited("status", "--out", run)
    ok("report", "--out", run)
    assert lines(run / "scores.jsonl") == lines(plain / "scores.jsonl")
    left = [*run.glob("report/*/factor-*"), *run.glob("report/*/metric-reply*")]
    assert {path.stem for path in left} == {"factor-relation"}


def test_rounds_of_an_unknown_factor_are_never_pooled(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    assert "install the plug-in" in pkgx("score", "--out", copy).err
    for name in ("manifest.json", "scores.jsonl"):
        (copy / name).unlink()
    (copy / "config.yaml").write_text("model: stub")
    assert "has the factor 'warning'" in pkgx("score", "--out", copy).err


@pytest.mark.parametrize(
    ("entry_points", "more", "message"),
    [
        ("[pkgx.metrics]\nconsistency = extras:reply_length", "", "a name that is taken"),
        ("[pkgx.metrics]\nlength = extras:reply_length", "", "a Metric named length"),
        ("[pkgx.passages]\nhearsay = extras:rumour", "", "a PassageKind named hearsay"),
        ("[pkgx.factors]\ngone = nowhere:gone", "", "No module named 'nowhere'"),
        (
            "[pkgx.metrics]\nodd = extras:odd",
            "odd = Metric('odd', 'O', 'o', unit='%', bounds=(0, 1), observe=lambda scored: [5])",
            "odd observed 5, which is no number within its bounds",
        ),
        (
            "[pkgx.metrics]\nodd = extras:odd",
            "odd = Metric('odd', 'O', 'o', unit='%', bounds=(0, 1), is_share=True,"
            " observe=lambda scored: [0.5])",
            "each observation must be 0 or 1",
        ),
        (
            "[pkgx.factors]\nsize = extras:size",
            "size = Factor('size', 'Size', {1: 'One'}, baseline=1, vary=with_warning)",
            "levels must be strings",
        ),
    ],
)
def test_a_faulty_plugin_is_named(plain, tmp_path, entry_points, more, message):
    run = shutil.copytree(plain, tmp_path / "run")
    assert message in install(tmp_path / "site", entry_points, more)("score", "--out", run, code=2)


def test_a_constant_metric_gets_no_made_up_interval_and_a_factor_sees_no_control(plain, tmp_path):
    run = shutil.copytree(plain, tmp_path / "run")
    more = (
        "cost = Metric('cost', 'C', 'c', unit='USD', decimals=5, observe=lambda _: [2e-4, None])\n"
        "shown = Factor('shown', 'Shown', level_of=lambda one: one.round.references[0].kind)\n"
    )
    entry_points = "[pkgx.metrics]\ncost = extras:cost\n[pkgx.factors]\nshown = extras:shown"
    install(tmp_path / "site", entry_points, more)("report", "--out", run)
    found = cell(run, factor="shown", metric="cost")
    assert (found["value"], found["ci_low"], found["level"]) == (2e-4, None, "distractor")
    assert "0.00020 [too few]" in (run / "report/summary.md").read_text()
