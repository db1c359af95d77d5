"""The base of everything that users write in YAML."""

from pydantic import BaseModel, ConfigDict, model_validator


class Settings(BaseModel):
    """Unknown keys are errors, and a field's docstring is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_empty_sections(cls, data: object) -> object:
        """YAML gives null for a section whose keys are all commented out."""
        if not isinstance(data, dict):
            return data
        sections = {key for key, it in cls.model_fields.items() if isinstance(it.default, Settings)}
        return {key: {} if key in sections and it is None else it for key, it in data.items()}
