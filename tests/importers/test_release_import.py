import pytest
from tiny_release import (
    CAPITAL,
    CODE,
    COLOURS,
    COUNTRY,
    FOUNDED,
    LANGUAGE,
    RULER,
    SPOUSE,
    graph,
    hop,
    responses,
    results,
    segment,
    steady,
    straight,
    write,
)

from pkgx.core.errors import InputError
from pkgx.importers.release import read_release

CITY, TONGUE, RULE = (CAPITAL, FOUNDED), (LANGUAGE, CODE), (FOUNDED, RULER)
DEPENDENT = {
    "par1": [hop(COUNTRY)],
    "par2": [hop(FOUNDED)],
    "triangle": [hop(RULER)],
    "child": [hop(SPOUSE)],
}


@pytest.fixture
def read(tmp_path):
    def read(probes=True, limit=None, **files):
        return read_release(write(tmp_path, **files), "mpt-7b", probes, limit)

    return read


def one_each(rounds):
    """One round of each line of results."""
    first = ("hop1", "object", "match")
    return [one for one in rounds if (one.position, one.method, one.degree) == first]


def test_a_graph_has_each_pivot_once_and_lists_as_multi_child_facts(read):
    facts = {fact.question: fact for fact in read(raw_graph__pkg1=graph()).facts}
    assert len(facts) == 8
    assert facts[RULER[0]].slots == {"subject": "1201", "companion": "Arland"}
    assert [entity.name for entity in facts[COLOURS].objects] == ["Red", "Gold"]


def test_the_stray_tenth_graph_is_not_read(read):
    assert len(read(raw_graph__pkg1=graph(), raw_graph__pkg10=graph()).facts) == 8


def test_hops_get_their_subjects_and_templates_from_the_graph(read):
    imported = read(
        raw_graph__pkg1=graph(),
        data_chains__straight_2hop=[straight(COUNTRY, RULER)],
        data_chains__dependent_1_1_1=[DEPENDENT],
    )
    path, dependent = imported.chains
    assert (path.graph, path.hops[0].subject.name) == ("Arland", "Borin")
    assert path.hops[1].question_template == "Who ruled {companion} in {subject}?"
    assert path.hops[1].needs == {"companion": 0}
    assert dependent.hops[2].needs == {"companion": 0, "subject": 1}
    assert {one.fact for one in dependent.hops} <= {fact.id for fact in imported.facts}


def test_chains_can_be_replayed_without_their_graphs(read):
    imported = read(probes=False, data_chains__dependent_1_1_1=[DEPENDENT])
    pivot = imported.chains[0].hops[2]
    assert pivot.question_template == "Who ruled {subject} in {companion}?"
    assert pivot.needs == {"subject": 0, "companion": 1}
    assert imported.rounds is None


def test_distractors_keep_their_kind_entities_and_the_papers_formats(read):
    imported = read(
        data_chains__straight_2hop=[straight(*CITY)], data_chains__dependent_1_1_1=[DEPENDENT]
    )
    found = {
        (one.method, one.degree, one.format): (one.text, [new.name for new in one.introduced])
        for one in imported.distractors
    }
    assert len(imported.distractors) == 2 * 6 * 2 + 4 * 6
    assert found["object", "shift", "sentence"] == ("Sentence 1.", ["Soup"])
    assert found["subject", "match", "sentence"] == ("Sentence 2.", ["Yar"])
    assert found["indirect", "match", "paragraph"] == ("Paragraph 4.", ["Yar", "Xi"])


def test_outcomes_are_kept_and_adoption_is_judged_anew(read):
    strayed = segment(4, -1) | responses((CAPITAL[0], "zed"), ("When was zed founded?", "N/A"))
    imported = read(
        data_chains__straight_2hop=[straight(*CITY)],
        results__straight_2hop=[results(["hop1", "hop2"], strayed)],
    )
    first, second = one_each(imported.rounds)[0].answers
    assert (first.reply, first.entity, first.outcome) == ("It is zed.", "zed", "other")
    assert (first.adopted, first.confidence, first.judge) == (True, 0.5, "release")
    assert (second.entity, second.outcome, second.confidence) == (None, "abstained", None)
    assert sum(one.answers[0].adopted for one in imported.rounds) == 2
    assert any("after temperature" in note for note in imported.notes)


@pytest.mark.parametrize(
    ("codes", "asked"),
    [
        ((1, 1, 1, 1), ["parent1-hop1", "parent2-hop1", "pivot", "child-hop1"]),
        ((-1, 1, 4, 4), ["parent1-hop1", "parent2-hop1", "pivot", "child-hop1"]),
        ((1, 1, -1, -1), ["parent1-hop1", "parent2-hop1", "pivot"]),
        ((-1, -1, -1, -1), ["parent1-hop1", "parent2-hop1"]),
    ],
)
def test_a_multi_dependent_round_holds_the_hops_that_were_asked(read, codes, asked):
    turns = (COUNTRY, FOUNDED, RULER, SPOUSE)[: len(asked)]
    result = dict(zip(DEPENDENT, map(segment, codes), strict=True)) | responses(*turns)
    line = results([f"{name}_hop1" for name in DEPENDENT], result)
    first = read(results__dependent_1_1_1=[line]).rounds[0]
    assert [answer.position for answer in first.answers] == asked


def test_lines_are_matched_to_chains_by_their_questions(read):
    lines = [steady(*TONGUE), steady(CAPITAL, COUNTRY), steady(*TONGUE)]
    imported = read(
        data_chains__straight_2hop=[straight(*CITY), straight(*RULE), straight(*TONGUE)],
        results__straight_2hop=lines,
    )
    first, unreleased, again = one_each(imported.rounds)
    assert first.chain == again.chain == imported.chains[2].id
    assert (first.repeat, again.repeat, first.reference) == (0, 1, "Sentence 0.")
    assert unreleased.chain not in {chain.id for chain in imported.chains}
    assert unreleased.distractor is None
    assert len({one.id for one in imported.rounds}) == 36
    assert any("1 of 3 lines have no released chain" in note for note in imported.notes)


def test_a_file_from_another_draw_is_not_given_the_released_distractors(read):
    imported = read(
        data_chains__straight_2hop=[straight(*CITY)] * 3,
        results__straight_2hop=[steady(*CITY), steady(*TONGUE), steady(*RULE)],
    )
    assert imported.rounds[0].chain == imported.chains[0].id
    assert {one.reference for one in imported.rounds} == {None}


def test_a_chain_drawn_twice_stays_two_chains(read):
    imported = read(
        data_chains__straight_2hop=[straight(*CITY)] * 2, results__straight_2hop=[steady(*CITY)] * 2
    )
    assert len({one.chain for one in imported.rounds}) == 2
    assert imported.chains[0].hops == imported.chains[1].hops


def test_the_ablation_is_a_chain_of_its_own(read):
    imported = read(
        data_chains__straight_3hop=[straight(CAPITAL, *RULE)],
        results__straight_3_to_2=[steady(*RULE)],
    )
    whole, cut = imported.chains
    assert (cut.structure, cut.cut_from) == ("3-to-2", whole.id)
    assert {one.chain for one in imported.rounds} == {cut.id}


def test_a_limit_keeps_the_first_chains_with_their_rounds(read):
    imported = read(
        limit=1,
        data_chains__straight_2hop=[straight(*CITY), straight(*TONGUE)],
        results__straight_2hop=[steady(*CITY), steady(*TONGUE)],
    )
    [chain] = imported.chains
    assert {one.chain for one in [*imported.rounds, *imported.distractors]} == {chain.id}


def test_results_that_end_early_are_pointed_out(read):
    imported = read(
        data_chains__straight_2hop=[straight(*CITY), straight(*TONGUE)],
        results__straight_2hop=[steady(*CITY)],
    )
    assert any("cut short" in note for note in imported.notes)


BAD_FILES = {
    "empty": ("results__straight_2hop", [], 1),
    "foreign": ("data_chains__straight_2hop", [straight(*CITY), {"text": "hello"}], 2),
    "another length": ("data_chains__straight_3hop", [straight(*CITY)], 1),
    "missing nodes": ("raw_graph__pkg1", graph()[:4], 4),
    "missing rounds": ("results__straight_3hop", [steady(*CITY)], 1),
    "unknown code": (
        "results__straight_2hop",
        [results(["hop1", "hop2"], segment(1, 2) | responses(*CITY))],
        1,
    ),
    "missing response": (
        "results__straight_2hop",
        [results(["hop1", "hop2"], segment(1, 1) | responses(CAPITAL))],
        1,
    ),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_damaged_or_foreign_file_is_named_with_its_line(read, fault):
    name, lines, line = BAD_FILES[fault]
    with pytest.raises(InputError, match=f"{name.split('__')[1]}.json, line {line}\\b"):
        read(**{name: lines})


def test_a_truncated_line_is_named(read, tmp_path):
    write(tmp_path, results__straight_2hop=[steady(*CITY)] * 3)
    path = tmp_path / "results" / "mpt_straight_2hop.json"
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"2hop\.json, line 3: cut short"):
        read()


def test_a_folder_with_none_of_the_files_is_refused(read):
    with pytest.raises(InputError, match="holds no file such as"):
        read()
