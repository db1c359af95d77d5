"""What an HTTP error means: try again, give up on this call, or stop the run."""

import re
from collections.abc import Collection, Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from time import time

from openai import APIStatusError

from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import log
from pkgx.models.openai.endpoint import Endpoint
from pkgx.models.openai.parameters import MAY_BE_LEFT_OUT, remedy
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import CallError

MAX_WAIT = 300  # seconds

# Besides 5xx. Azure gives 424 when its model fails, Groq 498 when it is full, and Gemini 499.
_PASSING = (408, 409, 423, 424, 425, 429, 498, 499)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|max_model_len|prompt is too long", re.I)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_MODERATED = re.compile(r"moderation|flagged", re.I)
_UNFINISHED = re.compile(r"could not (be )?finish|output limit was reached", re.I)
_NO_PROVIDER = re.compile(r"no endpoints found that (can handle|support)", re.I)
_NO_MODEL = re.compile(r"(invalid|unknown) model|model \S+ (does not exist|not found)", re.I)


class Retry(Exception):
    """A transient failure, such as a 429. `reason` may be stored; `words` are only logged."""

    def __init__(self, reason: str, words: str = "", wait: float = 0) -> None:
        super().__init__(f"{reason} ({words})" if words else reason)
        self.reason = reason
        self.wait = wait


class Refused(CallError):
    """The server turned a request down. It may be this prompt's fault, or every prompt's."""

    def __init__(self, reason: str, said: str) -> None:
        super().__init__(reason)
        self.said = said  # its status and words, which stay out of artifacts


def diagnose(
    error: APIStatusError, sent: Collection[str], settings: OpenAISettings, endpoint: Endpoint
) -> Exception:
    status, url = error.status_code, endpoint.url
    message = error.body.get("message") if isinstance(error.body, dict) else None
    words = endpoint.quote(str(message or error.body or ""))
    said = f"(HTTP {status}: {words})" if words else f"(HTTP {status})"
    labels = (error.code, error.type)

    if status == 402 or "insufficient_quota" in labels:
        return RunError(f"the quota at {url} is used up {said}; add credit, then run this again")
    is_too_long = status == 413 or _TOO_LONG.search(f"{labels} {words}")
    if (status in _PASSING or status >= 500) and not (status == 424 and is_too_long):
        wait = _asked_wait(error.response.headers)
        if wait > MAX_WAIT:
            return RunError(f"{url} asks for a pause of {wait:.0f} s {said}; run this again then")
        return Retry(f"the server answered HTTP {status}", words, wait)
    if status < 400:
        return RunError(f"{url} redirects elsewhere {said}; set `base_url` to the final address")
    if _NO_PROVIDER.search(words):
        return InputError(
            f"no provider of {settings.name} takes every parameter {said}. Its page lists those "
            "that they take. Leave out the others in the model's settings, as with `logprobs: "
            f"false` and `extra: {{{_as_nulls(sorted(MAY_BE_LEFT_OUT))}}}`"
        )
    if status in (404, 405) or "model_not_found" in labels or _NO_MODEL.search(words):
        return RunError(
            f"{url} does not serve {settings.name} by {settings.api} {said}; "
            "check the model's `name` and `api`, and that the URL ends as it should, often in /v1"
        )
    if is_too_long:
        return Refused("the prompt and its reply do not fit the model's context", said)
    is_moderated = status == 403 and _MODERATED.search(str(error.body))
    if is_moderated or any(label in _FILTERED for label in labels):
        return Refused("the provider's content filter refused the prompt", said)
    if _UNFINISHED.search(words):
        return Refused(f"the reply did not fit its token limit; {_more_room(settings)}", said)
    if status != 401 and (blamed := _blamed(error.param, words, sent)):
        parameter, advice = blamed[0], remedy(blamed[0], settings)
        if {"temperature", "top_p"} <= set(blamed):  # of the two, a run depends on temperature
            parameter, advice = "top_p", "leave it out with `extra: {top_p: null}`"
        elif len(names := dict.fromkeys(blamed)) > 1 and names.keys() <= MAY_BE_LEFT_OUT:
            parameter = "`, `".join(names)
            advice = f"leave them out with `extra: {{{_as_nulls(names)}}}`"
        return InputError(f"{url} rejects `{parameter}` {said}. In the model's settings, {advice}")
    if status in (401, 403):
        advice = f"check {endpoint.key_env}"
        if endpoint.key_env is None:
            advice = "a `base_url` gets no key unless `api_key_env` names the variable with one"
        return RunError(f"{url} refuses access {said}; {advice}")
    log.warning("%s refused a request %s", url, said)
    return Refused(f"the server refused the request with HTTP {status}", said)


def _as_nulls(names: Iterable[str]) -> str:
    return ", ".join(f"{name}: null" for name in names)


def _more_room(settings: OpenAISettings) -> str:
    if settings.thinking:
        return "raise the model's `reasoning_tokens`"
    return (
        "raise `probe.max_tokens`, `graph.max_tokens` or `assistant_max_tokens`, whichever the "
        "stage uses. If the model reasons, set `thinking` to false, or to true to give it room"
    )


def _blamed(param: object, words: str, sent: Collection[str]) -> list[str]:
    """The parameters that an error names. Only OpenAI fills `param`; others just mention it."""
    settings = {name.lower(): name for name in sent if name not in ("model", "messages", "prompt")}
    if param and str(param).lower() not in settings:
        return []
    mentions = re.findall(r"\w+", f"{param or ''} {words}".lower())
    return [settings[name] for name in mentions if name in settings]


def _asked_wait(headers: Mapping[str, str]) -> float:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(header, "")):
            return float(value) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return mktime_tz(date) - time() if date else 0
