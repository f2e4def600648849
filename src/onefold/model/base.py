"""What every part of a model is made of."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic import Field as Limits

Bits = Annotated[float, Limits(ge=-60, le=60)]
Share = Annotated[float, Limits(ge=0, le=1)]
Frequency = Annotated[float, Limits(gt=0, le=1)]
Names = Annotated[tuple[str, ...], Limits(min_length=1)]
Cap = Annotated[int, Limits(ge=2, le=10_000)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
