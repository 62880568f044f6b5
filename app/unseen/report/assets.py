"""Where the templates, the static files and the manual lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds these folders inside the package; a checkout has them at its top.
_HOME = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent
TEMPLATES = _HOME / "templates"
STATIC = _HOME / "static"
MANUAL = _HOME / "docs"


def plotly_js() -> Path:
    """The basic bundle, from npm's plotly.js-basic-dist-min. It draws lines, points and bars, at a quarter the size."""
    return STATIC / "plotly-basic.min.js"
