"""The samples that a study's tests use, the model that they share, and what each test lets us say."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.needs import can_match
from unseen.analysis.options import OptionError, Options
from unseen.analysis.study import columns, matching
from unseen.analysis.study.result import LeftOut, Verdict
from unseen.data import CountTable
from unseen.stats.study.depth import unfairly_cut
from unseen.stats.study.design import Design, Term, Test, firsts
from unseen.stats.study.subjects import subjects
from unseen.stats.table import Integers, NoEstimate

MOST_GROUPS_FOR_PAIRS = 10
# Of two crossed columns: their combinations.
MOST_CELLS = 100
INTERACTION = (0, 1)
NEARLY_WITHIN = 0.8


@dataclass(frozen=True, eq=False)
class Study:
    table: CountTable
    options: Options
    depth: int | None
    # The rows of the table that are tested, and why each other is set aside.
    rows: Integers
    left_out: dict[int, str]
    design: Design
    # The column of blocks or subjects, whether given or found.
    within: str | None
    # Or a column that would be found, but for a few values that lie in several groups.
    suspect: str | None
    # The tested columns of which some group loses too many samples, with its rows: beyond doubt, and perhaps.
    unfair: dict[str, Integers]
    uneven: dict[str, Integers]

    @property
    def alpha(self) -> float:
        return round(1 - self.options.level, 9)

    def names(self, term: tuple[int, ...]) -> list[str]:
        return [[*columns.tested(self.options), *self.options.adjust_for][place] for place in term]

    def groups(self, term: tuple[int, ...]) -> list[str]:
        """In the order of the term's labels."""
        values = [self.table.metadata[name] for name in self.names(term)]
        return [", ".join(str(each[row]) for each in values) for row in self.rows[firsts(self.design.labels(term))]]

    def has_too_few(self, term: Term) -> bool:
        return term.least_p_value > self.alpha or term.freedom < 1

    def judged(self, own: tuple[int, ...], term: Term, test: Test, robust: float | None = None) -> dict[str, Any]:
        """The fields of `Tested`. With the p-value of a test that allows for spread, that must agree."""
        verdict: Verdict = "differs" if (robust or 0) <= self.alpha else "spread"
        if self.unfair:
            verdict, test = "unfair", test._replace(p_value=np.nan)
        elif self.has_too_few(term):
            verdict = "too_few"
        elif not test.p_value <= self.alpha:
            verdict = "constant" if np.isnan(test.p_value) else "unclear"
        fields = {name: known(getattr(test, name)) for name in ("freedom", "r2", "adjusted_r2", "p_value")}
        if robust is not None and fields["p_value"] is not None:
            fields["robust_p_value"] = robust
        is_tested = own[0] < len(columns.tested(self.options))
        named = {"name": ":".join(self.names(own)), "is_tested": is_tested, "df": term.df, "scheme": term.scheme}
        return fields | named | {"verdict": verdict}


def known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def listed(table: CountTable, reasons: dict[int, str]) -> list[LeftOut]:
    return [LeftOut(name=table.samples[row], reason=reasons[row]) for row in sorted(reasons)]


def set_aside(table: CountTable, context: Context) -> tuple[int | None, dict[int, str]]:
    """The depth, if samples are brought to one, and the rows that do not reach it."""
    depth = matching.depth_of(table, context) if context.options.rarefy and not table.incidence else None
    return depth, matching.too_small(table, depth or 0, context)


def check(table: CountTable, options: Options) -> None:
    """Refuses a design that could not be estimated even with every sample."""
    columns.check(table, options)
    if columns.tested(options):
        rows = np.setdiff1d(np.arange(len(table.samples)), list(columns.lacking(table, options)))
        try:
            _design(table, options, rows, columns.blocks(options))
        except NoEstimate as reason:
            raise OptionError({"group_by" if options.factors else "along": str(reason)}) from None


def study_of(table: CountTable, context: Context, least: int | None = None) -> Study:
    """With `least`, every sample of that size is kept, and none is brought to a depth."""
    options, lacking = context.options, columns.lacking(table, context.options)
    depth, short = (None, matching.too_small(table, least, context)) if least else set_aside(table, context)
    sizes = matching.sizes_of(table)
    if options.at_coverage and not least:
        coverages = matching.coverages_of(table.each_sample(), context)
        sizes, short = (
            np.nan_to_num(coverages),
            matching.too_incomplete(coverages, options.at_coverage, context) | short,
        )
    labelled = np.setdiff1d(np.arange(sizes.size), list(lacking))
    kept = ~np.isin(labelled, list(short))
    rows, within, suspect = labelled[kept], (given := columns.blocks(options)), None
    try:
        design = _design(table, options, rows, within)
        if options.within is None and can_match(table):
            within = _subjects(table, options, design, rows, 1)
            suspect = None if within else _subjects(table, options, design, rows, NEARLY_WITHIN)
            design = _design(table, options, rows, within) if within else design
    except NoEstimate as reason:
        cause = f"{len(short):,} of the samples fall short. " if short else ""
        remedy = " Leave the depth or coverage blank, and one is chosen." * bool(options.depth or options.at_coverage)
        remedy += " Samples that resemble each other count once, unless `within` is none." * (within != given)
        raise NoEstimate(f"{cause}{reason}{remedy}") from None

    unfair, uneven = dict[str, Integers](), dict[str, Integers]()
    for name, strata in columns.strata(table, options, labelled).items() if depth or least else ():
        for holder, groups in zip((unfair, uneven), unfairly_cut(strata, sizes[labelled], kept), strict=True):
            if groups.size:
                holder[name] = labelled[strata == groups[0]]
    return Study(table, options, depth, rows, lacking | short, design, within, suspect, unfair, uneven)


def _design(table: CountTable, options: Options, rows: Integers, within: str | None) -> Design:
    """Two columns of groups get their interaction, where that can be estimated."""
    names = [*columns.tested(options), *options.adjust_for]
    if rows.size < 3:
        raise NoEstimate(f"Fewer than three samples can be used with {' and '.join(names)}, which is too few to test.")
    variables = [columns.variable(table, options, name, rows) for name in names]
    terms: list[tuple[int, ...]] = [(place,) for place in range(len(names))]
    design = Design(variables, terms, columns.labels(table.metadata[within], rows) if within else None)
    for place, name in enumerate(columns.tested(options)):
        sizes = np.bincount(design.labels([place]))
        if sizes.size < 2 or (variables[place].is_factor and np.count_nonzero(sizes > 1) < 2):
            raise NoEstimate(f"Too few samples with different values of {name} remain to be compared.")
        if not _is_estimable(design, place):
            others = {other: term for other, term in zip(names, terms, strict=True) if other != name}
            without = {other: [each for each in terms if each != term] for other, term in others.items()}
            guilty = [other for other in others if _is_estimable(replace(design, terms=without[other]), place)]
            raise NoEstimate(
                f"{name} is confounded with {' and '.join(guilty or others)}: their effects cannot be told apart. "
                "Leave one out. Subjects or plots that lie inside the groups belong in `within`."
            )
    if len(options.factors) == 2 and design.labels(INTERACTION).max() < MOST_CELLS:
        crossed = replace(design, terms=[*terms[:2], INTERACTION, *terms[2:]])
        if (term := crossed.term(INTERACTION).after_blocks()).df and term.freedom > 0:
            return crossed
    return design


def _is_estimable(design: Design, place: int) -> bool:
    term = design.term((place,))
    return term.df == max(term.own.shape[1] - 1, 1) and term.after_blocks().df > 0


def _subjects(table: CountTable, options: Options, design: Design, rows: Integers, share: float) -> str | None:
    """Among the other columns that repeat, with this share of their repeated values each in one tested group."""
    tested, found = columns.tested(options), {}
    outer = [design.labels([place]) for place in range(len(tested))]
    for name in (name for name in table.metadata if name not in (*tested, *options.adjust_for)):
        labels = columns.labels(table.metadata[name], rows)
        repeats = (sizes := np.bincount(labels)) > 1
        for groups, variable in (
            zip(outer, design.variables, strict=False) if sizes[repeats].sum() > rows.size / 4 else ()
        ):
            own = groups[firsts(labels)]
            is_replicated = np.count_nonzero(np.bincount(own) > 1) > 1 if variable.is_factor else own.size > 2
            if is_replicated and np.mean(np.bincount(labels, own[labels] != groups)[repeats] == 0) >= share:
                found[name] = labels
    return subjects(table.counts[rows], design, found, np.random.default_rng(options.seed)) if found else None
