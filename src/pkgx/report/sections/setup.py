"""What was run, in words: a list under Trust, and a caption for a table that leaves the page."""

import json
from collections import Counter
from collections.abc import Iterator

from pkgx import __version__
from pkgx.config.settings import Config
from pkgx.core.records import TABLE, count_held
from pkgx.design.factors import DECODER, FRAMING, Factor
from pkgx.design.languages import ENGLISH
from pkgx.report import words
from pkgx.report.caveats import about_models
from pkgx.report.run import Run
from pkgx.store.manifest import Identity, JudgeUsed


def setup(run: Run) -> dict[str, str]:
    """No times and no paths, so that equal runs give equal reports."""
    census, config = run.census, run.config
    subject, served_as = (
        run.probed.models.get("subject", {}),
        run.probed.served_as.get("subject", []),
    )
    assistants = {
        words.model_name(str(stage.models["assistant"]["name"]))
        for stage in run.manifest.stages.values()
        if "assistant" in stage.models
    }
    held, graphs = count_held(run.facts), {fact.graph for fact in run.facts}
    writers = (
        f"{count:,} with the table's object or passage"
        if writer == TABLE
        else f"{count:,} by {writer}"
        for writer, count in (+census.writers).most_common()
    )
    lines = {
        "Weights": ", ".join(_weights(subject)),
        "Served as": ", ".join(map(words.served_name, served_as)),
        "Assistant": ", ".join(sorted(assistants)),
        "Graphs": f"{len(graphs):,}, holding {held:,} facts" if graphs else "",
        f"{run.unit.capitalize()}s": ", ".join(
            [f"{len(census.rounds_by_chain):,}", *_choice_of_chains(run)]
        ),
        "Distractors": "" if run.items else ", ".join(writers),
        "Paragraphs shown": _whose_passages(census.passages),
        "Rounds": f"{census.totals['rounds']:,}",
    }
    if run.made_here("probe"):
        for factor, met in census.levels.items():
            if (factor.listed_in or set(met) - {factor.baseline}) and _has_a_say(factor, run):
                default = run.defaults[factor.name]
                listed = (level for level in met if level not in config.curve)
                others = [factor.label_of(level) for level in listed if level != default]
                also = f" (default), {', '.join(others)}" if others else ""
                lines[factor.label] = factor.label_of(default) + also
        lines["Sampling"], lines["Confidence"] = _sampling(run, subject), _confidence(run)
    if run.items and run.items[0].prompt:  # nothing is sampled, and no reply is read
        lines.pop("Sampling", None)
    elif judge := run.manifest.judge:
        lines["Judge"] = _judge(judge, config)
    return {key: value for key, value in (lines | {"pkgx": __version__}).items() if value}


def _has_a_say(factor: Factor, run: Run) -> bool:
    """Items have one protocol and one context. No framing changes a prompt that is not pkgx's."""
    item = run.items[0] if run.items else None
    if factor is DECODER:
        return run.config.probe.has_decoders
    if factor is FRAMING:
        return not (run.builds_own_prompt or (item and item.has_own_prompt))
    return not (item and factor.has_subsets)


def _choice_of_chains(run: Run) -> Iterator[str]:
    settings = run.config.chains
    if run.made_here("extract-chains") and settings.min_confidence:
        has_agreement = any(fact.agreement is not None for fact in run.facts)
        measure = (
            "confidence (or agreement over further samples)" if has_agreement else "confidence"
        )
        yield f"of facts with a {measure} of {settings.min_confidence:g} or more"
    if run.made_here("extract-chains") and settings.sampling == "spread":
        yield "spread over the facts, so that each figure is a mean over facts and not over paths"


def _whose_passages(shown: Counter[str | None]) -> str:
    """Empty if pkgx wrote them all."""
    if not shown[TABLE]:
        return ""
    return f"{shown[TABLE]:,} from the user's table, {shown[None]:,} by pkgx"


def _weights(subject: Identity) -> Iterator[str]:
    adapter, _, revision = str(subject.get("revision") or "").rpartition("@")
    if "base" in subject:
        yield f"adapter {adapter:.12} on {words.model_name(str(subject['base']))}"
    if revision:
        yield f"revision {revision:.12}"
    if (version := subject.get("version")) and not str(version).startswith("unset-"):
        yield f"version {version}"
    if subject.get("dtype"):
        yield f"dtype {subject['dtype']}"
    # Only this one of the loading options changes the weights, and another may hold a path.
    if isinstance(loading := subject.get("loading"), dict) and "quantization_config" in loading:
        yield f"quantised with {json.dumps(loading['quantization_config'])}"


def _sampling(run: Run, subject: Identity) -> str:
    config, unset = run.config, run.probed.unset.get("subject", [])
    sent = {"temperature": f"{config.probe.temperature:g}", "seed": config.sampling_seed}
    line = ", ".join(
        f"{config.model.SAMPLER}'s own {name}"
        if config.model and (name in unset or config.model.leaves_to_server(name, subject))
        else f"{name} {value}"
        for name, value in sent.items()
    )
    others = [name for name in unset if name not in sent]
    return f"{line}; also left to the server: {', '.join(others)}" if others else line


def _judge(judge: JudgeUsed, config: Config) -> str:
    rules = f"rules, version {judge.rules}"
    if config.language != ENGLISH:
        rules += (
            f", for the language {config.language if isinstance(config.language, str) else 'file'}"
        )
    models = [
        f"{words.model_name(str(model['name']))} at revision {model['revision']!s:.12}"
        for model in filter(None, (judge.entailment, judge.reader))
    ]
    if models:
        return f"{rules}, with the reader {' and '.join(models)}"
    return f"{rules}, then the assistant" if config.llm_judges else rules


def _confidence(run: Run) -> str:
    config = run.config
    if config.probe.confidence == "tempered" or run.probed.tempered:
        source = "after temperature"
    else:
        source = config.model.confidence_source() if config.model else ""
    framings = (run.experiment.framings[name] for name in config.probe.framings)
    if config.probe.has_decoders or any(framing.alpha for framing in framings):
        return f"{source}; under a decoding rule, from the softmax of that rule's scores"
    return source


def caption(run: Run) -> str:
    """Whose numbers these are, for a table that leaves the page."""
    if run.is_stub:
        return words.STUB
    is_ours = "subject" in run.probed.models
    if not is_ours and any(origin.kind == "release" for origin in run.manifest.origins):
        return f"Model: {run.model}, from released rounds, any confidence taken after temperature."
    tempered = (
        "" if run.config.probe.confidence == "raw" else ", its confidence taken after temperature"
    )
    known = f", on the {run.cells.known} that it knows" if run.cells.known else ""
    return " ".join([f"Model: {run.model}{tempered}{known}.", *about_models(run.manifest)])
