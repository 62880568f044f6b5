"""One reading, edited by offers, roles and settings. Every reading can be reached, and no edit undoes another."""

import random
from itertools import permutations

import pytest

from tests.readers.files import SALES, WOODS, by_sample, counts, load, offered, read_values, refusal, sizes
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.readers.options import ReadOptions


class Session:
    """Sends edits as the page does: each is set over the options so far, and None unsets one."""

    def __init__(self, content, **options):
        self.content, self.options = content, {}
        self.send(options)

    def send(self, changes):
        options = {name: value for name, value in (self.options | changes).items() if value is not None}
        self.found = load(self.content, **options)
        self.options, self.account = options, self.found.account

    def set_role(self, entry):
        held = self.account.preview.options
        self.send(held | {"roles": [*(held.get("roles") or []), entry]})

    def press(self, words):
        self.send(offered(self.found, words))

    def columns(self, *roles):
        return {column.name for column in self.account.preview.columns if column.role in roles}


def test_a_role_and_a_turn_give_one_reading_in_either_order():
    for edits in permutations([lambda s: s.set_role("5=ignored"), lambda s: s.press("in rows")]):
        session = Session(WOODS, orientation="samples_in_columns", count_columns=["5-9"])
        for edit in edits:
            edit(session)
        assert session.columns("count") == {"Robin", "Wren", "Jay", "Coot"}
        assert (sizes(session.found)[::2], list(session.found.table.metadata)) == ((12, 4), ["date", "observer", "pH"])


def test_another_category_keeps_the_column_of_counts():
    session = Session(SALES)
    session.press("'quantity'")
    items = sizes(session.found)[1]
    session.press("Count by 'product'")
    assert sizes(session.found)[1:] == (items, 5) and items > 60


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_undoes_another(seed):
    rng = random.Random(seed)
    content, start, spare = rng.choice([(WOODS, {"count_columns": ["5-9"]}, (2, 3, 4, 5, 6)), (SALES, {}, (1, 6, 7))])
    session, left_out, settings = Session(content, **start), set(), {}
    for _ in range(8):
        before = [session.columns(role) for role in ("count", "category", "sample")]
        edit = rng.choice(["role", "offer", "offer", "setting"])
        if edit == "role":
            column = session.account.preview.columns[rng.choice(spare) - 1]
            if column.role == "ignored" or [{column.name}] in ([before[0]], [before[1]], [before[2]]):
                continue
            session.set_role(f"{column.number}=ignored")
            left_out.add(column.name)
            assert [session.columns(r) for r in ("count", "category", "sample")] == [c - {column.name} for c in before]
        elif edit == "offer":
            offer = rng.choice([each for each in session.account.readings if "roles" in each.options])
            session.send(offer.options)
            after = [session.columns(role) for role in ("count", "category", "sample")]
            if offer.label.startswith("Samples are in"):
                assert after == [before[0], before[2], before[1]]
            else:
                assert sum(a != b for a, b in zip(before, after, strict=True)) == 1, offer
        else:
            settings |= rng.choice([{"kind": "sequences"}, {"skip_rows": ["3"]}, {"incidence": False}])
            session.send(settings)
            assert [session.columns(role) for role in ("count", "category", "sample")] == before
        assert left_out <= session.columns("ignored") and settings.items() <= session.options.items()


def test_each_answer_gives_what_it_says():
    question = refusal(WOODS)
    assert "'Wind'" in question.detail and len(question.readings) > 1
    for answer in question.readings:
        assert sizes(load(WOODS, **answer.options)) == (answer.samples, answer.items, answer.categories)
    assert [column.role for column in question.preview.columns][3:6] == ["metadata", "metadata", "count"]
    assert question.preview.items == question.readings[0].items


def test_an_answer_that_fails_is_not_offered():
    rows = "".join(f"{'abc'[i % 3]},{1 + i % 4},{1 + i % 2}\n" for i in range(3000))
    question = refusal(f"species,foo,bar\n{rows}a,2,-1\n")
    assert "'foo'" in str(question.readings) and "'bar'" not in str(question.readings)


def test_a_run_of_columns_takes_one_role():
    assert sizes(load(WOODS, roles=["2-5=ignored", "6-9=count"])) == sizes(load(WOODS, count_columns=["6-9"]))
    assert "`roles`" in refusal(WOODS, roles=["6-90=count"]).detail


@pytest.mark.parametrize("rows", [["Σύνολο"], ["5"], ["5-"], ["σύνολο", "5-6"]])
def test_a_row_is_left_out_by_its_text_or_its_number(rows):
    found = load("\n".join(["species,count", "oak,5", "ash,3", "elm,1", "Σύνολο,12"]), skip_rows=rows)
    assert (sizes(found), len(found.account.left_out)) == ((1, 9, 3), 1)


def test_a_row_that_is_not_there_is_refused():
    assert "'fir'" in refusal("oak,5\nash,3", skip_rows=["oak", "fir"]).detail


@pytest.mark.parametrize("last", ["Σύνολο,12", "zebra,12"])
def test_a_last_row_that_equals_the_rest_is_asked_about(last):
    content = f"species,count\noak,8\nash,3\nelm,1\n{last}"
    question = refusal(content)
    assert counts(content, **offered(question, "leave it out")) == [8, 3, 1]
    assert counts(content, **offered(question, "count it")) == [12, 8, 3, 1]


def test_a_second_header_halfway_down():
    same = "plot,species\na,oak\na,oak\na,ash\nplot,species\nb,oak\nb,elm"
    assert sizes(load(same, **offered(refusal(same), "one table"))) == (2, 5, 3)
    assert sizes(load(same, **offered(refusal(same), "first part"))) == (1, 3, 2)
    other = "species,count\noak,5\nash,3\nelm,1\nshrubs,number\nbox,2\nyew,1"
    assert counts(other, **offered(refusal(other), "Leave out line 5")) == [5, 3, 2, 1, 1]
    assert counts(other, skip_rows=["1-4"]) == [2, 1]


def test_fields_parted_by_spaces():
    content = "".join(f"card{i % 7} shop{i * i % 11} {1 + i % 3}\n" for i in range(30))
    answers = [(each.items, each.categories) for each in refusal(content).readings[:3]]
    assert (60, 6) in answers and (60, 7) in answers


def test_a_list_under_each_name():
    content = "Long Mead,High Lea,Fox Bank\noak,ash,oak\nash,elm,yew\nelm,,box\n,,ash"
    assert sizes(load(content, **refusal(content).readings[0].options)) == (3, 9, 5)
    assert by_sample(load(content, layout="lists", incidence=False))["High Lea"] == [1, 1]


def test_a_site_in_several_rows_stays_a_column():
    content = "site,year,oak,ash\nH6,2019,5,1\nH6,2020,2,0\nH7,2019,0,3"
    table = load(content, count_columns=["oak", "ash"]).table
    assert table.metadata["site"] == ["H6", "H6", "H7"] and not any("(" in name for name in table.samples)
    assert by_sample(load(content, count_columns=["oak", "ash"], pool_by=["site"])) == {"H6": [7, 1], "H7": [3]}


def test_the_kind_of_data_is_stated_and_can_be_set():
    histogram, otus = "1\t40\n2\t5\n3\t1\n", "OTU,count\nOTU_1,5\nOTU_2,1"
    assert [load(histogram, name).account.kind for name in ("a.hist", "a.txt")] == ["libraries", "general"]
    for content, kind, reads in [(histogram, "libraries", True), (otus, "general", False), (otus, None, True)]:
        found = read_values(Source(content.encode(), "a.txt"), ReadOptions(kind=kind))
        assert (found.account.kind, found.table.sequences) == (kind or "sequences", reads)


def test_shares_of_several_samples_ask_for_each_total():
    content = "species,north,south\noak,75.0,60.0\nash,12.5,20.0\nelm,12.5,20.0"
    with pytest.raises(InputError) as question:
        load(content)
    assert question.value.preview.sample_names == ["north", "south"]
    assert sizes(load(content, totals=[16, 10]))[1] == 26


def test_categories_of_a_matrix_that_share_a_name_are_asked_about():
    content = "plot,oak,oak,ash\nA,5,1,0\nB,0,2,2"
    assert [(each.items, each.categories) for each in refusal(content).readings[:2]] == [(10, 2), (10, 3)]


def test_a_table_of_amounts_is_not_silently_counted_by_its_rows():
    rows = "".join(f"{2000 + i // 10},w{i % 10},{1 / (i + 2):.3f}\n" for i in range(40))
    assert "'weight' may be its amount" in refusal(f"year,word,weight\n{rows}").detail


def test_an_answer_holds_for_files_of_other_widths():
    files = [Source(b",a,b\nx,5,1\ny,0,3", "one.csv"), Source(b",c,d,e\nu,5,1,1\nv,0,3,1\nz,2,0,1", "two.csv")]
    with pytest.raises(InputError) as question:
        read_values(files)
    assert [(each.samples, each.items) for each in question.value.readings[:2]] == [(5, 23), (5, 23)]


def test_leaving_bad_dates_out_keeps_the_roles():
    content, roles = SALES + "2024-02-30,N,K1,P1,1,rx,T1\n", ["3=ignored", "4=category"]
    assert sizes(load(content, **offered(refusal(content, roles=roles), "dates out")))[1:] == (61, 5)


def test_a_row_of_totals_under_records_is_no_sample():
    assert sizes(load(SALES + ",,,,150,,\n")) == sizes(load(SALES))
