"""Sequencing libraries side by side, and a budget shared among samples."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from unseen.analysis.forecast.result import Budget
from unseen.analysis.forecast.run import TESTED_MULTIPLE
from unseen.analysis.libraries import (
    Library,
    are_libraries,
    budget_parts,
    follow_budget,
    further_reads,
    have_duplication,
    libraries,
    target,
)
from unseen.analysis.results import Result, SampleResult
from unseen.figures.libraries import forecasts
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, KeyFigure, Section, Statement, joined
from unseen.report.plans import replies, roughly, stored_plan, times_seen
from unseen.report.table import Column, Table
from unseen.rounding import about, about_count, counted, exact, percent

MOST_NAMED = 3


def asked_depth(result: Result) -> str:
    """Such as 'at 50 million reads each'."""
    if follow_budget(result):
        return "with the budget shared out"
    total, further = target(result.options)
    each = " each" if len(result.samples) > 1 else ""
    if total is not None:
        return f"at {about(total, 4)} {result.items}{each}"
    return f"at twice the {result.items}" if further is None else f"with {about(further, 4)} more {result.items}{each}"


def table(result: Result) -> Table:
    """With one row a library, and every column that was asked for. A budget may stand beside another question."""
    rows = libraries(result)
    columns = [*_columns(result), *_often_columns(result)]
    whole = Table.of("libraries", "", rows, columns)
    if result.budget and not follow_budget(result):
        more = [
            Column("further_reads", f"{capital(result.items)} from the budget", exact),
            Column("new_molecules", f"New {result.categories} from the budget", about_count, limited=True),
            *_often_columns(result, "with the budget")[1::2],
        ]
        shared = Table.of("", "", libraries(result, budget_parts(result)), more)
        more = [each._replace(key="budget_" + each.key.removeprefix("further_")) for each in more]
        values = [[*own, *beside] for own, beside in zip(whole.values, shared.values, strict=True)]
        return replace(whole, columns=[*columns, *more], values=values)
    return whole


def answers(result: Result, terms: Terms) -> Iterator[Statement]:
    if len(result.samples) == 1 and are_libraries(result):
        yield from _of_one(result, terms)
    rows = _of_a_run(result)
    if rows:
        now = _range({row.sample: row.duplication for row in rows if row.duplication is not None})
        before = f"In {len(rows):,} {_noun(result)}, duplication (the share of {result.items} that were repeats) is "
        yield Statement(before, now, ".", [] if any(row.new_molecules for row in rows) else _gaps(result, rows))
    if result.budget:
        yield _budget_answer(result, result.budget, terms)
    if any(row.new_molecules for row in rows):
        yield replace(_gain(result, rows, asked_depth(result)), doubts=_gaps(result, rows))
    yield from _other_gains(result) if rows else ()
    if have_duplication(result):
        yield from _often_answers(result, terms)


def key_figures(result: Result, terms: Terms) -> Iterator[KeyFigure]:
    rows, shared = _of_a_run(result), result.budget if follow_budget(result) else None
    for label, values, show in (
        ("Duplication now", [row.duplication for row in rows if row.duplication is not None], percent),
        (
            f"Duplication {asked_depth(result)}",
            [row.duplication_then.estimate for row in rows if row.duplication_then],
            percent,
        ),
        (
            f"New {terms.categories} by then",
            [row.new_molecules.estimate for row in rows if row.new_molecules and not shared],
            about_count,
        ),
    ):
        if values:
            meaning = f"The median of {len(values):,} {_noun(result)}, from {show(min(values))} to {show(max(values))}."
            yield KeyFigure(label, show(median(values)), "", meaning)
    if rows and result.budget:
        new = result.budget.new_categories
        meaning = f"In all, from {counted(result.budget.additional, f'more {result.items}')}."
        label = f"New {result.categories} from the budget"
        yield KeyFigure(label, about_count(new.estimate), terms.range(new), meaning)


def sections(result: Result, terms: Terms) -> Iterator[Section]:
    if len(result.samples) > 1 and have_duplication(result):
        rows, leads = libraries(result), are_libraries(result)
        until, asked = [row.further_reads for row in rows], capital(asked_depth(result))
        figure = forecasts(result.samples, terms, until, asked)
        name, title = "libraries" if leads else "forecasts", f"What would more {terms.items} find?"
        first: list[Block] = [*_other_gains(result), figure]
        blocks = [*first, *_tables(result, rows, terms), *_plans(result)]
        yield Section(name, capital(name), title, blocks, overview=first if leads else ())
    if result.budget:
        blocks = [_budget_answer(result, result.budget, terms), _budget_table(result, result.budget, terms)]
        yield Section("budget", "Budget", "Where should further effort go?", blocks)


def _columns(result: Result) -> list[Column]:
    return [
        _name_column(result),
        Column("reads", capital(result.items), exact),
        Column("molecules", capital(result.categories), exact),
        Column("duplication", "Duplication", percent),
        Column("further_reads", f"Further {result.items}", exact),
        Column("new_molecules", f"New {result.categories}", about_count, limited=True),
        Column("duplication_then", "Duplication then", percent, limited=True),
    ]


def _often_columns(result: Result, when: str = "then") -> list[Column]:
    """Two for each number of times: now, and after the further reads."""

    def pair(times: int) -> tuple[Column, Column]:
        key, label = f"at_least_{times}", capital(times_seen(times, result.units if result.samples[0].units else ""))
        now = Column(key, f"{label} now", exact, lambda row: row.often[times])
        return now, Column(
            f"{key}_then", f"{label} {when}", about_count, lambda row: row.often_then[times], limited=True
        )

    return [column for times in dict.fromkeys(result.options.at_least) for column in pair(times)]


def _tables(result: Result, rows: list[Library], terms: Terms) -> Iterator[Table]:
    asked, small = asked_depth(result), f"Small print is the {terms.interval}."
    how = {"sortable": True, "pages": [str(number) for number in range(1, len(rows) + 1)]}
    notes = {sample.name: cautions(sample) for sample in result.samples}
    columns = [*_columns(result), Column("notes", "Notes", None, lambda row: notes[row.sample])]
    caption = f"Duplication is 1 − {result.categories} / {result.items}. {small}"
    yield Table.of(
        "libraries" if are_libraries(result) else "further", f"Now, and {asked}", rows, columns, caption, **how
    )
    if often := _often_columns(result):
        title = f"{capital(result.categories)} seen often enough: now, and {asked}"
        yield Table.of("libraries-at-least", title, rows, [_name_column(result), *often], small, **how)


def _often_answers(result: Result, terms: Terms) -> Iterator[Statement]:
    sizes, lead = further_reads(result), capital(asked_depth(result))
    if len(sizes) == 1 and (own := result.samples[0].forecast) and sizes[0] == own.predictions[0].additional:
        # The sample's own answers say it.
        return
    growing = [row for row in libraries(result) if row.further_reads]
    among = f" in the {len(growing):,} that get more {result.items}" if len(growing) < len(sizes) else ""
    for times in list(dict.fromkeys(result.options.at_least))[:MOST_NAMED]:
        ahead = sorted(
            (then.estimate, row.sample, row.often[times], then) for row in growing if (then := row.often_then[times])
        )
        often = f" would have been {times_seen(times)}"
        if len(ahead) > 1:
            (fewest, poorest, *_), (most, richest, *_) = ahead[0], ahead[-1]
            figure = f"from {roughly(fewest, result.categories)} ({poorest}) to {about_count(most)} ({richest})"
            yield Statement(f"{lead}, ", figure, f"{often}{among}.")
        elif ahead:
            _, name, now, then = ahead[0]
            after = f"{terms.limits(then)}{f' of {name}' if len(sizes) > 1 else ''}{often}, against {now:,} now."
            yield Statement(f"{lead}, ", roughly(then.estimate, result.categories), after)


def _plans(result: Result) -> Iterator[Table]:
    """Without a pool the page has no planner, so the answers to the options' questions stand here."""
    asked = [(sample.name, replies(plan)[:-1]) for sample in result.samples if (plan := stored_plan(sample))]
    if rows := [[name, " ".join(said)] for name, said in asked if said]:
        yield Table("plans", "The planner's answers", [_name_column(result), Column("message", "Answer", None)], rows)


def _name_column(result: Result) -> Column:
    return Column("sample", "Library" if are_libraries(result) else "Sample", None)


def _other_gains(result: Result) -> Iterator[Statement]:
    """For the sizes in `additional` that the table of libraries does not show."""
    shown = set(further_reads(result))
    for size in [size for size in result.options.additional if {size} != shown][:MOST_NAMED]:
        rows = libraries(result, [size] * len(result.samples))
        if any(row.new_molecules for row in rows):
            yield _gain(result, rows, f"with {about(size, 4)} more {result.items} each")


def _gain(result: Result, rows: list[Library], depth: str) -> Statement:
    # A library that gets no reads gains nothing, which says nothing about it.
    known = [row for row in rows if row.new_molecules]
    growing = [row for row in known if row.further_reads] or known
    new = sorted((row.new_molecules.estimate, row.sample) for row in growing if row.new_molecules)
    (fewest, poorest), (most, richest) = new[0], new[-1]
    who = "they" if len(growing) == len(known) else f"the {len(growing):,} that get more {result.items}"
    figure = roughly(fewest, f"new {result.categories}")
    if about_count(fewest) != about_count(most):
        figure = f"from {figure} ({poorest}) to {about_count(most)} ({richest})"
    elif len(growing) > 1:
        figure += " each"
    ahead = {row.sample: row.duplication_then.estimate for row in growing if row.duplication_then}
    whose, then = "their", _range(ahead)
    if len(growing) == 1:
        who, whose, then = poorest, "its", percent(ahead[poorest])
    before = f"{capital(depth)}, {who} would gain "
    return Statement(before, figure, f", and {whose} duplication would be {then}.")


def cautions(sample: SampleResult) -> str:
    """The notes on a sample's data, in a few words."""
    return ", ".join(dict.fromkeys(note.code.replace("_", " ") for note in sample.notes if note.part is None))


def _of_one(result: Result, terms: Terms) -> Iterator[Statement]:
    (row,) = libraries(result)
    if row.duplication is None:
        return
    after = "."
    if (new := row.new_molecules) and (then := row.duplication_then) and row.further_reads:
        found = roughly(new.estimate, f"new {terms.categories}")
        after += f" {capital(asked_depth(result))} it would be {percent(then.estimate)}{terms.limits(then, percent)},"
        after += f" with {found}{terms.limits(new)}."
    before = f"Duplication, the share of {terms.items} that were repeats, is "
    yield Statement(before, percent(row.duplication), after, _gaps(result, [row]))


def _of_a_run(result: Result) -> list[Library]:
    return libraries(result) if len(result.samples) > 1 and are_libraries(result) else []


def _noun(result: Result) -> str:
    return result.options.samples_name or ("libraries" if are_libraries(result) else "samples")


def _range(shares: dict[str, float]) -> str:
    (low, least), (high, most) = (pick((share, name) for name, share in shares.items()) for pick in (min, max))
    same = percent(low) == percent(high)
    return f"{percent(low)} in all" if same else f"from {percent(low)} ({least}) to {percent(high)} ({most})"


def _gaps(result: Result, rows: list[Library]) -> list[str]:
    total, asked = target(result.options)[0], "forecast" in result.options.parts
    tested = TESTED_MULTIPLE["items"]
    found = {
        "Already that deep, so nothing is added": [row.sample for row in rows if total and row.reads >= total],
        "No forecast reaches that far": [row.sample for row in rows if row.new_molecules is None and asked],
        f"Over {tested} times the effort so far, so only a rough guide": [
            row.sample for row in rows if row.new_molecules and row.further_reads > tested * row.reads
        ],
    }
    return [f"{gap}: {_some(names)}." for gap, names in found.items() if names]


def _some(names: list[str]) -> str:
    others = len(names) - MOST_NAMED
    return joined(names if others < 2 else [*names[:MOST_NAMED], f"{others:,} others"])


def _budget_answer(result: Result, budget: Budget, terms: Terms) -> Statement:
    effort = result.units if result.samples[0].units else terms.items
    funded = sorted((each for each in budget.samples if each.additional), key=lambda each: -each.additional)
    found, equal = about_count(budget.new_categories.estimate), about_count(budget.if_equal.estimate)
    after = f"{terms.limits(budget.new_categories)}, " + (
        "as would equal parts." if found == equal else f"against {equal} in equal parts."
    )
    if funded:
        among = f"{len(funded):,} of the {len(result.samples):,} {_noun(result)}"
        after += f" They go to {among}; {funded[0].name} gets most, {about_count(funded[0].additional)}."
    short = budget.additional < (result.options.budget or 0)
    return Statement(
        f"Shared for the most discoveries, {counted(budget.additional, f'more {effort}')} would find ",
        roughly(budget.new_categories.estimate, f"new {terms.categories}"),
        after + (" Each is new to its own sample, though another may have it." if result.pooled else ""),
        ["The rest of the budget lies beyond what can be forecast."] * short,
    )


def _budget_table(result: Result, budget: Budget, terms: Terms) -> Table:
    effort = result.units if result.samples[0].units else terms.items
    ranked = sorted(enumerate(libraries(result, budget_parts(result)), 1), key=lambda row: -row[1].further_reads)
    columns = [
        _name_column(result),
        Column("additional", f"{capital(effort)} from the budget", exact, lambda row: row.further_reads),
        Column("share", "Share", percent, lambda row: row.further_reads / (budget.additional or 1)),
        Column("new_categories", f"New {terms.categories}", about_count, lambda row: row.new_molecules),
        *_often_columns(result, "with the budget")[1::2],
    ]
    caption = (
        "Effort goes wherever a discovery is likeliest, until that chance is the same in every sample that gets any. "
        f"Small print is the {terms.interval}."
    )
    pages, rows = [str(number) for number, _ in ranked], [row for _, row in ranked]
    return Table.of("budget", "How to share the budget", rows, columns, caption, sortable=True, pages=pages)
