"""Whether the model that a run's settings name today is the one that did its earlier work.

The settings cannot tell. A folder's weights can be edited, `OPENAI_BASE_URL` can change, and a
server can start to serve another model.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from pkgx.config.models import ModelSettings
from pkgx.config.settings import ROLES, Config
from pkgx.errors import RunError
from pkgx.models import address_at_hand, had_revision, weights_at_hand
from pkgx.store.manifest import Identity, Manifest, Work


class Move(NamedTuple):
    """A stage was served at one address, and its model now resolves to another."""

    stage: str
    role: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.stage} was served at {self.old}, but the {self.role} is now at {self.new}"


def changed_weights(manifest: Manifest, work: Work, config: Config) -> list[str]:
    return [
        f"{ROLES[role]}.weights changed from {old} to {new}"
        for role, settings, old in _recorded(work, config, "revision")
        if (new := weights_at_hand(settings)) and new not in manifest.names_for(old)
    ]


def recognise_sampled_weights(manifest: Manifest, config: Config) -> None:
    """Tie the sampled digest by which release 070ac38 named a folder to its full one, once."""
    for _, work in manifest.own_work():
        for _, settings, old in _recorded(work, config, "revision"):
            if manifest.names_for(old) != [old]:
                continue
            new = weights_at_hand(settings)
            if new and new != old and had_revision(settings, old, new):
                manifest.declare_same(old, new)


def moves(manifest: Manifest, config: Config) -> list[Move]:
    return [
        Move(stage, role, old, new)
        for stage, work in manifest.own_work()
        for role, settings, old in _recorded(work, config, "base_url")
        if (new := address_at_hand(settings)) and new not in manifest.names_for(old)
    ]


def accept_moves(manifest: Manifest, config: Config) -> None:
    """--same-model: the user says that the model has only changed its address."""
    for move in moves(manifest, config):
        manifest.declare_same(move.old, move.new)
    for (_, work), (role, key) in product(manifest.own_work(), ROLES.items()):
        settings = config.model_as(role)
        if settings and f"{key}.base_url" in work.fingerprint:
            work.fingerprint[f"{key}.base_url"] = settings.affecting_replies().get("base_url")


def earlier_identities(manifest: Manifest, identity: Identity) -> list[Identity]:
    """The other identities under which this run may have cached the same model's replies."""
    return [
        identity | {key: name}
        for key in ("base_url", "revision")
        if key in identity
        for name in manifest.names_for(identity[key])
        if name != identity[key]
    ]


class ServedNames:
    """What a server's replies call the model. A second name stops the run."""

    def __init__(
        self, manifest: Manifest, identity: Identity, earlier: Iterable[Work], accept: bool
    ) -> None:
        self._manifest, self._identity, self._accept = manifest, identity, accept
        self._expected = [
            name
            for work in earlier
            for role, then in work.models.items()
            if manifest.is_same_model(then, identity)
            for name in work.served_as.get(role, ())
        ]
        self.heard: list[str] = []

    def check(self, name: str) -> None:
        if name in self.heard:
            return
        first = next(iter(self._expected + self.heard), name)
        if name not in self._manifest.names_for(first):
            if not self._accept:
                raise RunError(
                    f"{self._identity['base_url']} answered as {first!r} earlier in this run, and "
                    f"now answers as {name!r}. The work is kept. If they are one model, add "
                    "--same-model. If not, serve the first again, or measure the second with "
                    "another --out and another cache."
                )
            self._manifest.declare_same(first, name)
        self.heard.append(name)


def _recorded(work: Work, config: Config, key: str) -> Iterator[tuple[str, ModelSettings, str]]:
    """One key of each model that did `work`, where the settings still name that model."""
    for role, then in work.models.items():
        settings = config.model_as(role)
        if settings and settings.name == then.get("name") and key in then:
            yield role, settings, str(then[key])
