"""A language, as the few lists of words that reading its replies takes."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from pkgx.core.errors import InputError
from pkgx.core.parts import Text
from pkgx.core.resources import bundled
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import validate
from pkgx.inputs.yaml import read_yaml

ENGLISH = "en"

_Mark = Annotated[str, StringConstraints(strip_whitespace=False, pattern=r"^\W?$")]


class Language(Settings):
    code: Text | None = None
    """Its ISO 639-1 code, such as `fr`, with which dates and number words are read."""
    refusals: tuple[Text, ...] = Field(min_length=1)
    """Words or phrases that decline to answer."""
    articles: tuple[Text, ...] = ()
    """Words that may be left off the start of a name."""
    suffixes: tuple[Text, ...] = ()
    """Words that may be left off the end of a name."""
    decimal_mark: _Mark = "."
    thousands_mark: _Mark = ","
    aliases: tuple[Annotated[tuple[Text, ...], Field(min_length=2)], ...] = ()
    """Each row lists the names of one entity."""
    verbs: tuple[Text, ...] = ()
    """Words such as "is" and "lies", which part the answer from the rest of a sentence."""
    fillers: tuple[Text, ...] = ()
    """Words such as "in" and "probably", which may come before the answer."""
    negations: tuple[Text, ...] = ()
    """Words such as "not". A reply with one of these is no bare name."""
    contrasts: tuple[Text, ...] = ()
    """Words such as "but", after which a reply may give a second answer."""
    corrections: tuple[Text, ...] = ()
    """A clause that opens with one of these may take back an earlier answer."""
    conjunctions: tuple[Text, ...] = ()
    """Words that separate several answers."""
    affirmative: tuple[Text, ...] = ()
    """Words for yes. The English ones count in every language."""
    negative: tuple[Text, ...] = ()
    """Words for no."""

    @property
    def prose(self) -> tuple[str, ...]:
        """The words that show a reply to be more than a name."""
        return self.verbs + self.negations + self.contrasts + self.corrections + self.refusals

    @model_validator(mode="after")
    def _check_marks(self) -> Self:
        if self.decimal_mark == self.thousands_mark or not self.decimal_mark:
            raise ValueError("set `decimal_mark` and `thousands_mark` to two different marks")
        return self


def bundled_languages() -> list[str]:
    return [ENGLISH, *sorted(path.name for path in bundled("data/languages").iterdir())]


def find_language(name: str | Path, base: Path = Path()) -> str | Path:
    """A bundled language's code, or else a file, which may be relative to `base`."""
    if name in bundled_languages():
        return name
    path = Path(os.path.normpath(base / Path(name).expanduser()))
    if not path.is_file():
        raise InputError(
            f"there is no language or file {str(name)!r}. The bundled languages are "
            f"{', '.join(bundled_languages())}; for another, write a language file"
        )
    return path


def is_translated(language: object) -> bool:
    """Whether pkgx bundles rules, prompts and roots in it, other than the English ones."""
    return language != ENGLISH and language in bundled_languages()


def bundled_file(language: str | Path, name: str) -> Path:
    """A language's `rules`, `prompts` or `wordings`. A user's own language has the English."""
    folder = f"data/languages/{language}" if is_translated(language) else "data"
    return bundled(f"{folder}/{name}.yaml")


def load_language(language: str | Path) -> Language | None:
    """None for English, whose names have rules of their own."""
    if language == ENGLISH:
        return None
    path = language if isinstance(language, Path) else bundled_file(language, "language")
    return validate(Language, read_yaml(path))


@cache
def english() -> Language:
    return validate(Language, read_yaml(bundled("data/english.yaml")))
