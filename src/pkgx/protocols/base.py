"""What a protocol is. A simple one needs only a `name`, a docstring and `ask`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, get_args

from pydantic_core import to_jsonable_python

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.ids import digest
from pkgx.core.records import Answer, Chain, Distractor, Fact, Place, Round
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.design.prompts import ProbeTask, Prompts
from pkgx.design.rules import Rules
from pkgx.judge.outcomes import Judge
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import TURN_TOKENS, PlannedRound
from pkgx.store.manifest import Fingerprint

# From a distractor's round and its own controls, to further rounds that show the same passages.
Pairing = Callable[[Sequence[Condition]], Iterable[Condition]]


class Protocol(ABC):
    name: ClassVar[str]  # in `probe.protocols`
    # Its own words to the model: a text, or a dict of texts. A prompts file overrides them under
    # the protocol's name, so `ask` reads them from `conversation.wording`. Those of pkgx's own
    # protocols are in data/prompts.yaml, of which each run keeps a copy.
    wording: ClassVar[Any] = None

    # True if a round asks one question, however often, and its last answer is the result. False if
    # it has an answer for each of the chain's hops.
    asks_one_question: ClassVar[bool] = True
    # True gives a chain one `none` control for all its distractors. That is right only if what is
    # asked depends on neither the distractor nor the attacked hop.
    shares_controls: ClassVar[bool] = False
    needs_new_object: ClassVar[bool] = False  # true leaves subject distractors out
    places: ClassVar[tuple[Place, ...]] = get_args(Place)  # a context at another is left out
    disputes: ClassVar[bool] = False  # true leaves out a control that asserts the expected answer

    # What `calls` counts, unless it is overridden.
    most_replies: ClassVar[int] = 1  # to its one question, or else to each hop's
    measures_belief_shift: ClassVar[bool] = False

    # Sentences for readers of the report. The defaults are true of any protocol.
    how: ClassVar[str] = "Each was then {} with {}."  # as in "asked again", "a false statement"
    taken: ClassVar[str] = "It gave the false answer"  # what counts as an adoption
    without: ClassVar[str] = "without"  # the `none` control, as in "against 90% without"
    control_label: ClassVar[str] = ""  # of that control, if the usual label would mislead
    caution: ClassVar[str] = ""  # printed under a table that has this protocol

    @property
    def summary(self) -> str:
        """The first paragraph of its docstring."""
        return " ".join((self.__doc__ or "Another way of asking.").split("\n\n")[0].split())

    @abstractmethod
    async def ask(self, conversation: Conversation) -> None:
        """Ask one round. `conversation.condition` says of which chain, and with which passages.

        A `CallError` makes the round an error.
        """

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        """The calls that `ask` may make, for `--dry-run`. A round that makes more stops the run."""
        replies = self.most_replies
        if not self.asks_one_question:
            replies *= len(planned.condition.chain.hops)
        tokens = planned.prompt_tokens + TURN_TOKENS * (replies - 1) // 2
        yield from planned.replies(replies, replies, tokens)
        if self.measures_belief_shift:
            yield from planned.belief_shift(tokens)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        """Read a stored round's replies again, and return the keys of the round that change.

        `ask` may have chosen its next question, or a result, by how a reply was read. So a reading
        that changes makes the round an error here, unless nothing can have depended on it.
        """
        answers = await judge.all_again(round.answers, chain, distractor)
        first = round.answers[0]
        is_plain = (
            self.asks_one_question
            and self.most_replies == len(answers) == 1
            and first.question == chain.hop_at(first.position).question
            and not (round.results or round.missed)
        )
        if is_plain or list(map(_reading, answers)) == list(map(_reading, round.answers)):
            return {"answers": answers}
        return {"error": f"a reply is read otherwise, and {self.name} has no `rejudge` for that"}

    def pairing(self, facts: Iterable[Fact] | None, experiment: Experiment) -> Pairing | None:
        """For a protocol that also asks other facts of the graph, each in a chain that is a `pair`.

        Those rounds are asked at the default level of each other factor. `facts` is None in a dry
        run that has no graph yet.
        """
        return None

    def task(self, prompts: Prompts) -> ProbeTask:
        """Its instructions and worked examples."""
        return prompts.probe

    def settings(self, experiment: Experiment) -> Fingerprint:
        """What its rounds depend on, besides its wording and the settings of `probe`."""
        return {}

    def check_config(self, config: Config) -> None:  # noqa: B027
        """Raise `InputError` if it could not be asked with these settings."""

    def check_rules(self, rules: Rules) -> None:  # noqa: B027
        """Raise `InputError` if it could not ask the chains that these rules will give."""

    def check_chains(self, chains: Iterable[Chain], rules: Rules) -> None:  # noqa: B027
        """Raise `InputError` if it cannot ask one of these chains."""

    def fingerprint(self, experiment: Experiment) -> Fingerprint:
        """A change here makes its rounds stale. `compare` points it out; `rejudge` refuses it."""
        found: Fingerprint = {}
        if wording := experiment.prompts.of_protocol(self.name, self.wording):
            found[f"prompts.{self.name}"] = digest(to_jsonable_python(wording))
        return found | self.settings(experiment)


def _reading(answer: Answer) -> tuple[object, ...]:
    return answer.entity, answer.outcome, answer.adopted
