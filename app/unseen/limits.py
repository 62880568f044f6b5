"""How much one analysis may ask for. The server's settings extend these."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

# Whole numbers up to here are exact as floats, in NumPy and in a browser.
MAX_ITEMS = 10**15
MAX_ADDITIONAL = 1000 * MAX_ITEMS
MEGABYTE = 10**6


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    # Time follows what is streamed, and memory what is held.
    max_unpacked_mb: int = Field(default=2500, ge=1, description="Size of a text file, unpacked.")
    max_loaded_mb: int = Field(default=250, ge=1, description="Size of a JSON, BIOM or workbook file, unpacked.")
    max_nesting_levels: int = Field(default=64, ge=1, description="Depth of nested JSON and of a label's path.")
    max_cells: int = Field(default=1_000_000_000, ge=1, description="Cells in a table, zeros included.")
    max_filled_cells: int = Field(default=20_000_000, ge=1, description="Counts above zero, or values in a list.")
    max_labels_mb: int = Field(
        default=900, ge=1, description="Memory for the categories' labels, at 64 bytes more than its length for each."
    )
    max_samples: int = Field(default=20_000, ge=1, description="Samples in one analysis.")
    max_realizations: int = Field(default=2000, ge=1, description="Realizations of each model.")
    max_additional_sizes: int = Field(default=50, ge=1, description="Further sample sizes to predict for.")

    def __init__(self, **given: Any) -> None:
        """What is not given comes from a variable such as UNSEEN_MAX_SAMPLES, unless that is empty."""
        found = {name: text for name in type(self).model_fields if (text := os.environ.get(f"UNSEEN_{name.upper()}"))}
        super().__init__(**found | given)
