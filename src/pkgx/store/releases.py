"""What the two releases of pkgx 0.1 stored that a new format cannot mend.

Some of their replies are known to be wrong. Those stay in the cache, but are asked for again, and
a stage that was made from them is stale. The first release, 070ac38, also named a folder of weights
by mere samples of them.
"""

import asyncio
import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pkgx import __version__
from pkgx.core.files import contents
from pkgx.core.records import Fact, Round
from pkgx.models.backend import ModelSettings
from pkgx.models.cache import ReplyCache
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint import files
from pkgx.models.metered import is_empty
from pkgx.models.openai.settings import is_openrouter
from pkgx.models.protocol import Model, Reply, without_end_token
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Identity, JudgeUsed, Manifest

_USUAL_PORTS = {":11434/": "Ollama", ":30000/": "SGLang"}
_WITH_REPLIES: dict[str, type[Fact | Round]] = {"build-pkg": Fact, "probe": Round}
_FIRST_CAUTIOUS_RULES = 3  # the version from which the rules call a wordy reply doubtful
_MANY_CUT_OFF = 0.05  # of a table's facts; fewer were left out just as errors are
_found: dict[tuple[str, bool], list[str]] = {}  # by file digest, since a command asks many times

_SAMPLED = {".safetensors", ".bin"}
_READ_WHOLE = {".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}
_SAMPLES, _SAMPLE_BYTES = 256, 4096


class WrongReplies:
    """Among one model's cached replies. Those of the first release have no checksum."""

    def __init__(self, cache: ReplyCache, identity: Identity, backend: Model) -> None:
        self._cache, self._backend = cache, backend
        self._has_fault = bool(_fault_of_first_release(identity))
        self._is_unknown_server = identity.get("dialect") == "compatible" and not self._has_fault
        self._is_openrouter = _is_on_openrouter(identity)
        self._asking = asyncio.Lock()

    async def includes(self, key: str, saved: object) -> bool:
        if isinstance(saved, Reply) and (is_empty(saved) or saved.tempered):
            return True
        if isinstance(saved, Reply) and self._is_openrouter and saved.unset is None:
            return True
        if not (self._has_fault or self._is_unknown_server) or self._cache.has_checksum(key):
            return False
        async with self._asking:
            if self._is_unknown_server:
                self._has_fault = await self._is_ollama_or_sglang()
                self._is_unknown_server = False
        return self._has_fault

    async def _is_ollama_or_sglang(self) -> bool:
        from pkgx.models.openai.model import OpenAIModel  # the SDK is slow to load

        return isinstance(self._backend, OpenAIModel) and await self._backend.is_ollama_or_sglang()


def is_of_this_release(made: Finished) -> bool:
    return made.versions.get("pkgx") == __version__


def was_begun_by_another_release(manifest: Manifest) -> bool:
    if not manifest.stages:  # only a finished stage records its version
        return manifest.cache_scope is None
    return not all(map(is_of_this_release, manifest.stages.values()))


def rules_read_wordy_replies(manifest: Manifest) -> bool:
    """Whether the run's `judge: rules` did the job that belongs to `judge: reader` today."""
    return (manifest.judge or JudgeUsed()).rules < _FIRST_CAUTIOUS_RULES


def faults_of(stage: str, folder: RunFolder) -> list[str]:
    """Why a finished stage has to ask its model again."""
    made = folder.manifest.stages.get(stage, Finished())
    if made.supplied or stage not in _WITH_REPLIES or made.versions.get("pkgx") != "0.1.0":
        return []
    kind, faults = _WITH_REPLIES[stage], list(_recorded_faults(made))
    path = folder.artifact(kind)
    if path.exists() and folder.digest_of(path) == made.file_digest:
        is_compatible = made.models.get("subject", {}).get("dialect") == "compatible"
        if (key := (made.file_digest, is_compatible)) not in _found:
            _found[key] = _faults_in(folder.read(kind), is_compatible)
        faults += _found[key]
    return [f"the pkgx that made it {fault}" for fault in faults]


def remarks(manifest: Manifest) -> Iterator[str]:
    """For a report, what cannot be redone: copies of faulty stages, and sampled weights."""
    stages = manifest.stages
    faults = (
        fault
        for name in _WITH_REPLIES
        if name in stages
        for fault in _recorded_faults(stages[name])
    )
    yield from (f"An earlier pkgx {fault}." for fault in dict.fromkeys(faults))
    models = (model for made in stages.values() for model in made.models.values())
    revisions = {str(model.get("revision")) for model in models}
    # Only a sampled digest is ever declared the same as a revision, and it is listed first.
    if any(revisions.intersection(group[1:]) for group in manifest.same_model):
        yield (
            "An earlier pkgx began this run, and checked only samples of the weights. "
            "They were declared to be unchanged when the run went on."
        )


def is_sampled_digest(revision: str, settings: ModelSettings, manifest: Manifest) -> bool:
    """Whether a run's `revision` is the samples of the model's folder, and tied to nothing yet."""
    folder = settings.folder_at_hand()
    is_untied = manifest.names_for(revision) == [revision]
    return folder is not None and is_untied and sampled_digest(folder) == revision


def sampled_digest(folder: Path) -> str:
    """This must never change."""
    found = hashlib.sha256()
    suffixes = _SAMPLED | _READ_WHOLE
    for path in sorted(path for path in folder.iterdir() if path.suffix in suffixes):
        if not path.is_file():
            continue
        size = path.stat().st_size
        found.update(f"{path.name}:{size}:".encode())
        if path.suffix in _READ_WHOLE:
            found.update(path.read_bytes())
            continue
        with path.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                found.update(file.read(_SAMPLE_BYTES))
    return found.hexdigest()[:40]


def _recorded_faults(made: Finished) -> Iterator[str]:
    """Of a stage that read replies. Only the first release did not record their `judge`."""
    if made.tempered:
        yield "took SGLang's confidences after temperature, which made them too high"
    if any(map(_is_on_openrouter, made.models.values())):
        yield "let OpenRouter drop any parameter, even the temperature"
    if made.judge is None:
        yield from filter(None, map(_fault_of_first_release, made.models.values()))


def _fault_of_first_release(identity: Identity) -> str | None:
    if identity.get("dtype") in ("bfloat16", "float16"):
        return "rounded the logits to half precision"
    if _is_gemma_2(identity):
        return "left out Gemma 2's soft-capping of attention"
    for port, server in _USUAL_PORTS.items():
        if port in str(identity.get("base_url")):
            return f"did not check how {server} decodes"
    return None


def _is_on_openrouter(identity: Identity) -> bool:
    return is_openrouter(str(identity.get("base_url")))


def _is_gemma_2(identity: Identity) -> bool:
    """By its config, or by its name where its files are not on this machine."""
    name, revision = str(identity.get("name")), str(identity.get("revision"))
    if not name.startswith("hf/"):
        return False
    settings = LocalBackend(name=name, revision=revision)
    folder = files.own_folder(settings) or files.cached_snapshot(settings)
    if config := folder and contents(folder / "config.json"):
        return bool(re.search(rb'"model_type":\s*"gemma2"', config))
    return "gemma-2-" in name.lower()


def _faults_in(records: Iterable[Fact | Round], is_compatible_server: bool) -> list[str]:
    faults, is_cut_off = set(), []
    for record in records:
        if isinstance(record, Fact):
            replies = [Reply(text) for text in record.samples]
            if record.graph == "facts":  # a table's
                is_cut_off.append(record.rejected == "cut off at graph.max_tokens")
        else:
            replies = [Reply(answer.reply, refused=answer.refused) for answer in record.answers]
            places = {reference.place for reference in record.references}
            if is_compatible_server and places & {"system", "tool"}:
                faults.add("did not check that the server shows system and tool messages")
        for reply in replies:
            if is_empty(reply):
                faults.add("took an empty reply for a refusal")
            elif without_end_token(reply) != reply:
                faults.add("took an end token for part of an answer")
    if sum(is_cut_off) > _MANY_CUT_OFF * len(is_cut_off):
        faults.add("passed over the many facts whose replies were cut off")
    return sorted(faults)
