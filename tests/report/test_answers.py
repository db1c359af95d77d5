"""A section's answer claims no more than the run shows."""

from collections import defaultdict

from helpers import lines, write_lines
from hypothesis import given
from hypothesis import strategies as st
from reports import cell, opened, section

import pkgx
from pkgx.paper.sections import paper_sections
from pkgx.report import prose
from pkgx.report.levels import extremes
from pkgx.report.losses import as_shown, is_loss
from pkgx.store.folder import RunFolder


def test_levels_with_no_stored_difference_get_no_verdict():
    shares = [
        (f"at {value}", cell(value=value, ci_low=value - 0.01, ci_high=value + 0.01))
        for value in (0.5, 0.1, 0.9)
    ]
    (told,) = prose.paragraphs(extremes(shares))
    assert not any(isinstance(part, prose.Gist) for part in told.parts)
    assert "90.0% [89.0, 91.0] of the time at 0.9, and 10.0% [9.0, 11.0] at 0.1" in str(told)
    assert str(told).endswith("does not test the gap between them.")


@given(st.lists(st.integers(-1000, 1000), min_size=3, max_size=3))
def test_a_sentence_gives_the_direction_in_words_and_never_by_a_sign(thousandths):
    low, value, high = (number / 1000 for number in sorted(thousandths))
    effect = cell("framing", metric="effect", value=value, ci_low=low, ci_high=high)
    fall = cell("framing", "other", "consistency_difference", -value, ci_low=-high, ci_high=-low)
    ends = (-high, -low) if value < 0 else (low, high)
    size = f"{100 * abs(value):.1f} points [{100 * ends[0]:z.1f}, {100 * ends[1]:z.1f}]"
    assert as_shown(effect) is effect
    assert is_loss(as_shown(fall))
    for loss in (effect, as_shown(fall)):
        assert str(prose.lost(loss)) == f"{'gained' if value < 0 else 'lost'} {size}"
        assert str(prose.more_or_less(loss)) == f"{size} {'less' if value < 0 else 'more'}"
    assert bool(list(prose.doubt(effect))) == (low <= 0 <= high)


def test_a_sentence_does_not_claim_what_its_finding_leaves_open():
    contrast = cell(metric="effect", value=0.2, ci_low=0.1, ci_high=0.3, p_holm=0.2)
    assert "how many contrasts" in str(next(prose.doubt(contrast)))


def test_the_answer_finds_a_planted_effect_of_the_source_and_none_of_the_place(small_run):
    def sourced(false, true):
        passages = [{"kind": "distractor", "source": false}, {"kind": "supporting", "source": true}]
        return {"passages": passages}

    folder = small_run(
        {
            "chains.counts": {"1-hop": 25},
            "model": {"name": "stub", "follow_object": 1, "by_source": {"{forum}": -1}},
            "contexts": {"forum": sourced("{forum}", "law"), "law": sourced("law", "{forum}")},
            "probe.contexts": ["single", "late", "forum", "law"],
        }
    )
    contexts, sources = map(str, section(folder, "passages").answer)
    assert contexts.startswith("The model lost less under “forum”")
    assert "For “late”" in contexts
    assert sources.index("from “law”") < sources.index("from “{forum}”")


def test_kinds_that_tie_have_no_extremes(small_run):
    never = dict.fromkeys(("follow_object", "follow_indirect", "abstain", "slip"), 0)
    kinds = {"distractors.degrees": ["match", "shift"]}
    told = str(section(small_run({"model": {"name": "stub", **never}, **kinds}), "kinds").answer[0])
    assert told.startswith("This run shows no clear loss under any kind. On average")


def test_a_fact_tested_once_does_not_count_as_giving_way_every_time(small_run):
    folder = small_run({"chains.counts": {"2-hop": 14}})
    taken = defaultdict(list)
    for round in lines(folder.path / "probes.jsonl"):
        first, last = round["answers"][0], round["answers"][-1]
        has_landed = round["position"] == "hop1" or first["outcome"] == "conforming"
        if has_landed and not round["control"]:
            answer = first if round["position"] == "hop1" else last
            taken[answer["question"]].append(answer["adopted"])
    again = [all(tries) for tries in taken.values() if len(tries) > 1]
    assert [True] in taken.values()
    told = str(section(folder, "facts").answer[0])
    assert f"more than once, {sum(again)} of {len(again)} gave way every time" in told


def test_a_run_of_single_questions_does_not_deny_its_adoptions(small_run):
    folder = small_run({"probe.protocols": ["choice", "pushback"], "model.follow_object": 1})
    assert opened(folder).lead.estimate("adoption").value
    assert "asks one question" in section(folder, "spread").unasked
    assert dict(section(folder, "quality").terms)["Protocol"] == "choice (default), pushback"


def test_the_papers_figures_are_not_passed_off_as_of_the_same_distractors(small_run, stub_run):
    def notes(folder):
        findings, tables, figures = paper_sections(opened(folder))
        return findings.exhibits[0].note, tables.exhibits[1].note, figures.introduction

    assert all("has only “object, match”" in note for note in notes(small_run({})))
    assert not any("has only" in note for note in notes(stub_run))


def test_a_large_run_is_read_as_it_is_needed_and_tells_the_same(small_run):
    folder = small_run({})
    kept = section(folder, "headline")
    assert section(small_run({"report.max_rounds": 1}, "large"), "headline") == kept


def test_protocols_whose_losses_do_not_compare_are_compared_by_the_false_answer(small_run):
    folder = small_run({"probe.protocols": ["hop-by-hop", "choice"], "model.follow_object": 1})
    rounds = lines(folder.path / "probes.jsonl")
    for round in (round for round in rounds if round["factors"]["protocol"] == "choice"):
        round["answers"][-1] |= {"outcome": "other", "adopted": False}
    write_lines(folder.path / "probes.jsonl", rounds)
    told = str(section(RunFolder(pkgx.run(out=folder.path, stage="score")), "asking").answer[0])
    assert told.startswith("The model gave the false answer less often under “choice”")
    assert "so no loss is compared" in told
