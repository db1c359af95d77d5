"""Whether the model that a run's settings name today is the one that did its earlier work.

The settings cannot tell. A folder's weights can be edited, `OPENAI_BASE_URL` can change, and a
server can start to serve another model.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from pkgx.config.settings import ROLES, Config
from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import log
from pkgx.models.backend import ModelSettings
from pkgx.models.user_code import risk_of
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES, roles_of
from pkgx.store import releases
from pkgx.store.manifest import Finished, Identity, Manifest, Work


class Move(NamedTuple):
    """A stage was served at one address, and its model now resolves to another."""

    stage: str
    role: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.stage} was served at {self.old}, but the {self.role} is now at {self.new}"


def changed_weights(manifest: Manifest, work: Work, config: Config) -> Iterator[str]:
    for role, settings, old in _recorded(work, config, "revision"):
        if (new := settings.revision_at_hand()) is None or new in manifest.names_for(old):
            continue
        if new.endswith("@") and old.startswith(new):
            continue  # the same adapter, whose base is not on this machine
        if releases.is_sampled_digest(old, settings, manifest):
            yield (
                f"the run knows {ROLES[role]}.weights only by samples, which miss small edits "
                "(if you have not edited them, add --same-model)"
            )
        else:
            yield f"{ROLES[role]}.weights changed from {old} to {new}"
    if isinstance(work, Finished) and work.judge and (reader := config.reader_in_use):
        for then, model in (
            (work.judge.reader, reader.span_model(config.is_english)),
            (work.judge.entailment, reader.entailment_model(config.is_english)),
        ):
            if not (then and model and model.name == then["name"]):
                continue
            if (new := model.revision_at_hand()) not in (None, then["revision"]):
                yield f"reader.weights changed from {then['revision']} to {new}"


def notice_doubts(manifest: Manifest, config: Config, may_ask: bool) -> None:
    """Mark the stages whose model or decoder has no `version`, and so may have changed since.

    A command that only reads takes a config's model for the one that did the work. A model that is
    passed in memory gets no such benefit.
    """
    for stage, work in manifest.own_work():
        if isinstance(work, Finished):
            work.doubts = [
                f"the {role} has no `version`, so pkgx cannot tell that it is unchanged"
                for role, settings, _ in _recorded(work, config, "version")
                if (may_ask or settings.is_in_memory)
                and not settings.vouches_for(work.models[role])
            ]
            work.doubts += (
                f"the decoder {name} has no `version`, so pkgx cannot tell that it is unchanged"
                for name, decoder in config.listed_decoders.items()
                if may_ask and stage == "probe" and decoder.is_unversioned
            )


def moves(manifest: Manifest, config: Config) -> list[Move]:
    return [
        Move(stage, role, old, new)
        for stage, work in manifest.own_work()
        for role, settings, old in _recorded(work, config, "base_url")
        if (new := settings.address_at_hand()) and new not in manifest.names_for(old)
    ]


def refuse_moves(manifest: Manifest, config: Config, running: Sequence[Stage], force: bool) -> None:
    """A model that is to build on its earlier work must be at the address that it had then."""
    kept = _built_on(manifest, config, running)
    # --force cannot redo the stages before a supplied artifact. The report gets a caveat instead.
    binding = _redoable(kept) if force else kept
    for move in moves(manifest, config):
        if move.stage in binding and move.role in roles_of(running, config):
            raise InputError(
                f"{move}. If it is the same model, add --same-model. If not, go back to the first "
                "address or choose another --out; or redo the run with `pkgx run --force`."
            )


def refuse_other_weights(manifest: Manifest, config: Config, running: Sequence[Stage]) -> None:
    """Opening a Hub model may download it, at a newer commit than the earlier stages used."""
    for name, made in _redoable(_built_on(manifest, config, running)).items():
        if reasons := list(changed_weights(manifest, made, config)):
            raise InputError(
                f"{name} is stale: {'; '.join(reasons)}. Set the model's `revision` to the first "
                "or choose another --out; or redo the run with `pkgx run --force`."
            )


def _built_on(manifest: Manifest, config: Config, running: Sequence[Stage]) -> dict[str, Finished]:
    """The finished stages on which the model calls of the `running` ones will build."""
    last = max((STAGES.index(stage) for stage in running if stage.roles(config)), default=0)
    names = (stage.name for stage in STAGES[:last] if stage not in running)
    return {name: manifest.stages[name] for name in names if name in manifest.stages}


def _redoable(kept: dict[str, Finished]) -> dict[str, Finished]:
    """Those after the last supplied artifact."""
    supplied = [index for index, made in enumerate(kept.values()) if made.supplied]
    return dict(list(kept.items())[max(supplied, default=-1) + 1 :])


def accept_as_same(manifest: Manifest, config: Config) -> None:
    """--same-model: take the user's word where pkgx cannot tell for itself."""
    for _, work in manifest.own_work():
        for _, model, old in _recorded(work, config, "revision"):
            if releases.is_sampled_digest(old, model, manifest):
                manifest.declare_same(old, model.revision_at_hand())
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
        by_stage = [
            work.served_as.get(role, [])
            for work in earlier
            for role, then in work.models.items()
            if manifest.is_same_model(then, identity)
        ]
        self._expected = [name for names in by_stage for name in names]
        self._is_unchecked = bool(by_stage) and not self._expected
        self.heard: list[str] = []

    def check(self, name: str) -> None:
        if name in self.heard:
            return
        if self._is_unchecked and not self.heard:
            log.warning(
                "the server answers as %r. The earlier stages recorded no such name, so pkgx "
                "cannot check that the same model gave them.",
                name,
            )
        first = next(iter(self._expected + self.heard), name)
        if name not in self._manifest.names_for(first):
            if not self._accept:
                server = self._identity.get("base_url") or self._identity["name"]
                raise RunError(
                    f"{server} answered as {first!r} earlier in this run, and "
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


def what_run_would_do(config: Config, roles: Collection[str] = ROLES) -> str | None:
    """A sentence on the risks of asking these models, or None if there are none."""
    models = filter(None, map(config.model_as, roles))
    risks = dict.fromkeys(risk for settings in models for risk in settings.risks())
    for decoder in config.listed_decoders.values() if "subject" in roles else ():
        if decoder.is_function:
            risks[risk_of(decoder.rule)] = None
    return f"With this config, `pkgx run` would {', and '.join(risks)}." if risks else None
