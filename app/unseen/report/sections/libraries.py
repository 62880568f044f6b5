"""Sequencing libraries side by side, and a budget shared among samples."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from unseen.analysis.forecast.result import Budget
from unseen.analysis.forecast.run import TESTED_MULTIPLE
from unseen.analysis.libraries import Aim, Library, are_libraries, budget_parts, have_duplication, libraries, target
from unseen.analysis.results import Result, SampleResult
from unseen.figures.curves import forecasts
from unseen.figures.terms import Terms, capital
from unseen.report.page import Block, Finding, KeyFigure, Section, Statement, joined
from unseen.report.plans import replies, roughly, stored_plan, times_seen
from unseen.report.table import Column, Limited, Table
from unseen.rounding import about, about_count, counted, exact, percent

MOST_NAMED = 3


def asked_depth(result: Result, other: tuple[Aim, int] | None = None) -> str:
    """Such as 'at 50 million reads each', of the result's own target or of another."""
    (aim, size), items, each = other or target(result), result.items, " each" if len(result.samples) > 1 else ""
    return {
        "total": f"at {about(size, 4)} {items}{each}",
        "further": f"with {about(size, 4)} more {items}{each}",
        "budget": "with the budget shared out",
        "doubling": f"at twice the {items}",
    }[aim]


def table(result: Result) -> Table:
    """With one row a library, and every column that was asked for. A budget may stand beside another question."""
    own = Table.of("libraries", "", libraries(result), [*_columns(result), *_often_columns(result)])
    if not result.budget or target(result)[0] == "budget":
        return own
    found = f"New {result.categories} from the budget"
    more = [
        Column("budget_reads", f"{capital(result.items)} from the budget", exact, lambda row: row.further_reads),
        Column(Limited("budget_new_molecules"), found, about_count, lambda row: row.new_molecules),
        *_often_columns(result, "with the budget", "budget_")[1::2],
    ]
    shared = Table.of("", "", libraries(result, budget_parts(result)), more)
    values = [[*first, *beside] for first, beside in zip(own.values, shared.values, strict=True)]
    return replace(own, columns=[*own.columns, *more], values=values)


def findings(result: Result) -> Iterator[Finding]:
    rows = libraries(result) if have_duplication(result) else []
    # Histograms that are not known to be libraries get the tables, and no sentences on duplication.
    run, is_several = rows if are_libraries(result) else [], len(rows) > 1
    gains, gaps = list(_gain(result, run, asked_depth(result))), _gaps(result, run)
    if now := {row.sample: row.duplication for row in run if row.duplication is not None}:
        lead = f"In {len(run):,} {_noun(result)}, duplication" if is_several else "Duplication"
        # One library's duplication now and later is one answer.
        after = f". {gains.pop().text}" if gains and not is_several else "."
        lead += f", the share of {result.items} that were repeats, is "
        yield Statement(lead, _range(now), after, () if gains else gaps)
    others = list(_other_gains(result, rows)) if is_several else []
    if is_several:
        yield from _key_figures(result, run)
        yield _section(result, rows, others)
    if result.budget:
        yield from _budget(result, result.budget)
    yield from (replace(gain, doubts=gaps) for gain in gains)
    yield from others if run else ()
    yield from _often_answers(result, rows)


def _key_figures(result: Result, rows: list[Library]) -> Iterator[KeyFigure]:
    then = [row.duplication_then.estimate for row in rows if row.duplication_then]
    new = [row.new_molecules.estimate for row in rows if row.new_molecules]
    for label, values, show in (
        ("Duplication now", [row.duplication for row in rows if row.duplication is not None], percent),
        (f"Duplication {asked_depth(result)}", then, percent),
        (f"New {result.categories} by then", [] if target(result)[0] == "budget" else new, about_count),
    ):
        if values:
            meaning = f"The median of {len(values):,} {_noun(result)}, from {show(min(values))} to {show(max(values))}."
            yield KeyFigure(label, show(median(values)), meaning=meaning)


def _section(result: Result, rows: list[Library], gains: list[Statement]) -> Section:
    terms, asked, leads = Terms.of(result), asked_depth(result), are_libraries(result)
    first: list[Block] = [*gains, forecasts(result.samples, terms, [row.further_reads for row in rows], capital(asked))]
    small = f"Small print is the {terms.interval}."
    how = {"sortable": True, "pages": [str(number) for number in range(1, len(rows) + 1)]}
    notes = {sample.name: cautions(sample) for sample in result.samples}
    columns = [*_columns(result), Column("notes", "Notes", None, lambda row: notes[row.sample])]
    caption = f"Duplication is 1 − {result.categories} / {result.items}. {small}"
    blocks = [*first, Table.of("libraries" if leads else "further", f"Now, and {asked}", rows, columns, caption, **how)]
    if often := _often_columns(result):
        title = f"{capital(result.categories)} seen often enough: now, and {asked}"
        blocks.append(Table.of("libraries-at-least", title, rows, [_name_column(result), *often], small, **how))
    # Without a pool the page has no planner, so the answers to the options' questions stand here.
    if said := [(sample.name, " ".join(own)) for sample in result.samples if (own := replies(stored_plan(sample)))]:
        columns = [_name_column(result), Column("message", "Answer", None)]
        blocks.append(Table("plans", "The planner's answers", columns, said))
    name, title = "libraries" if leads else "forecasts", f"What would more {terms.items} find?"
    return Section(name, capital(name), title, blocks, overview=first if leads else ())


def _columns(result: Result) -> list[Column]:
    return [
        _name_column(result),
        Column("reads", capital(result.items), exact),
        Column("molecules", capital(result.categories), exact),
        Column("duplication", "Duplication", percent),
        Column("further_reads", f"Further {result.items}", exact),
        Column(Limited("new_molecules"), f"New {result.categories}", about_count),
        Column(Limited("duplication_then"), "Duplication then", percent),
    ]


def _often_columns(result: Result, when: str = "then", prefix: str = "") -> list[Column]:
    """Two for each number of times: now, and after the further reads."""

    def pair(times: int) -> Iterator[Column]:
        key, label = f"at_least_{times}", capital(times_seen(times, result.units if result.samples[0].units else ""))
        yield Column(key, f"{label} now", exact, lambda row: row.often[times])
        yield Column(Limited(f"{prefix}{key}_then"), f"{label} {when}", about_count, lambda row: row.often_then[times])

    return [column for times in dict.fromkeys(result.options.at_least) for column in pair(times)]


def _often_answers(result: Result, rows: list[Library]) -> Iterator[Statement]:
    own = result.samples[0].forecast
    if len(rows) == 1 and own and rows[0].further_reads == own.predictions[0].additional:
        # The sample's own answers say it.
        return
    growing = {row.sample: row for row in rows if row.further_reads}
    among = f" in the {len(growing):,} that get more {result.items}" if len(growing) < len(rows) else ""
    for times in list(dict.fromkeys(result.options.at_least))[:MOST_NAMED]:
        if ahead := {name: then for name, row in growing.items() if (then := row.often_then[times])}:
            figure = _range({name: then.estimate for name, then in ahead.items()}, result.categories)
            after = f" would have been {times_seen(times)}{among}."
            if len(ahead) == 1:
                ((name, then),) = ahead.items()
                after = f"{Terms.of(result).limits(then)}{f' of {name}' if len(rows) > 1 else ''} would have been "
                after += f"{times_seen(times)}, against {growing[name].often[times]:,} now."
            yield Statement(f"{capital(asked_depth(result))}, ", figure, after)


def _name_column(result: Result) -> Column:
    return Column("sample", "Library" if are_libraries(result) else "Sample", None)


def _other_gains(result: Result, rows: list[Library]) -> Iterator[Statement]:
    """For the sizes in `additional` that the table of libraries does not show."""
    shown = {row.further_reads for row in rows}
    for size in [size for size in result.options.additional if {size} != shown][:MOST_NAMED]:
        yield from _gain(result, libraries(result, [size] * len(rows)), asked_depth(result, ("further", size)))


def _gain(result: Result, rows: list[Library], depth: str) -> Iterator[Statement]:
    # A library that gets no reads gains nothing, which says nothing about it.
    known = [row for row in rows if row.new_molecules]
    growing = [row for row in known if row.further_reads] or (known if len(rows) > 1 else [])
    if not growing:
        return
    new = {row.sample: row.new_molecules.estimate for row in growing if row.new_molecules}
    then = _range({row.sample: row.duplication_then.estimate for row in growing if row.duplication_then})
    who = "they" if len(growing) == len(known) else f"the {len(growing):,} that get more {result.items}"
    after = f", and their duplication would be {then}."
    if len(growing) == 1 and (only := growing[0]).new_molecules and only.duplication_then:
        terms, who = Terms.of(result), only.sample if len(rows) > 1 else "it"
        after = f"{terms.limits(only.new_molecules)}, and its duplication would be {then}"
        after += f"{terms.limits(only.duplication_then, percent)}."
    yield Statement(f"{capital(depth)}, {who} would gain ", _range(new, f"new {result.categories}"), after)


def cautions(sample: SampleResult) -> str:
    """The notes on a sample's data, in a few words."""
    return ", ".join(dict.fromkeys(note.code.replace("_", " ") for note in sample.notes if note.part is None))


def _noun(result: Result) -> str:
    return result.options.samples_name or ("libraries" if are_libraries(result) else "samples")


def _range(values: dict[str, float], plural: str = "") -> str:
    """Of counts of `plural`, or else of shares, by library."""
    (low, least), (high, most) = (pick((value, name) for name, value in values.items()) for pick in (min, max))
    first, show, alike = (roughly(low, plural), about_count, "each") if plural else (percent(low), percent, "in all")
    if show(low) != show(high):
        return f"from {first} ({least}) to {show(high)} ({most})"
    return f"{first} {alike}" if len(values) > 1 and (not plural or show(high) != "0") else first


def _gaps(result: Result, rows: list[Library]) -> list[str]:
    (aim, size), asked, tested = target(result), "forecast" in result.options.parts, TESTED_MULTIPLE["items"]
    found = {
        "Already that deep, so nothing is added": [row.sample for row in rows if aim == "total" and row.reads >= size],
        "No forecast reaches that far": [row.sample for row in rows if row.new_molecules is None and asked],
        f"Over {tested} times the effort so far, so only a rough guide": [
            row.sample for row in rows if row.new_molecules and row.further_reads > tested * row.reads
        ],
    }
    return [f"{gap}: {_some(names)}." for gap, names in found.items() if names]


def _some(names: list[str]) -> str:
    others = len(names) - MOST_NAMED
    return joined(names if others < 2 else [*names[:MOST_NAMED], f"{others:,} others"])


def _budget(result: Result, budget: Budget) -> Iterator[Finding]:
    terms, new = Terms.of(result), budget.new_categories
    effort = result.units if result.samples[0].units else terms.items
    spent, found = counted(budget.additional, f"more {effort}"), about_count(new.estimate)
    if are_libraries(result):
        yield KeyFigure(
            f"New {terms.categories} from the budget", found, "", terms.range(new), f"In all, from {spent}."
        )

    ranked = sorted(enumerate(libraries(result, budget_parts(result)), 1), key=lambda row: -row[1].further_reads)
    pages, rows = [str(number) for number, _ in ranked], [row for _, row in ranked]
    equal = about_count(budget.if_equal.estimate)
    after = f"{terms.limits(new)}, " + (
        "as would equal parts." if found == equal else f"against {equal} in equal parts."
    )
    if funded := sum(row.further_reads > 0 for row in rows):
        among = f"{funded:,} of the {len(rows):,} {_noun(result)}"
        after += f" They go to {among}; {rows[0].sample} gets most, {about_count(rows[0].further_reads)}."
    short = budget.additional < (result.options.budget or 0)
    answer = Statement(
        f"Shared for the most discoveries, {spent} would find ",
        roughly(new.estimate, f"new {terms.categories}"),
        after + (" Each is new to its own sample, though another may have it." if result.pooled else ""),
        ["The rest of the budget lies beyond what can be forecast."] * short,
    )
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
    parts = Table.of("budget", "How to share the budget", rows, columns, caption, sortable=True, pages=pages)
    yield from (answer, Section("budget", "Budget", "Where should further effort go?", [answer, parts]))
