"""The data sets offered on the first page."""

from typing import NamedTuple

from unseen.analysis.options import Options
from unseen.readers.inputs import Source
from unseen.report.assets import STATIC


class Example(NamedTuple):
    title: str
    question: str
    credit: str
    items: str
    categories: str
    group_by: str | None = None
    within: str | None = None


EXAMPLES = {
    "naegleria_aerobic.tsv": Example(
        "Genes of an amoeba", "Is this cDNA library worth sequencing further?", "Susko and Roger 2004", "reads", "genes"
    ),
    "naegleria_anaerobic.tsv": Example(
        "The amoeba without oxygen",
        "Most genes were read once. How many more?",
        "Susko and Roger 2004",
        "reads",
        "genes",
    ),
    "meadow_beetles.csv": Example(
        "Beetles in 24 meadows",
        "Does management change diversity, and where should the next plots go?",
        "Made-up data",
        "beetles",
        "species",
        group_by="management",
        within="farm",
    ),
    "mammal_species_per_genus.csv": Example(
        "Mammal species per genus", "Which orders hide the most genera?", "NCBI Taxonomy", "species", "genera"
    ),
    "debian_files_per_directory.tsv": Example(
        "Files per directory",
        "Does a file system look like a random tree?",
        "Debian 12 file lists",
        "files",
        "directories",
    ),
}


def load(filename: str) -> tuple[Source, Options]:
    example = EXAMPLES[filename]
    source = Source((STATIC / "examples" / filename).read_bytes(), filename)
    nouns = {"items_name": example.items, "categories_name": example.categories}
    return source, Options.model_validate({**nouns, "group_by": example.group_by, "within": example.within})
