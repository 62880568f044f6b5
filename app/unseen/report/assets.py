"""Where the templates, the static files and plotly.js lie."""

from importlib.resources import files
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds both folders inside the package; a checkout has them at its top.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent
TEMPLATES = _HOME / "templates"
STATIC = _HOME / "static"


def plotly_js() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))
