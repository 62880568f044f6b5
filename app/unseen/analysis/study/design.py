"""The samples that a study's tests use, the model that they share, and what each test lets us say."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from unseen.analysis.context import Context
from unseen.analysis.needs import can_match
from unseen.analysis.options import Options
from unseen.analysis.study import columns
from unseen.analysis.study.matching import Matching
from unseen.analysis.study.result import Verdict
from unseen.data import CountTable
from unseen.stats.study.depth import unfairly_cut
from unseen.stats.study.design import Design, Term, Test, Variable, firsts
from unseen.stats.study.subjects import subjects
from unseen.stats.table import Integers, NoEstimate

MOST_GROUPS_FOR_PAIRS = 10
# Of two crossed columns: their combinations.
MOST_CELLS = 100
INTERACTION = (0, 1)
NEARLY = 0.8
MOST_STRAYS_NAMED = 5


class Study:
    def __init__(self, matching: Matching, least: int | None = None) -> None:
        """With `least`, every sample of that size is kept, and none is brought to a depth."""
        self.matching, self.table, self.options = matching, matching.table, matching.options
        self.alpha = round(1 - self.options.level, 9)
        self.depth = None if least else matching.depth
        sizes, short = matching.sizes, matching.too_small(least or self.depth)
        if self.options.at_coverage and not least:
            sizes = np.nan_to_num(matching.coverages())
            short = matching.too_incomplete(self.options.at_coverage) | short
        self.left_out = columns.lacking(self.table, self.options) | short
        self.rows = matching.rows_but(self.left_out)
        self._lay_out(len(short))

        # The tested columns of which some group loses too many samples, with its rows: beyond doubt, and perhaps.
        self.unfair, self.uneven = dict[str, Integers](), dict[str, Integers]()
        labelled, kept = matching.labelled, np.isin(matching.labelled, self.rows)
        for name, strata in matching.strata() if self.depth or least else ():
            costly = unfairly_cut(strata, sizes[labelled], kept)
            for holder, groups in zip((self.unfair, self.uneven), costly, strict=True):
                if groups.size:
                    holder[name] = labelled[strata == groups[0]]

    def _lay_out(self, short: int) -> None:
        """Sets the design, and `within`: the column of blocks or subjects, whether given or found."""
        options, found = self.options, None
        try:
            self.design = design_of(self.table, options, self.rows, columns.blocks(options))
            if found := self._subjects(lambda labels: self._strays(labels, 1) is not None):
                self.design = design_of(self.table, options, self.rows, found)
        except NoEstimate as reason:
            cause = f"{short:,} of the samples fall short. " if short else ""
            remedy = " Leave the depth or coverage blank, and one is chosen." * bool(
                options.depth or options.at_coverage
            )
            remedy += " Samples that resemble each other count once, unless `within` is none." * bool(found)
            raise NoEstimate(f"{cause}{reason}{remedy}") from None
        self.within = found or columns.blocks(options)

    def take_back_empty(self) -> None:
        """Where samples are compared as they stand, an empty one has a richness, of 0, though it has no composition."""
        if self.depth is None and not self.options.at_coverage:
            self.left_out, self.rows = columns.lacking(self.table, self.options), self.matching.labelled
            self.design = design_of(self.table, self.options, self.rows, self.within)

    def note_subjects(self, context: Context) -> None:
        """Those that were found, or else a column that may name subjects though it cannot be taken to."""
        if self.design.blocks is not None:
            if self.options.within is None:
                context.note("subjects_found", column=self.within, count=int(self.design.blocks.max()) + 1)
        elif column := self._subjects(lambda labels: bool(self._strays(labels, NEARLY))):
            values = self.table.metadata[column]
            strays = self._strays(columns.labels(values, self.rows), NEARLY) or []
            named = [values[row] for row in strays[:MOST_STRAYS_NAMED]]
            context.note("metadata_repeats", column=column, values=named, count=len(strays))
        elif column := self._subjects(self._are_paired):
            context.note("metadata_paired", column=column)

    def _subjects(self, fits: Callable[[Integers], bool]) -> str | None:
        """Among the unused columns whose labels fit, one whose samples resemble each other. None if the user said."""
        table, options = self.table, self.options
        if options.within is not None or not can_match(table):
            return None
        unused = (name for name in table.metadata if name not in columns.modelled(options))
        found = {name: labels for name in unused if fits(labels := columns.labels(table.metadata[name], self.rows))}
        rng = np.random.default_rng(options.seed)
        return subjects(table.counts[self.rows], self.design, found, rng) if found else None

    def _strays(self, labels: Integers, share: float) -> list[int] | None:
        """A row of each label that lies in several groups. None unless this share of those that repeat lie in one."""
        repeats = (sizes := np.bincount(labels)) > 1
        if sizes[repeats].sum() <= labels.size / 4:
            return None
        for place in range(len(columns.tested(self.options))):
            groups, is_factor = self.design.labels([place]), self.design.variables[place].is_factor
            own = groups[first := firsts(labels)]
            is_replicated = np.count_nonzero(np.bincount(own) > 1) > 1 if is_factor else own.size > 2
            astray = np.bincount(labels, own[labels] != groups) > 0
            if is_replicated and np.mean(~astray[repeats]) >= share:
                return list(self.rows[first[astray]])
        return None

    def _are_paired(self, labels: Integers) -> bool:
        """Whether each of several labels has one sample in each group, or nearly."""
        groups = self.design.labels(range(len(columns.tested(self.options))))
        kinds, filled = labels.max() + 1, np.unique(labels * labels.size + groups).size
        return bool(kinds > 2 and filled >= NEARLY * max(labels.size, kinds * (groups.max() + 1)))

    def names(self, term: tuple[int, ...]) -> list[str]:
        return [columns.modelled(self.options)[place] for place in term]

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


def design_of(table: CountTable, options: Options, rows: Integers, within: str | None) -> Design:
    """Two columns of groups get their interaction, where that can be estimated."""
    names = columns.modelled(options)
    if rows.size < 3:
        raise NoEstimate(f"Fewer than three samples can be used with {' and '.join(names)}, which is too few to test.")
    variables = [Variable(*columns.variable(table, options, name, rows)) for name in names]
    terms: list[tuple[int, ...]] = [(place,) for place in range(len(names))]
    design = Design(variables, terms, columns.labels(table.metadata[within], rows) if within else None)
    for place, name in enumerate(columns.tested(options)):
        sizes = np.bincount(design.labels([place]))
        if sizes.size < 2 or (variables[place].is_factor and np.count_nonzero(sizes > 1) < 2):
            raise NoEstimate(f"Too few samples with different values of {name} remain to be compared.")
        if not _is_estimable(design, place):
            others = {other: terms[:at] + terms[at + 1 :] for at, other in enumerate(names) if at != place}
            guilty = [other for other, rest in others.items() if _is_estimable(replace(design, terms=rest), place)]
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
