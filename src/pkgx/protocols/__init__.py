"""The table of protocols. A protocol is a way to ask a chain."""

from pkgx.protocols.base import Protocol
from pkgx.protocols.hop_by_hop import HopByHop

PROTOCOLS: dict[str, Protocol] = {"hop-by-hop": HopByHop()}
