"""Metadata join the right samples, or the reader asks."""

import io
import random

import openpyxl
import pytest

import unseen
from tests.readers.files import offered
from tests.readers.test_inputs import given, text
from unseen.errors import InputError
from unseen.readers.inputs import Source
from unseen.readers.levels import in_order, numbers_in

SOILS = ["clay", "clay", "clay", "sand", "sand", "sand"]


def table(names="s1 s2 s3 s4 s5 s6"):
    names = names.split()
    rows = [[f"otu{i}", *(str(1 + (i * j + i) % 7) for j in range(len(names)))] for i in range(9)]
    return text("\n".join(map("\t".join, [["#OTU ID", *names], *rows])), "counts.tsv")


def lines(header, row="s{},{}", soils=SOILS):
    return header + "\n" + "\n".join(row.format(number, soil) for number, soil in enumerate(soils, 1))


def joined(sheet, names="s1 s2 s3 s4 s5 s6", **options):
    return given(table(names), metadata=text(sheet), **options)


def refused(*arguments, **options):
    with pytest.raises(InputError) as caught:
        joined(*arguments, **options)
    assert "`metadata" in caught.value.detail
    return caught.value


@pytest.mark.parametrize(
    "sheet",
    [
        lines("ID,soil,Conc", "s{0},{1},{0}"),
        lines("Tube,soil,bmi\ns0,peat,not known", "s{0},{1},2{0}"),
        lines("Soils of the west field\nProject,Mites\n\nID,soil,pH", "s{},{},7"),
        lines("# made by hand\n#SampleID\tsoil\n#name of sample\ttype of soil", "s{}\t{}"),
        lines("#Tube,soil"),
        lines(",soil"),
        lines("soil\tpH", "s{}\t{}\t7"),
        lines('"SampleID" "soil"', '"{0}" "s{0}" "{1}"'),
        lines("id,soil,", "s{},{},a note"),
        lines('"soil"', '"s{}" "{}"'),
        lines("soil;pH;name", "{1};6,5;S{0}"),
        lines("id\tsoil\ta\tb\tc\n#q2:types", "s{}\t{}"),
    ],
)
def test_the_header_is_the_first_line_that_is_no_comment_or_title(sheet):
    assert joined(sheet).table.metadata["soil"] == SOILS


def test_a_design_file_has_no_header():
    assert joined(lines("", "s{}\t{}")).table.metadata == {"column 2": SOILS}


@pytest.mark.parametrize("seed", range(60))
def test_shuffled_and_numbered_rows_never_change_the_groups_without_a_question(seed):
    choose = random.Random(seed)
    key, size = choose.choice(["SampleID", "Tube", "plot", "id", ""]), choose.choice([6, 6, 20])
    soils = {number: choose.choice(["clay", "sand"]) for number in range(1, size + 1)}
    numbers = [number for number in choose.sample(list(soils), size) if number > seed % 3]
    columns = [[key, *numbers], ["soil", *map(soils.get, numbers)], ["order", *choose.sample(numbers, len(numbers))]]
    columns.append([choose.choice(["X", "row", "ID" if key != "id" else "No"]), *range(1, len(numbers) + 1)])
    choose.shuffle(columns)
    sheet = "\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True))
    try:
        found = joined(sheet, "1 2 3 4 5 6")
    except InputError as question:
        assert key in ("Tube", "")
        if columns[-1][0] == "":
            assert "Name every column" in question.detail
            return
        title = key or f"column {[column[0] for column in columns].index('') + 1}"
        found = joined(sheet, "1 2 3 4 5 6", **offered(question, f"'{title}'"))
    assert found.table.metadata["soil"] == [soils[number] if number in numbers else None for number in range(1, 7)]
    assert f"joined by '{found.account.metadata_key}'" in found.account.description


def test_the_tables_own_name_for_its_samples_decides():
    counts = text("plot,oak,ash,elm\n1,5,1,0\n2,0,3,1\n3,2,2,2")
    found = given(counts, metadata=text("SampleID,plot,soil\n1,3,c\n2,1,a\n3,2,b"), orientation="samples_in_rows")
    assert (found.account.metadata_key, found.table.metadata["soil"]) == ("plot", ["a", "b", "c"])


def test_row_numbers_do_not_stand_in_for_ids_that_match_nothing():
    assert offered(refused(lines(",SampleID,soil", "{0},T{0},{1}"), "1 2 3 4 5 6"), "names 6 of 6")
    assert joined(lines(",soil", "{},{}"), "1 2 3 4 5 6").table.metadata == {"soil": SOILS}


def test_a_key_is_obeyed_or_refused():
    assert "no column 'site'" in refused(lines("id,soil"), metadata_key="site").detail
    assert "No row" in refused(lines("id,soil"), metadata_key="soil").detail
    with pytest.raises(InputError, match="`metadata_key` cannot apply"):
        given(table(), metadata_key="id")


def test_conflicts_are_refused_by_name():
    assert "rows for 's1'" in refused(lines("soil,id", "{1},s{0}") + "\nsand,s1").detail
    assert "called 'soil'" in refused(lines("id,soil,soil", "s{},{},x")).detail
    assert "more cells" in refused(lines("id,soil") + "\ns7,clay, wet").detail
    assert joined(lines("id,soil") + "\ns1,clay").table.metadata["soil"] == SOILS


def test_a_loose_match_is_one_to_one():
    sheet = "id,v\np1_cd4+,a\np1_cd4-,b\np2_cd4-,c\n1-A,d\n7,e\nq-1,f\nq_1,g"
    found = joined(sheet, "P1_CD4+ P1_CD4- P2_CD4+ X1.A 007 q.1")
    assert found.table.metadata["v"] == ["a", "b", None, "d", "e", None]


def test_missing_words():
    values = ["n/a", "Not collected", "missing: control sample", "NA", "None", "-"]
    assert joined(lines("id\tv", "s{}\t{}", values)).table.metadata["v"] == [None] * 4 + ["None", "-"]
    for scheme, kept in (("no-missing", values), ("INSDC:missing", [*values[:2], None, *values[3:]])):
        assert joined(lines(f"id\tv\n#q2:missing\t{scheme}", "s{}\t{}", values)).table.metadata["v"] == kept
    assert "'odd'" in refused(lines("id\tv\n#q2:missing\todd", "s{}\t{}")).detail


def test_equal_numbers_are_one_group_and_groups_have_an_order():
    doses = ["1", "1.0", "0.5", "0.50", "-80", "1.10"]
    assert joined(lines("id,v", soils=doses)).table.metadata["v"] == ["1", "1", "0.5", "0.5", "-80", "1.10"]
    assert joined(lines("id,v", soils=doses), merge_spellings=False).table.metadata["v"] == doses
    for values in (
        ["-80", "-20", "0.05", "0.25", "0.5", "10", "control"],
        ["28/02/2023", "03/06/2023", "15/01/2024"],
        ["02/28/2023", "06/03/2023", "01/15/2024"],
        ["0.25 mM", "0.5 mM", "day 9", "Day 10"],
    ):
        assert in_order([None, *values[::-1]]) == values
    assert (numbers_in(["6,5", None, "7"]), numbers_in(["6", "high"])) == ([6.5, None, 7], None)


def test_spellings_are_asked_about_only_where_the_column_is_used():
    sheet = text(lines("id,soil,side", "s{},{}", ["clay,n", "Clay,n", "clay,n", "sand,s", "sand,s", "sand,s"]))

    def groups(**options):
        result = unseen.analyze(table(), metadata=sheet, parts=["diversity"], **options)
        return {row["soil"] for row in result.metadata.values()}

    assert len(groups(group_by="side")) == 3
    with pytest.raises(InputError, match="'clay', 'Clay'") as caught:
        groups(group_by="soil")
    assert groups(group_by="soil", **offered(caught.value, "the same")) == {"clay", "sand"}


@pytest.mark.parametrize(
    "sheet", [lines("id,soil"), lines("id,soil,depth", "s{0},{1},{0}"), lines("id,soil,n", "s{},{},2.5")]
)
def test_metadata_among_the_files_of_counts(sheet):
    each = [text(f"otu,count\na,{number}\nb,2\nc,1", f"s{number}.csv") for number in range(1, 7)]
    for counts in ([table()], each):
        for files in ([*counts, text(sheet, "field.csv")], [text(sheet, "field.csv"), *counts]):
            found = given(files)
            assert (len(found.samples), found.table.metadata["soil"]) == (6, SOILS)
            assert offered(found, "Do not take metadata")["metadata_sheet"] == "none"


def workbook(state):
    book = openpyxl.Workbook()
    for line in table().content.decode().split("\n"):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split("\t")])
    sheet = book.create_sheet("patients")
    sheet.sheet_state = state
    for line in lines("sample,soil").split("\n"):
        sheet.append(line.split(","))
    book.save(content := io.BytesIO())
    return Source(content.getvalue())


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    found = given(workbook(state))
    assert found.table.metadata == {}
    assert "patients" not in found.account.model_dump_json()
    assert given(workbook(state), metadata_sheet="patients").table.metadata == {"soil": SOILS}
    with pytest.raises(InputError, match="`metadata`"):
        given(table(), metadata=workbook(state), metadata_key="sample")
    assert given(table(), metadata=workbook(state), metadata_sheet="patients").table.metadata == {"soil": SOILS}


def test_an_automatic_join_can_be_turned_off():
    assert given(workbook("visible")).table.metadata == {"soil": SOILS}
    assert given(workbook("visible"), metadata_sheet="none").table.metadata == {}
    with pytest.raises(InputError, match="no other sheet 'plots'"):
        given(workbook("visible"), metadata_sheet="plots")


def test_a_file_of_numbers_is_not_taken_for_metadata_unasked():
    birds = text(
        lines("site,wren,robin,crow", "s{0},{1}", ["3,0,1", "0,1,7", "12,2,0", "1,0,0", "0,5,1", "2,1,9"]), "birds.csv"
    )
    with pytest.raises(InputError, match="`metadata_sheet`") as caught:
        given([table(), birds])
    assert len(given([table(), birds], **offered(caught.value, "is metadata")).samples) == 6
    assert len(given([table(), birds], **offered(caught.value, "Every file")).samples) == 12


def test_a_column_on_which_the_table_and_its_metadata_disagree_must_be_chosen():
    table = Source(b"plot,soil,dose,oak,ash,elm\na,clay,1,5,1,0\nb,clay,,4,0,2\nc,sand,2,1,7,1\n", "plots.csv")
    sheet = {"a": {"soil": "Clay", "dose": "1.0"}, "b": {"soil": "sand", "dose": "3"}, "c": {"soil": "sand"}}
    roles = ["1=sample", "2-3=metadata", "4-6=count"]
    assert unseen.read(table, metadata=sheet, roles=roles).table.metadata == {
        "dose": ["1.0", "3", "2"],
        "soil (table)": ["clay", "clay", "sand"],
        "soil (metadata)": ["Clay", "sand", "sand"],
    }
    with pytest.raises(unseen.InputError, match=r"soil \(table\).*soil \(metadata\)"):
        unseen.analyze(table, metadata=sheet, roles=roles, group_by="soil")


def test_a_sheet_of_plots_describes_each_of_their_visits():
    table = Source(b"plot,day,oak,ash,elm\n41,mon,5,1,0\n41,tue,4,0,2\n42,mon,1,7,1\n43,mon,1,0,1\n", "visits.csv")
    sheet = Source(b"plot,soil\n42,sand\n41,clay\n", "plots.csv")
    found = unseen.read(table, metadata=sheet, roles=["1-2=sample", "3-5=count"])
    assert found.table.metadata["soil"] == ["clay", "clay", "sand", None]
    assert found.account.metadata_key == "plot"


@pytest.mark.parametrize(("second", "options"), [("Cata", {}), ("CATA1", {"metadata_key": "code"})])
def test_visits_are_joined_by_the_column_that_holds_their_plots_codes(second, options):
    rows = "".join(f"v{at},{plot},2,{at + 3},1\n" for at, plot in enumerate(["AC", "AC", second, "BG", "FC"]))
    table = Source(f"visit,plot,oak,ash,elm\n{rows}".encode(), "visits.csv")
    sheet = b"plot,code,height\nAbrams,AC,379\nCata,CT,800\nBalsam,BG,1650\nFlat,FC,1500\n"
    found = unseen.read(
        table, metadata=Source(sheet, "plots.csv"), roles=["1=sample", "2=metadata", "3-5=count"], **options
    )
    assert found.account.metadata_key == "code"
    assert found.table.metadata["height"] == ["379", "379", None, "1650", "1500"]
