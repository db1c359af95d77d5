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
        fields = cls.model_fields
        sections = {key for key in fields if isinstance(fields[key].default, Settings)}
        return data | {key: {} for key in data if key in sections and data[key] is None}
