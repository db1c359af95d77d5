"""What a plug-in needs to add a metric, factor, passage kind, protocol, decoder or backend."""

from pkgx.core.records import Message, Reference, Token
from pkgx.core.usage import Calls
from pkgx.design.decoders import DecodingRule
from pkgx.design.factors import Factor
from pkgx.design.metrics import Metric
from pkgx.design.passages import PassageKind, Topic, Unwritable, Verbatim
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import CallError, Model, Reply, Request, ScoreRequest, Unsupported
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation

__all__ = [
    "CallError",
    "Calls",
    "Conversation",
    "DecodingRule",
    "Factor",
    "Message",
    "Metric",
    "Model",
    "ModelSettings",
    "PassageKind",
    "Protocol",
    "Reference",
    "Reply",
    "Request",
    "ScoreRequest",
    "Token",
    "Topic",
    "Unsupported",
    "Unwritable",
    "Verbatim",
    "measure_belief_shift",
]
