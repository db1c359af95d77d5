"""What the parts of every record are made of."""

import operator
from functools import partial
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Text = Annotated[str, Field(min_length=1)]
Probability = Annotated[float, Field(ge=0, le=1)]

Value = TypeVar("Value")
# A key that is written only where it applies.
Sparse = Annotated[Value | None, Field(exclude_if=partial(operator.is_, None))]


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
