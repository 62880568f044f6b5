"""What a list of counts has not shown yet, and what more effort would find.

`analyze` takes counts, a data frame or files, and gives an `Analysis`. `read` shows how they are read.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from unseen.garbage import collecting_seldom

__version__ = "0.3.0"
__all__ = ["Analysis", "Dataset", "InputError", "__version__", "analyze", "predict_tree", "read"]

if TYPE_CHECKING:
    from unseen.api import Analysis, Dataset, InputError, analyze, predict_tree, read
else:
    # They are loaded on first use, so that `import unseen` and `unseen --help` load no numerical library.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'unseen' has no attribute {name!r}")
        with collecting_seldom():
            return getattr(import_module("unseen.api"), name)

    def __dir__():
        return __all__
