"""The table of protocols. A protocol is a way to ask a chain."""

from pkgx.config.experiment import Experiment
from pkgx.core.records import Chain
from pkgx.core.registry import Registry, check_name
from pkgx.design.prompts import PROTOCOL_PLUGINS, Prompts
from pkgx.protocols.base import Protocol
from pkgx.protocols.choice import Choice
from pkgx.protocols.composed import Composed
from pkgx.protocols.continuation import Continuation
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.hop_by_hop import HopByHop
from pkgx.protocols.items import AskItem, AskOptions
from pkgx.protocols.pushback import Pushback
from pkgx.protocols.ripple import Ripple

_OWN = (HopByHop(), Composed(), Choice(), Pushback(), Ripple(), Continuation())


def _check(name: str, row: object) -> None:
    if not isinstance(row, Protocol) or getattr(row, "name", None) != name:
        raise ValueError(f"it must be an instance of a Protocol whose `name` is {name}")
    check_name(name, taken=Prompts.model_fields)  # the name is the key of its wording


PROTOCOLS = Registry(PROTOCOL_PLUGINS, {protocol.name: protocol for protocol in _OWN}, _check)
_ASK_ITEM, _ASK_OPTIONS = AskItem(), AskOptions()


def protocol_for(chain: Chain, name: str) -> Protocol:
    """An item has a single hop, so the default protocol just asks its question."""
    if chain.item is None or name != _ASK_ITEM.name:
        return PROTOCOLS[name]
    return _ASK_OPTIONS if chain.item.options else _ASK_ITEM


class _NotInstalled(Protocol):
    """A way of asking that came from a plug-in, which is not installed here."""

    async def ask(self, conversation: Conversation) -> None:
        raise NotImplementedError


def described(name: str) -> Protocol:
    """For a report, which must also describe a stored run whose plug-in is gone."""
    return PROTOCOLS.get(name) or _NotInstalled()


def protocols_in_use(experiment: Experiment) -> list[Protocol]:
    """Those that `probe.protocols` lists, and that are installed."""
    return [PROTOCOLS[name] for name in experiment.config.probe.protocols if name in PROTOCOLS]


def protocol_keys(experiment: Experiment) -> list[str]:
    """The keys that its protocols add to the fingerprint of `probe`."""
    protocols = protocols_in_use(experiment)
    return [key for protocol in protocols for key in protocol.fingerprint(experiment)]
