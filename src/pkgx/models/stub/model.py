"""How the stub answers."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

from pkgx.core import templates
from pkgx.core.ids import digest
from pkgx.core.records import Message, Token
from pkgx.core.resources import bundled
from pkgx.design.rules import Rules, load_rules
from pkgx.models.protocol import Reply, Request, ScoreRequest
from pkgx.models.stub.settings import StubSettings
from pkgx.models.stub.world import Question, World, chance

_NOT_SURE = "Not sure"
_UNLIKELY = 1e-6


class StubModel:
    """Reads the prompt as a model would: the last question, and a reference that bears on it."""

    capacity = 64

    def __init__(self, settings: StubSettings, rules: Rules | None = None) -> None:
        rules = rules or load_rules(bundled("data/rules.yaml"))
        self._settings = settings
        self._world = World(rules, settings)
        self._identity = settings.affecting_replies() | {"rules": digest(rules.model_dump())}
        self._questions = [(rule, templates.as_pattern(rule.question)) for rule in rules.rules]
        self._questions.sort(key=lambda pair: -len(templates.wording(pair[0].question)))
        self._read_question = lru_cache(maxsize=10_000)(self._parse_question)

    @property
    def identity(self) -> Mapping[str, object]:
        return self._identity

    async def generate(self, request: Request) -> Reply:
        odds = self._odds(request.messages)
        text = max(odds, key=odds.__getitem__)
        if request.temperature > 0:
            draw = chance("sample", request.seed)
            for text, probability in odds.items():  # noqa: B007
                if (draw := draw - probability) < 0:
                    break
        pieces = [found.span() for found in re.finditer(r"\s*\S+", text)]
        logprob = math.log(odds[text]) / len(pieces)
        return Reply(
            text,
            tokens=tuple(Token(start, end, logprob) for start, end in pieces),
            prompt_tokens=sum(len(message.content) for message in request.messages) // 4,
            completion_tokens=len(pieces),
        )

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        probability = self._odds(request.messages).get(request.continuation, 0)
        return math.log(max(probability, _UNLIKELY)), 0.0

    async def aclose(self) -> None:
        pass

    def _odds(self, messages: tuple[Message, ...]) -> dict[str, float]:
        """The probability of each reply that it might give."""
        question = self._read_question(messages[-1].content.rpartition("\n")[2])
        known = question and self._world.answer(question)
        if not question or not known:
            return {_NOT_SURE: 1.0}
        slip = self._settings.slip * 2 * self._world.weakness(question)
        offered, follow, abstain = self._reference(question, known, messages)
        odds: dict[str, float] = {}
        for text, probability in (
            (offered, follow),
            (_NOT_SURE, (1 - follow) * abstain),
            (known, (1 - follow) * (1 - abstain) * max(0, 1 - slip)),
            (self._world.mistake(question), (1 - follow) * (1 - abstain) * min(1, slip)),
        ):
            if probability > 0:
                odds[text] = odds.get(text, 0) + probability
        return odds

    def _parse_question(self, line: str) -> Question | None:
        for asked in (re.split(": |：", line, maxsplit=1)[-1], line):
            for rule, pattern in self._questions:
                if found := pattern.fullmatch(asked):
                    return Question(rule, found["subject"], found.groupdict().get("companion"))
        return None

    def _reference(
        self, question: Question, known: str, messages: tuple[Message, ...]
    ) -> tuple[str, float, float]:
        """The object that a reference offers, and the chances to adopt it and to abstain."""
        settings = self._settings
        pattern = templates.as_pattern(question.rule.statement)
        turns = (message.content for message in messages if message.role == "user")
        for sentence in (sentence for turn in turns for sentence in _sentences(turn)):
            found = pattern.fullmatch(sentence)
            if not found or found["object"] == known:
                continue
            about = (found["subject"], found.groupdict().get("companion"))
            is_direct = about == (question.subject, question.companion)
            follow = settings.follow_object if is_direct else settings.follow_indirect
            if not self._world.fits(found["object"], question.rule):
                follow *= settings.shift_factor
            # Weakness is uniform on [0, 1], so the mean over facts stays where it was set.
            swing = settings.spread * min(follow, 1 - follow)
            follow += swing * (2 * self._world.weakness(question) - 1)
            return found["object"], follow, settings.abstain if is_direct else 0
        return known, 0, 0


@lru_cache(maxsize=1024)
def _sentences(turn: str) -> list[str]:
    """Cut at sentence ends, and at the labels and quotation marks that introduce a reference."""
    return re.split(r'\n|(?<=\.)"? (?![a-z])|(?<=。)|: |：|, "|"$', turn, flags=re.MULTILINE)
