"""The manifest: how each artifact came to be, and all that varies between equal runs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from pkgx.records import Record

Fingerprint = dict[str, JsonValue]


class Usage(BaseModel):
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: value + getattr(other, key) for key, value in self})


class Finished(BaseModel):
    """A stage whose artifact is whole."""

    fingerprint: Fingerprint = {}  # the settings and inputs that it was made from
    supplied: str | None = None  # how, if no stage made it: "imported", "edited", ...
    file_digest: str = ""
    content_digest: str = ""  # of the records alone, however the file is encoded or spaced
    size: int = 0
    records: int = 0
    errors: int = 0
    counts: dict[str, int] = {}
    notes: list[str] = []
    models: dict[str, dict[str, JsonValue]] = {}  # by role, each model that was asked anything
    versions: dict[str, str] = {}
    finished_at: str | None = None
    seconds: float | None = None


class Started(BaseModel):
    """A stage that began and has not finished."""

    fingerprint: Fingerprint = {}
    note: str | None = None


class Origin(BaseModel):
    """Where a folder's supplied artifacts came from."""

    kind: Literal["release", "mquake", "facts", "borrow", "rejudge"]
    source: str  # a name, never a path
    model: str | None = None  # whose graphs, chains or rounds they are
    notes: list[str] = []
    digests: list[str] = []  # of what was borrowed, to notice when the source changes
    complete: bool = False


class Manifest(Record):
    KIND = "manifest"
    model_config = ConfigDict(frozen=False)

    origins: list[Origin] = []  # oldest first
    stages: dict[str, Finished] = {}
    started: dict[str, Started] = {}
    usage: dict[str, Usage] = {}  # by stage, over every attempt

    @property
    def total_usage(self) -> Usage:
        return sum(self.usage.values(), Usage())

    @property
    def subject(self) -> str:
        """The name of the model that gave the rounds."""
        probe = self.stages.get("probe")
        if probe and "subject" in probe.models:
            return str(probe.models["subject"]["name"])
        return next((origin.model for origin in self.origins if origin.model), "an unknown model")
