"""`openai/<name>`: the OpenAI API, and servers that speak its protocol."""

from pkgx.models.openai.model import OpenAIModel

__all__ = ["OpenAIModel"]
