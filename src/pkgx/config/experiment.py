"""All that a stage knows of a run: its settings, rules and prompts."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from pkgx.config.settings import Config
from pkgx.design.languages import Language
from pkgx.design.prompts import Framing, Prompts, Wording
from pkgx.design.rules import Rules
from pkgx.design.wordings import STANDARD, in_wording


@dataclass(frozen=True)
class Experiment:
    config: Config
    rules: Rules
    prompts: Prompts
    language: Language | None = None  # None for English
    # The digest of each table's facts, by a digest of its file and of how that is read. A large
    # table takes seconds to parse, so the manifest keeps these from one command to the next.
    table_digests: dict[str, str] = field(default_factory=dict, compare=False)

    def with_config(self, **settings: object) -> "Experiment":
        return replace(self, config=self.config.model_copy(update=settings))

    def with_probe(self, **settings: object) -> "Experiment":
        return self.with_config(probe=self.config.probe.model_copy(update=settings))

    @cached_property
    def framings(self) -> dict[str, Framing]:
        """Every framing on offer, with all its fields.

        Missing fields come from the bundled framing of the same name, or else from `neutral`.
        """
        found = dict(self.prompts.framings)
        for name, framing in self.config.framings.items():
            changes = framing.model_dump(exclude_defaults=True)
            found[name] = found.get(name, framing).model_copy(update=changes)
        return {
            name: found["neutral"].model_copy(update=framing.model_dump(exclude_none=True))
            for name, framing in found.items()
        }

    @cached_property
    def wordings(self) -> dict[str, Wording]:
        """Every wording on offer."""
        return {STANDARD: Wording(), **self.prompts.wordings, **self.config.wordings}

    @property
    def wordings_in_use(self) -> list[str]:
        wanted = self.config.probe.wordings
        if wanted == "all":
            return list(self.wordings)
        return list(self.wordings)[:wanted] if isinstance(wanted, int) else list(wanted)

    def under(self, wording: str) -> "Experiment":
        """With its prompts and framings as that wording says them."""
        if wording not in self._worded:
            prompts = in_wording(self.prompts, self.framings, self.wordings[wording])
            self._worded[wording] = replace(self.with_config(framings={}), prompts=prompts)
        return self._worded[wording]

    @cached_property
    def _worded(self) -> dict[str, "Experiment"]:
        return {STANDARD: self}
