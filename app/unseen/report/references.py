"""The works that a methods paragraph cites, as text and as BibTeX. Those that it may cite are in references.bib."""

import re
from functools import cache

from unseen.report.assets import STATIC


def references(paragraph: str) -> list[str]:
    return [_text(_fields(entry)) for entry in _cited(paragraph)]


def bibtex(paragraph: str) -> str:
    return "\n".join(f"{entry}\n" for entry in _cited(paragraph))


@cache
def articles() -> dict[str, str]:
    """Each entry, by the words with which a paragraph cites it, such as 'Chao et al. 2014'."""
    found = {}
    for entry in (STATIC / "references.bib").read_text(encoding="utf-8").strip().split("\n\n"):
        fields = _fields(entry)
        surnames = [author.partition(",")[0] for author in fields["author"].split(" and ")]
        found[f"{' and '.join(surnames) if len(surnames) < 3 else f'{surnames[0]} et al.'} {fields['year']}"] = entry
    return found


def _cited(paragraph: str) -> list[str]:
    """'McArdle and Anderson 2001' does not cite 'Anderson 2001'."""
    return [entry for citation, entry in articles().items() if re.search(f"(?<!and ){citation}", paragraph)]


def _fields(entry: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+) = \{+(.*?)\}+,", entry))


def _text(fields: dict[str, str]) -> str:
    names = fields["author"].replace(" and ", ", ", max(fields["author"].count(" and ") - 1, 0))
    title, pages = fields["title"] + "." * (not fields["title"].endswith("?")), fields["pages"].replace("--", "–")
    link = f" https://doi.org/{fields['doi']}" if "doi" in fields else ""
    return f"{names} ({fields['year']}). {title} {fields['journal']} {fields['volume']}, {pages}.{link}"
