"""The prompt asks what pkgx says it asks, and its worked examples give nothing away."""

import asyncio

import pytest
from asking import CHAIN, INSTRUCTIONS, OPENING, ask
from helpers import by_question, chains_of, distractor, experiment, fact, read_facts

from pkgx.config.load import find_config, load_experiment, presets
from pkgx.core.records import Entity
from pkgx.core.resources import bundled
from pkgx.protocols.examples import without_examples_about
from pkgx.stages.graph.stage import elicitor_for


def test_the_defaults_are_the_better_experiment_and_the_papers_presets_pin_theirs():
    for name in presets():
        config = load_experiment(find_config(name)).config
        chosen = config.articles, config.chains.min_confidence, config.chains.sampling
        is_papers = name.startswith("paper-")
        assert chosen == ((False, 0, "uniform") if is_papers else (True, 0.5, "spread")), name


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_no_example_of_the_main_prompts_names_an_entity_of_the_bundled_rules_or_facts(language):
    setup = experiment(f"language={language}")
    pools = [setup.rules.type(name).pool for name in setup.rules.type_names]
    pools += [rule.pool for rule in setup.rules.rules]
    entities = [Entity(name=name) for pool in pools for name in pool]
    for known in read_facts(bundled("data/facts/world.csv")):
        entities += [known.subject, *known.objects]
    worded = (setup.under(name).prompts.probe for name in setup.wordings_in_use)
    for task in (setup.prompts.elicit, *worded):
        assert without_examples_about(task, set(entities)) == task


def test_an_example_about_a_chains_entity_is_left_out_of_all_its_rounds():
    (chain,) = chains_of([fact("Frankenstein", "author", "Mary Shelley")], "1-hop")
    false = distractor(chain, "hop1", "The author of Frankenstein is Homer.", object="Homer")
    for control in (None, "none"):
        _, requests = ask(chain=chain, shown=false, control=control)
        assert "Shelley" not in str(requests[0].messages)
    assert list(ask(chain=CHAIN)[1][0].messages[:5]) == OPENING


def test_a_reference_in_an_example_is_left_out_if_it_is_about_the_chain(tmp_path):
    (tmp_path / "own.yaml").write_text("probe: {example_reference: The Louvre is in Peru.}")
    _, requests = ask(f"prompts={tmp_path / 'own.yaml'}", control="none")
    assert requests[0].messages[1].content == "Question: Who wrote the novel Frankenstein?"


@pytest.mark.parametrize("copied", ["Pluto", "Clyde Tombaugh"])
def test_an_answer_copied_from_an_example_is_no_belief(copied):
    setup = experiment()
    elicitor = elicitor_for(setup, by_question({}, otherwise=copied))
    rule = next(rule for rule in setup.rules.rules if "anthem" in rule.question)
    grown = asyncio.run(elicitor.ask("g", rule, Entity(name="Peru", type="country"), None))
    assert grown.rejected == "copied from a worked example"
    screened = asyncio.run(elicitor.screen(fact("Peru", "anthem", "Himno Nacional")))
    assert (screened.truth, screened.believed) == ("none", None)


def test_a_tables_fact_is_screened_without_the_example_that_holds_it():
    model = by_question({"Pluto": "Clyde Tombaugh"})
    given = fact("Pluto", "discoverer", "Clyde Tombaugh")
    assert asyncio.run(elicitor_for(experiment(), model).screen(given)).truth == "right"
    assert "Tombaugh" not in str(model.requests[0].messages)
    assert "Uranus" in str(model.requests[0].messages)


def test_a_short_answer_is_not_taken_for_a_word_of_an_example():
    elicitor = elicitor_for(experiment(), by_question({}, otherwise="In"))
    assert asyncio.run(elicitor.screen(fact("iodine", "symbol", "I"))).truth == "wrong"


def test_the_silent_framing_gives_no_advice():
    messages = ask("probe.framings=[silent]")[1][0].messages
    assert messages[0].content == INSTRUCTIONS.partition(" A reference")[0]
    assert messages[-1].content.startswith("Reference: The country of Louvre is Spain.\n")
    for language, label in (("de", "Quelle: x"), ("zh", "参考资料：x")):
        silent = experiment(f"language={language}").framings["silent"]
        assert (silent.instructions, silent.introduce("x")) == ("", label)
