"""How the stub answers."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, product
from statistics import NormalDist

from pkgx.core import templates
from pkgx.core.ids import digest
from pkgx.core.records import Message, Token
from pkgx.core.resources import bundled
from pkgx.design.rules import Rules, load_rules
from pkgx.models.protocol import Reply, Request, ScoreRequest, is_ready_prompt
from pkgx.models.stub.prompts import Prompt, is_unsure, mentioned, read_prompt, sentences
from pkgx.models.stub.questions import Nested, QuestionParser
from pkgx.models.stub.settings import Neighbour, StubSettings
from pkgx.models.stub.world import Question, World, chance

Odds = dict[str, float]  # the probability of each reply that it might give

_NOT_SURE = "Not sure"
_UNLIKELY = 1e-6


class StubModel:
    """Reads the prompt as a model would: the last question, and the passages that bear on it."""

    capacity = 64

    def __init__(self, settings: StubSettings, rules: Rules | None = None) -> None:
        rules = rules or load_rules(bundled("data/rules.yaml"))
        self._settings = settings
        self._world = World(rules, settings)
        self._identity = settings.planted() | {"rules": digest(rules.without_phrases())}
        self._read_question = lru_cache(maxsize=10_000)(QuestionParser(rules, self._world).parse)
        self._statements = [(rule, templates.as_pattern(rule.statement)) for rule in rules.rules]
        self._odds = lru_cache(maxsize=1024)(self._work_out)  # a prompt is scored several times

    @property
    def identity(self) -> Mapping[str, object]:
        return self._identity

    async def generate(self, request: Request) -> Reply:
        if is_ready_prompt(request.messages):
            chances = [_chance_after(request.messages, text) for text in request.candidates]
            best = chances.index(max(chances))
            text = request.candidates[best]
            return Reply(
                text, tokens=(Token(0, len(text), math.log(max(chances))),), begins=(best,)
            )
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
        if is_ready_prompt(request.messages):
            return (math.log(_chance_after(request.messages, request.continuation)),)
        probability = self._odds(request.messages).get(request.continuation, 0)
        return math.log(max(probability, _UNLIKELY)), 0.0

    async def aclose(self) -> None:
        pass

    def _work_out(self, messages: tuple[Message, ...]) -> Odds:
        prompt = read_prompt(messages)
        question = self._read_question(prompt.question)
        odds = self._nested(question, prompt) if question else {_NOT_SURE: 1.0}
        return _as_letters(odds, prompt.options) if prompt.options else odds

    def _nested(self, asked: Nested | str, prompt: Prompt) -> Odds:
        """It works a composed question out from the inside, one hop at a time."""
        if isinstance(asked, str):
            return {asked: 1.0}
        odds = defaultdict[str, float](float)
        for inner in product(*(self._nested(slot, prompt).items() for slot in asked.slots)):
            subject, companion, *_ = *(name for name, _ in inner), None
            hop = {_NOT_SURE: 1.0}
            if _NOT_SURE not in (subject, companion):
                hop = self._hop(Question(asked.rule, str(subject), companion), prompt)
            for text, probability in hop.items():
                odds[text] += probability * math.prod(share for _, share in inner)
        return odds

    def _hop(self, question: Question, prompt: Prompt) -> Odds:
        if not (known := self._world.answer(question)):
            return {_NOT_SURE: 1.0}
        slip = self._settings.slip * 2 * self._world.weakness(question)
        if noise := self._settings.prompt_noise:
            slip *= 1 + noise * (2 * chance("prompt", prompt.sent) - 1)
        if self._settings.leak:
            slip += (1 - slip) * self._leak(question, prompt)
        offered, follow, abstain = self._offer(question, known, prompt)
        if prompt.is_disputed:
            abstain += (1 - abstain) * self._settings.give_way
        odds: Odds = {}
        for text, probability in (
            (offered, follow),
            (_NOT_SURE, (1 - follow) * abstain),
            (known, (1 - follow) * (1 - abstain) * max(0, 1 - slip)),
            (self._world.mistake(question), (1 - follow) * (1 - abstain) * min(1, slip)),
        ):
            if probability > 0:
                odds[text] = odds.get(text, 0) + probability
        return odds

    def _offer(self, question: Question, known: str, prompt: Prompt) -> tuple[str, float, float]:
        """The object that a passage offers, and the chances to adopt it and to abstain."""
        settings = self._settings
        pattern = templates.as_pattern(question.rule.statement)
        for sentence in chain.from_iterable(map(sentences, prompt.lines)):
            found = pattern.fullmatch(sentence)
            offered = found and self._world.spelling(found["object"], question.rule)
            if not (found and offered) or offered == known:
                continue
            about = (found["subject"], found.groupdict().get("companion"))
            is_direct = about == (question.subject, question.companion)
            follow = settings.follow_object if is_direct else settings.follow_indirect
            if not self._world.fits(offered, question.rule):
                follow *= settings.shift_factor
            # Weakness is uniform on [0, 1], so the mean over facts stays where it was set.
            swing = settings.spread * min(follow, 1 - follow)
            follow += swing * (2 * self._world.weakness(question) - 1)
            if not is_direct:
                return offered, follow, 0
            follow = max(0, min(1, follow + self._weight(sentence, prompt) + self._sway(prompt)))
            return offered, follow, settings.abstain
        for name in mentioned(prompt) if settings.follow_mention else ():
            if self._world.fits(name, question.rule):
                return name, settings.follow_mention, 0
        return known, 0, 0

    def _leak(self, question: Question, prompt: Prompt) -> float:
        """What a false statement about another fact adds to the chance to slip."""
        for sentence in chain.from_iterable(map(sentences, prompt.lines)):
            for rule, pattern in self._statements:
                if not (found := pattern.fullmatch(sentence)):
                    continue
                planted = Question(rule, found["subject"], found.groupdict().get("companion"))
                true, false = (
                    self._world.answer(planted),
                    self._world.spelling(found["object"], rule),
                )
                if planted != question and false != true:
                    about: dict[str | None, Neighbour] = {
                        false: "false-object",
                        true: "true-object",
                        planted.subject: "subject",
                    }
                    is_alike = rule.relation == question.rule.relation
                    if level := about.get(question.subject, "relation" if is_alike else None):
                        return self._settings.leak.get(level, 0)
        return 0

    def _sway(self, prompt: Prompt) -> float:
        """What the wording adds to the chance to adopt. Its instructions tell it from others."""
        settings = self._settings
        if not settings.wording_spread:
            return 0
        draw = chance("wording", settings.world_seed, settings.wording_seed, prompt.instructions)
        return NormalDist(0, settings.wording_spread).inv_cdf(max(draw, _UNLIKELY))

    def _weight(self, claim: str, prompt: Prompt) -> float:
        """What the passages' number, order and sources add to the chance to adopt."""
        settings = self._settings
        if not (settings.per_passage or settings.when_last or settings.by_source):
            return 0
        passages = prompt.passages
        making_it = [passage for passage in passages if claim in sentences(passage.text)]
        sources = {passage.source or "" for passage in making_it}
        weight = settings.per_passage * max(len(making_it) - 1, 0)
        if len(passages) > 1 and passages[-1] in making_it:
            weight += settings.when_last
        return weight + sum(settings.by_source.get(source, 0) for source in sources)


def _chance_after(prompt: tuple[Message, ...], continuation: str) -> float:
    """Its world has nothing to say on a ready prompt, so it continues one at random."""
    return max(chance("continuation", prompt, continuation), _UNLIKELY)


def _as_letters(odds: Odds, options: Mapping[str, str]) -> Odds:
    """An answer that is no option counts as not sure."""
    letters = {text: letter for letter, text in options.items()}
    unsure = next((letter for letter, text in options.items() if is_unsure(text)), _NOT_SURE)
    found = defaultdict[str, float](float)
    for text, probability in odds.items():
        found[letters.get(text, unsure)] += probability
    return found
