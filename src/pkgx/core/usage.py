"""What model calls have taken."""

from pydantic import BaseModel


class Usage(BaseModel):
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: value + getattr(other, key) for key, value in self})
