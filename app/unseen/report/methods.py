"""The methods paragraph, and the works that it cites from references.bib.

Each section says what it did, so nothing is named that was not done.
"""

import re
from functools import cache

from unseen.analysis.results import Result, SampleResult
from unseen.figures.terms import Terms
from unseen.report.assets import STATIC
from unseen.report.page import joined
from unseen.report.sections import comparison, forecast, groups, hierarchy, pitman_yor, shape, turnover


def methods(result: Result, sample: SampleResult | None = None) -> str:
    """Of one sample's page, or else of the main one. A study's tests come first."""
    sample = result.samples[0] if len(result.samples) == 1 else sample
    options, terms, shown = result.options, Terms.of(result), sample or result.all_samples[-1]
    said = [f"Data were analysed in Unseen {result.version} (seed {options.seed}, {terms.interval}s)."]
    said += [f"Only data with {joined(options.where)} were used."] if options.where else []
    said += [f"Counts that agreed in {joined(options.pool_by)} were added into one sample."] if options.pool_by else []
    is_whole = sample is None or len(result.samples) == 1
    said += [*comparison.methods(result), *groups.methods(result), *turnover.methods(result)] if is_whole else []
    if sample or result.pooled:
        said += forecast.methods(shown)
    elif shown.forecast:
        said.append(forecast.model(shown.forecast))
    if shown.diversity and (sample or not result.groups):
        said.append("Lower bounds on richness, and Hill numbers (Chao et al. 2014), use the estimators of iNEXT.")
    said += hierarchy.methods(result.hierarchy, terms) if is_whole else []
    if sample:
        said += [*shape.methods(sample, terms), *pitman_yor.methods(sample, terms)]
    return " ".join(said)


def references(paragraph: str) -> list[str]:
    return [_text(_fields(entry)) for entry in _cited(paragraph)]


def bibtex_of(paragraph: str) -> str:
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
