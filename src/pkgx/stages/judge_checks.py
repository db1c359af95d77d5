"""Whether the judge suits the run. One that reads another language stops it."""

import shlex
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.design.languages import ENGLISH, bundled_languages, is_translated
from pkgx.design.prompts import load_prompts
from pkgx.judge.spelling import words

_MANY_DOUBTFUL = 0.1  # of the answers
# Words that most English questions have one of, and that other languages lack.
_ENGLISH = frozenset(words("what which who whom whose when where how the does did"))
_QUESTIONS_READ = 200
_SURELY = 20  # how many times likelier another language must be


def check_judge(experiment: Experiment, questions: Iterable[str]) -> None:
    config = experiment.config
    if config.reader and config.judge != "reader":
        log.warning("`reader` is not used, since `judge` is not `reader`")
    check_language(config, questions)


def check_language(config: Config, questions: Iterable[str]) -> None:
    """A judge of the wrong language would take "Je ne sais pas" for an answer."""
    distinct = list(dict.fromkeys(map(templates.wording, questions)))
    sample = distinct[:: len(distinct) // _QUESTIONS_READ + 1]
    if config.is_english and sum(map(_is_english, sample)) > len(sample) / 2:
        return
    others = [question for question in sample if _is_surely_not_in(config.language, question)]
    if len(others) > len(sample) / 2:
        raise InputError(
            f"`language` is {config.language}, but most questions are in another language, such "
            f"as {' '.join(others[0].split())!r}. The judge would misread the replies. Set "
            f"`language` to {', '.join(bundled_languages())}, or a language file of your own. "
            "For rounds that are asked already, set it in `pkgx rejudge`."
        )


def check_asking(experiment: Experiment, questions: Iterable[str]) -> None:
    # A run folder keeps its copies of the prompts and rules when its language is changed.
    language, prompts = experiment.config.language, experiment.prompts.probe
    if is_translated(language) and prompts.instructions == load_prompts().probe.instructions:
        raise InputError(
            f"`language` is {language}, but the prompts are the English ones. For that language's "
            "own prompts and rules, add --set prompts=null --set rules=null"
        )
    check_judge(experiment, questions)


def _is_english(question: str) -> bool:
    return not _ENGLISH.isdisjoint(words(question))


def _is_surely_not_in(language: str | Path, question: str) -> bool:
    """Of a user's own language file, it is known only that it is not for English."""
    if _is_english(question):
        return language != ENGLISH
    if isinstance(language, Path):
        return False
    chances: dict[str, float] = dict(_identifier().rank(question))
    return max(chances.values()) > _SURELY * chances[language]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # it takes a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def about_doubts(experiment: Experiment, run: Path, doubtful: int, answers: int) -> None:
    if experiment.config.judge == "rules" and doubtful > _MANY_DOUBTFUL * answers:
        source, copy = (shlex.quote(f"{run}{suffix}") for suffix in ("", "-reader"))
        log.warning(
            "probe: %s of %s replies were too wordy for the rules, which widens the intervals. "
            "To have a model read them: %s",
            f"{doubtful:,}",
            f"{answers:,}",
            f"pkgx rejudge {source} --out {copy} --set judge=reader",
        )
