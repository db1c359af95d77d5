"""What another package needs to add a metric, a factor or a backend. See docs/plugins.md."""

from pkgx.core.records import Message, Reference, Token
from pkgx.design.factors import Factor
from pkgx.design.metrics import Metric
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import CallError, Model, Reply, Request, ScoreRequest, Unsupported

__all__ = [
    "CallError",
    "Factor",
    "Message",
    "Metric",
    "Model",
    "ModelSettings",
    "Reference",
    "Reply",
    "Request",
    "ScoreRequest",
    "Token",
    "Unsupported",
]
