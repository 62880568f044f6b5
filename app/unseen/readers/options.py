"""The options that say how to read a file. Importing this loads no numerical library."""

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    total: int | None = Field(default=None, ge=1, description="Items in all, to rebuild counts from proportions.")
