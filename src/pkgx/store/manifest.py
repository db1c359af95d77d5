"""The manifest: how each artifact came to be, and all that varies between equal runs."""

import secrets
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from pkgx.core.parts import Sparse
from pkgx.core.records import Message, Record
from pkgx.core.terminal import counted
from pkgx.core.usage import Usage

Fingerprint = dict[str, JsonValue]
Identity = dict[str, JsonValue]  # a model's name, and all else that its replies depend on


class Work(BaseModel):
    """What is known of a stage, finished or not."""

    fingerprint: Fingerprint = {}  # the settings and inputs that it was made from
    models: dict[str, Identity] = {}  # by role, each model that was asked anything
    served_as: dict[str, list[str]] = {}  # by role, what a server's replies called that model
    unset: dict[str, list[str]] = {}  # by role, the settings of decoding that its server chose
    tempered: bool = False  # it holds SGLang's log-probabilities, as only pkgx 0.1 stored them
    repairs: list[str] = []  # content digests of its earlier versions, whose errors it retried


class JudgeUsed(BaseModel):
    """What read a stage's replies. The defaults are those of a run from before this was kept."""

    rules: int = 1  # their version
    reader: Identity | None = None  # the reader's span model, if any reply needed it
    entailment: Identity | None = None  # and its entailment model


class Finished(Work):
    """A stage whose artifact is whole."""

    supplied: str | None = None  # how, if no stage made it: "imported", "edited", ...
    file_digest: str = ""
    content_digest: str = ""  # of the records alone, however the file is encoded or spaced
    size: int = 0
    records: int = 0
    errors: int = 0
    counts: dict[str, int] = {}
    notes: list[str] = []
    judge: JudgeUsed | None = None  # None if the stage read no reply
    beliefs_of: Identity | None = None  # for chains: the model whose graph they were cut from
    presumed_model: str | None = None  # for a file found with no record: what config.yaml named
    openings: dict[str, tuple[Message, ...]] = {}  # for rounds: what they start with, by its id
    versions: dict[str, str] = {}
    finished_at: str | None = None
    seconds: float | None = None
    # Why today's model may not be the one that did the stage. This is never saved.
    doubts: list[str] = Field([], exclude=True)

    def has_errors_over(self, rate: float) -> bool:
        return self.errors > rate * self.records

    def for_copy(self, supplied: str) -> "Finished":
        """The entry that a copy of the artifact starts from. It says whose replies those are."""
        of_models = {"models", "served_as", "unset", "tempered", "beliefs_of", "presumed_model"}
        kept = self.model_dump(include={*of_models, "judge", "notes", "openings"})
        return Finished(supplied=supplied, **kept)

    def describe(self) -> str:
        parts = [counted(self.records, "record")] if self.file_digest else []
        parts += [f"{number:,} {label}" for label, number in self.counts.items()]
        if self.errors:
            parts.append(counted(self.errors, "error"))
        return ", ".join(parts)


class Started(Work):
    """A stage that began and has not finished."""

    note: str | None = None
    seconds: float = 0  # of its attempts so far


class Origin(BaseModel):
    """Where a folder's supplied artifacts came from."""

    kind: Literal["release", "mquake", "facts", "items", "benchmark", "borrow", "rejudge"]
    source: str  # a name, never a path
    model: str | None = None  # whose graphs, chains or rounds they are
    notes: list[str] = []
    benchmark: Sparse[str] = None  # its title
    departures: Sparse[list[str]] = None  # from its authors' code
    digests: list[str] = []  # of what was borrowed, to notice when the source changes
    complete: bool = False


class Manifest(Record):
    KIND = "manifest"
    VERSION = 3
    model_config = ConfigDict(frozen=False)

    origins: list[Origin] = []  # oldest first
    stages: dict[str, Finished] = {}
    started: dict[str, Started] = {}
    usage: dict[str, Usage] = {}  # by stage, over every attempt
    same_model: list[list[str]] = []  # each lists addresses, names or revisions of one model
    # In a shared cache, it marks the replies of a server with no `version` as this run's alone.
    cache_scope: str | None = Field(default_factory=lambda: secrets.token_hex(8))
    table_digests: dict[str, str] = {}  # see `Experiment.table_digests`

    @property
    def total_usage(self) -> Usage:
        return sum(self.usage.values(), Usage())

    @property
    def is_cut_short(self) -> bool:
        """Whether a command stopped while it was bringing in artifacts from elsewhere."""
        return any(not origin.complete for origin in self.origins)

    @property
    def subject(self) -> str:
        """The name of the model that gave the rounds."""
        probe = self.stages.get("probe", Finished())
        if "subject" in probe.models:
            return str(probe.models["subject"]["name"])
        if probe.presumed_model == "stub":  # a needless warning harms less than a missing one
            return "stub"
        imported = (origin.model for origin in self.origins if origin.kind == "release")
        name = None if probe.presumed_model else next(imported, None)
        return name or "an unknown model"

    @property
    def judge(self) -> JudgeUsed | None:
        """What read the replies of the rounds, unless they came from elsewhere."""
        probe = self.stages.get("probe")
        if probe is None or not (probe.models or probe.supplied == "rejudged"):
            return None
        return probe.judge or JudgeUsed()

    @property
    def is_foreign(self) -> bool:
        """Whether the chains were cut from the graph of another model than gave the rounds."""
        subject = self.stages.get("probe", Finished()).models.get("subject")
        return bool(subject and self.other_believer(subject))

    def own_work(self) -> Iterator[tuple[str, Work]]:
        """By stage, what this run's own models did, leaving out what came from elsewhere."""
        for name, made in self.stages.items():
            if made.supplied in (None, "edited"):
                yield name, made
        yield from self.started.items()

    def names_for(self, name: JsonValue) -> list[JsonValue]:
        """An address, served name or revision, with those that stand for the same model."""
        return next(([*group] for group in self.same_model if name in group), [name])

    def declare_same(self, first: JsonValue, second: JsonValue) -> None:
        names = dict.fromkeys(map(str, self.names_for(first) + self.names_for(second)))
        others = [group for group in self.same_model if group[0] not in names]
        self.same_model = [*others, list(names)]

    def differing(self, first: Identity, second: Identity) -> list[str]:
        """The keys in which two identities differ, apart from those declared to be the same."""
        unset: Identity = {"loading": None, "version": None}  # these are there only if set
        first, second = unset | first, unset | second
        shared = (key for key in second if key in first)
        return [key for key in shared if second[key] not in self.names_for(first[key])]

    def is_same_model(self, first: Identity, second: Identity) -> bool:
        """Weights stay one model at another precision, in another folder, and when they think."""
        has_weights = "revision" in first and "revision" in second
        harmless = {"dtype", "name", "base"} if has_weights else {"dialect"}
        return set(self.differing(first, second)) <= {*harmless, "thinking", "reasoning_tokens"}

    def other_believer(self, subject: Identity) -> Identity | None:
        """The model whose beliefs the chains are, if that is not `subject`."""
        chains = self.stages.get("extract-chains", Finished())
        believer = chains.beliefs_of
        if chains.presumed_model:
            believer = {"name": chains.presumed_model}
        return None if not believer or self.is_same_model(believer, subject) else believer
