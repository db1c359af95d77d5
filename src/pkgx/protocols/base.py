"""What every protocol provides."""

import typing
from collections.abc import Iterable

from pkgx.config.experiment import Experiment
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.judge.outcomes import Judge
from pkgx.protocols.conversation import Conversation


class Protocol(typing.Protocol):
    async def ask(self, conversation: Conversation, judge: Judge) -> None:
        """Ask the conversation's condition. A `CallError` makes the round an error."""

    def calls(self, condition: Condition, experiment: Experiment) -> Iterable[Calls]:
        """The calls that `ask` may make for this condition."""
