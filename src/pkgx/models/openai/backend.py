"""The backend `openai/`. It imports OpenAI's SDK only when it must, since that is slow."""

from collections.abc import Iterator, Mapping
from typing import Any

from pkgx.design.rules import Rules
from pkgx.models.backend import Role
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import Model


class OpenAIBackend(OpenAISettings):
    @property
    def may_share_replies(self) -> bool:
        return bool(self.version)

    @property
    def may_score(self) -> bool:
        """Only the server itself can say whether it is vLLM or SGLang."""
        from pkgx.models.openai.endpoint import address_of, is_openai

        return not (self.thinking or is_openai(address_of(self)))

    def open(self, rules: Rules | None = None) -> Model:
        from pkgx.models.openai.model import OpenAIModel

        return OpenAIModel(self)

    def lacks_role(self, role: Role) -> str | None:
        return None if self.api == "chat" else "`api: completions` sends plain text"

    def risks(self) -> Iterator[str]:
        ambient = "OpenAI, or to the server in OPENAI_BASE_URL if that is set"
        key = f" and the value of {self.key_variable}" if self.key_variable else ""
        yield f"send prompts{key} to {self.base_url or ambient}"

    def address_at_hand(self) -> str | None:
        from pkgx.models.openai.endpoint import address_of

        return address_of(self)

    def leaves_to_server(self, parameter: str, identity: Mapping[str, Any] | None = None) -> bool:
        return parameter in self.extra

    def confidence_source(self) -> str:
        return "from the server's log-probabilities" if self.logprobs else "not measured"
