"""How much one analysis may ask for. The server's settings extend these."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

# Whole numbers up to here are exact as floats, in NumPy and in a browser.
MAX_ITEMS = 10**15
MAX_ADDITIONAL = 1000 * MAX_ITEMS
MEGABYTE = 10**6


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="UNSEEN_", env_ignore_empty=True)

    max_unpacked_mb: int = Field(default=250, ge=1, description="Size of a gzip file, workbook or archive, unpacked.")
    max_nesting_levels: int = Field(default=64, ge=1, description="Depth of nested JSON and of a label's path.")
    max_cells: int = Field(default=100_000_000, ge=1, description="Cells in a table, or values in a list.")
    max_samples: int = Field(default=5000, ge=1, description="Samples in one analysis.")
    max_realizations: int = Field(default=2000, ge=1, description="Realizations of each model.")
    max_additional_sizes: int = Field(default=50, ge=1, description="Further sample sizes to predict for.")
