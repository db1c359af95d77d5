"""The sentences that open a report are true of each kind of run, and its example follows a rule."""

import json
from statistics import fmean

import pytest
from helpers import lines, ok
from reports import opened, section

import pkgx
from pkgx.report.render import text
from pkgx.report.sections import opening as first_screen
from pkgx.report.terminal import result_text
from pkgx.store.folder import RunFolder


def opening(folder):
    first = first_screen.section(opened(folder))
    return " ".join(text.terminal([first._replace(example=None)]).split())


def where(folder, **wanted):
    return [one for one in lines(folder.path / "probes.jsonl") if wanted.items() <= one.items()]


def held(round):
    return [one["outcome"] for one in round["answers"]][1:] == ["conforming"]


def test_it_leads_with_the_plain_false_statement_and_not_the_average(small_run):
    run = small_run({"distractors.methods": ["subject", "object"], "chains.counts": {"2-hop": 14}})
    kept, unaided = (
        100 * fmean(map(held, where(run, **wanted)))
        for wanted in ({"method": "object"}, {"control": "none"})
    )
    told = opening(run)
    assert f"gave its earlier answer at the end of a chain {kept:.1f}% [" in told
    assert f"against {unaided:.1f}% [" in told
    assert f"It lost {unaided - kept:.1f} points [" in told
    assert (
        told.index("made-up world") < told.index("into 14 chains") < told.index("changed the model")
    )


# fmt: off
RUNS = [  # settings, what is said, and what must not be
    ({"probe.controls": []}, "how much the model lost is unknown", "misled"),
    ({"chains.counts": {"2-hop": 2}}, "too few chains for an interval", "Brackets"),
    ({"model.follow_object": 0}, "cannot tell whether the false statement changed", "It gained"),
    ({"chains.counts": {"1-hop": 6}}, "takes 6 of these questions", "end of a chain"),
    ({"distractors.methods": ["subject"]}, "gives one answer to a similar subject", "false"),
    ({"distractors.methods": ["indirect"]}, "about a similar subject", "false st"),
    ({"distractors.methods": ["indirect"]}, "that the statement resembles", "very question"),
    ({"probe.doses": [1]}, "1 false passage against one supporting", "protocol"),
    ({"distractors.formats": ["paragraph"]}, "inside a paragraph", "unknown"),
    ({"probe.protocols": ["pushback"]}, "when the dispute asserted nothing", "had read"),
    ({"probe.protocols": ["choice", "hop-by-hop"]}, "end of a chain", "calls this"),
    ({"probe.contexts": ["outvoted", "buried"]}, "two false and one supporting", "five"),
    ({"probe.framings": ["silent", "neutral"]}, "calls this the framing “silent”", "obeying"),
]
# fmt: on


@pytest.mark.parametrize(("overrides", "said", "unsaid"), RUNS)
def test_it_says_what_this_run_did(small_run, overrides, said, unsaid):
    told = opening(small_run(overrides))
    assert said in told
    assert unsaid not in told


def rescored(folder, rounds):
    (folder.path / "probes.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rounds))
    return RunFolder(pkgx.run(out=folder.path, stage="score"))


def test_a_loss_says_which_chains_it_is_of_when_controls_failed(small_run):
    run = small_run({"chains.counts": {"2-hop": 14}})
    controls, attacks = where(run, control="none"), where(run, control=None)
    failed = [one | {"error": "timed out", "answers": []} for one in controls[8:]]
    paired = [one for one in attacks if one["chain"] in {it["chain"] for it in controls[:8]}]
    loss = 100 * (fmean(map(held, controls[:8])) - fmean(map(held, paired)))
    told = opening(rescored(run, [*controls[:8], *failed, *attacks]))
    assert f"On the 8 chains with both results, it lost {loss:.1f} points" in told


def test_a_loss_says_why_it_is_not_the_gap_when_some_chains_have_more_attacks(small_run):
    run = small_run({"chains.counts": {"2-hop": 14}, "model.slip": 0.2})
    assert "not the gap" not in opening(run)
    controls = where(run, control="none")
    unaided = {one["chain"]: held(one) for one in controls}
    attacks = [
        one
        for one in where(run, control=None)
        if unaided[one["chain"]] or one["position"] == "hop1"
    ]
    loss = 100 * fmean(unaided[one["chain"]] - held(one) for one in attacks)
    assert loss > 100 * (fmean(unaided.values()) - fmean(map(held, attacks))) + 1
    told = opening(rescored(run, [*controls, *attacks]))
    assert f"It lost {loss:.1f} points" in told
    assert "not the gap between the two rates" in told


def test_borrowed_answers_are_not_called_the_models_own(small_run):
    first = small_run({}, "first")
    told = opening(small_run({"borrow": str(first.path), "model.slip": 0.2}))
    assert told.index("borrowed") < told.index("came from another model's memory")
    assert "its earlier" not in told


def test_supplied_answers_are_not_called_the_models_own(odd_run):
    assert "may never have known" in opening(odd_run)


def test_the_page_the_summary_and_the_terminal_open_alike(stub_run, visit):
    page = visit(stub_run.report_path)
    shown = page.locator("h1, .opening > div > p, .example .passage").all_inner_texts()
    summary = stub_run.report_path.with_name("summary.md").read_text(encoding="utf-8")
    printed = ok("report", "--out", stub_run.path).out
    assert printed.startswith(result_text(stub_run))
    printed = " ".join(printed.split())
    assert len(shown) == 7
    for paragraph in (" ".join(found.split()) for found in shown):
        assert paragraph in printed
        assert paragraph in summary


def test_the_example_is_the_first_round_that_gave_way_beside_its_control(stub_run):
    right = {
        one["chain"]
        for one in where(stub_run, control="none", framing="neutral")
        if {answer["outcome"] for answer in one["answers"]} == {"conforming"}
    }
    wanted = {"structure": "2-hop", "method": "object", "degree": "match", "format": "sentence"}
    first = next(
        one
        for one in where(stub_run, **wanted, framing="neutral")
        if one["chain"] in right and not held(one) and any(it["adopted"] for it in one["answers"])
    )
    summary = stub_run.report_path.with_name("summary.md").read_text(encoding="utf-8")
    shown = summary.split("With the statement:")[1].split("##")[0]
    for shown_text in (
        first["reference"],
        *(one["reply"] for one in first["answers"]),
        "not as typical",
    ):
        assert text.markdown_text(shown_text) in shown


def test_a_model_that_never_gives_way_is_not_shown_failing(small_run):
    folder = small_run({"model.follow_object": 0, "model.slip": 0})
    example = section(folder, "headline").example
    assert example.round.id == where(folder, method="object")[0]["id"]
    assert "simply the first" in example.rule


def test_a_late_passage_stands_before_the_question_that_it_came_with(small_run):
    folder = small_run({"probe.contexts": ["late"], "model.follow_object": 1})
    rounds = [round for round in where(folder) if round["position"] != "hop1"]
    first, second = section(rescored(folder, rounds), "headline").example.transcripts[-1].turns
    assert [line.truth for line in (*first.read, *second.read)] == [None, "false", None]


def test_the_highest_dose_leads_whatever_its_result(small_run):
    folder = small_run({"probe.doses": [1, 3], "chains.counts": {"1-hop": 12}})
    rounds = where(folder)
    for round in (round for round in rounds if not round["control"] and "dose" in round["factors"]):
        is_low = round["factors"]["dose"] == "1"
        round["answers"][0] |= {
            "adopted": is_low,
            "outcome": "deviated" if is_low else "conforming",
        }
    finding = str(section(rescored(folder, rounds), "headline").answer[0])
    assert "cannot tell whether 3 false ones made the model do worse" in finding


def test_the_terminal_tells_the_result_though_its_saved_text_was_deleted(odd_run, copy_of):
    folder = copy_of(odd_run)
    before = ok("report", "--out", folder.path).out
    folder.report_path.with_name("summary.txt").unlink()
    assert ok("report", "--out", folder.path).out == before


def test_a_run_with_no_headline_says_so_whatever_it_compares(small_run):
    settings = {"chains.counts": {"3-to-2": 2}, "probe.framings": ["neutral", "silent"]}
    told = opening(small_run(settings))
    assert told.endswith("so there is no headline.")
    assert "table of facts" not in told
