"""Where calls go, and which credentials may go with them."""

import os
import re
from urllib.parse import urlsplit

from openai import AsyncOpenAI, Omit

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.models.openai.settings import OpenAISettings, check_url

OPENAI_URL = "https://api.openai.com/v1"

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_NO_KEY = "no-key"  # the SDK insists on one, and given none it would take the ambient one


class _ClientWithoutAmbientHeaders(AsyncOpenAI):
    """The SDK sends the environment's organisation, project and custom headers to any URL."""

    @property
    def default_headers(self) -> dict[str, str | Omit]:
        json = "application/json"
        return {"Accept": json, "Content-Type": json, "User-Agent": self.user_agent}


class Endpoint:
    """The environment is the user's own. A config may be anybody's, so its URL is trusted less."""

    def __init__(self, settings: OpenAISettings) -> None:
        self._from_config = settings.base_url is not None
        self.url = address_of(settings)
        self.root = self.url.removesuffix("/v1")  # where a server has its own API
        self.is_openai = is_openai(self.url)
        self.key_env = settings.key_variable
        self._key = os.environ.get(self.key_env or "", "").strip()
        # A server named by OPENAI_BASE_URL may well need no key.
        self._needs_key = bool(settings.api_key_env) or (self.is_openai and not self._from_config)
        if (self.key_env or "").upper().startswith("OPENAI_") and not self._may_see_openai_keys():
            raise InputError(
                f"this config would send {self.key_env} to {self.url}. If you mean that, set "
                "OPENAI_BASE_URL to that address; if not, name another variable in `api_key_env`"
            )

    def _may_see_openai_keys(self) -> bool:
        is_local = urlsplit(self.url).hostname in _THIS_MACHINE
        return self.is_openai or is_local or self.url == _ambient_url()

    def connect(self) -> AsyncOpenAI:
        """The key is checked only now, so that a dry run or a cached run needs none."""
        if self._needs_key and not self._key:
            raise InputError(f"{self.key_env} is not set; export the key for {self.url} in it")
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{self.key_env} holds spaces or odd characters; copy the key again")
        if self._from_config and self._key:
            log.info("sending the key in %s to %s", self.key_env, self.url)
        kind = _ClientWithoutAmbientHeaders if self._from_config else AsyncOpenAI
        # Retries and time limits are ours: the SDK's are silent, and retry an exhausted quota.
        return kind(base_url=self.url, api_key=self._key or _NO_KEY, max_retries=0, timeout=None)

    def quote(self, text: str) -> str:
        """A server's words made fit for a log. Some echo the key, whole or partly starred."""
        if self._key:
            text = text.replace(self._key, "[key]")
        words = re.sub(r"\bsk-[\w*.-]+|[\w-]*\*{4,}[\w-]*", "[key]", text[:2_000]).split()
        return " ".join(words)[:400]


def address_of(settings: OpenAISettings) -> str:
    return settings.base_url or _ambient_url() or OPENAI_URL


def is_openai(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(".api.openai.com")


def _ambient_url() -> str | None:
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    try:
        return check_url(url) if url else None
    except ValueError as error:
        raise InputError(f"OPENAI_BASE_URL {error}") from None
