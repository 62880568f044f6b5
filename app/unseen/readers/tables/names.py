"""What people call their columns, samples and categories."""

import re
from enum import Enum

_ID = r"(?: ?(?:id|ids|name|code|no|nr|number|key))?"


class Role(Enum):
    """What a column holds, by the whole of its name. The first that matches decides."""

    SHARE = (
        r"(?:.* )?(?:percent(?:age)?|pct|proportion|prop|share|fraction|rel(?:ative)? \w+|cum(?:ulative)?)(?: .*)?"
        r"|.*%.*"
    )
    COUNT = (
        r"(?!total |sum )(?:.* )?(?:counts?|abundances?|individuals|occurrences|reads|anzahl)(?: .*)?"
        r"|tally|population|pop|(?:n|no|num|number) (?:of [a-z]+|[a-z]{3,}s)|orders|sales|hits|views|downloads|clones"
    )
    QUANTITY = r"(?:.* )?(?:quantity|qty|units)(?: [a-z]+)?"
    NUMBER = r"n|num|number|freq|frequency|values?|size|abund|(?:grand )?(?:totals?|sum)(?: [a-z]+)*"
    FEATURE = (
        r"(?:z?otu|asv|feature|(?:[a-z]+ ){0,2}sku|stock ?code|label|barcode|clonotype|gene|word|token|kmer|isbn|upc"
        rf"|ean)s?{_ID}"
    )
    TAXON = rf"(?:species|taxon|taxa|sp|spp|(?:scientific|latin|common|vernacular) name|binomial|organism){_ID}"
    RANK = (
        r"(?:super|sub|infra)?(?:domain|kingdom|phylum|division|class|order|family|tribe|genus)|(?:specific )?epithet"
    )
    LEVEL = (
        r"(?:sub ?)*(?:category|categories|department|section|type|brand)|(?:level|rank|category|l) ?\d|state|country"
    )
    NAME = (
        r"(?:item|product|article|name|title|term|description|(?:representative )?sequence|path|file|page|url|query"
        rf"|event|key)s?{_ID}"
    )
    LINEAGE = r"taxonomy|(?:consensus ?)?lineage|classification"
    SAMPLE = (
        r"(?:sampl(?:e|ing unit)|site|plot|station|trap|quadrat|transect|releve|location|locality|library|store|shop"
        rf"|subject|patient|community|assemblage)s?{_ID}"
    )
    GROUP = r"group|treatment|habitat|region|condition"
    DATE = r"(?:.* )?(?:date|datetime|timestamp|time|datum)(?: [a-z]+)?|\w+ at|when|ts"
    TRANSACTION = rf"(?:order|invoice|transaction|receipt|basket){_ID}"
    OTHER = (
        r"(?:.* )?(?:id|code|price|cost|amount|revenue|notes?|comments?|remarks?|year|latitude|longitude|confidence"
        r"|length|weight|height|rating|score)"
        r"|(?:lat|lon|long|elevation|altitude|depth|length|weight|mass|height|width|dbh|temp(?:erature)?)"
        r"(?: [a-z]{1,3})?|.* (?:length|weight|mass|height|width|depth) (?:[cm]?m|[km]?g)|chr|start|end|strand"
        r"|no|nr|index|row|rank|taxid|month|day|week|hour|age|sex|ph|rep|replicate|block|observer|recorder|customer"
        r"|user|mean|average|sd|richness|unnamed \d+|q2 types"
    )
    UNKNOWN = r".*"


LABEL_ROLES = (Role.FEATURE, Role.TAXON, Role.RANK, Role.LEVEL, Role.NAME, Role.LINEAGE)
COUNT_ROLES = (Role.COUNT, Role.QUANTITY, Role.NUMBER)
_ROLES = re.compile("|".join(f"(?P<{role.name}>{role.value})" for role in Role))
_CATEGORY = re.compile(
    r"(?:z?otu|asv|sp|spp|species|taxon|denovo|sku|item|gene|feature|seq|clone)[ _.-]?\d+|[acgtn]{30,}|[0-9a-f]{32}"
    r"|[a-z]__.+|[a-z]{4,}[ _.][a-z]{2,}(?:us|um|a|is|ii|ae|i|ens|ans|es|or|ex)|[a-z]{4,}[ _.]spp?\b.*",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"(?:[sed]rr|rel|rep|sample|site|plot|station|st|trap|quadrat|q|transect|day|week|lib|run)[ _.-]?\d+[a-z]?"
    r"|(?:sample|site|plot|station|trap)[ _.-]?\w{1,2}|(?:19|20)\d\d(?:-\d\d){0,2}",
    re.IGNORECASE,
)
_CATEGORY_NOUNS = {
    "species|spp?|(scientific|latin|common) name": "species",
    "z?otus?": "OTUs",
    "asvs?": "ASVs",
    "skus?|stock ?code": "SKUs",
    "taxon|taxa": "taxa",
    "genus": "genera",
    "words?": "distinct words",
    "products?": "products",
    "genes?": "genes",
}
_ITEM_NOUNS = {"species": "individuals", "OTUs": "reads", "ASVs": "reads", "distinct words": "words"}
MAX_NAME = 60


def plain(name: str) -> str:
    """'StockCode', 'stock_code' and '#Stock code' are one name."""
    return " ".join(re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[^\w%]|_", " ", name[:MAX_NAME]).lower().split())


def role_of(name: str) -> Role:
    words = plain(name)
    # Capitals hide the joints of 'InvoiceDate'.
    words = re.sub(r"^(invoice|order|event|unit|customer|scientific)(?=date|price|id|name)", r"\1 ", words)
    match = _ROLES.fullmatch(words)
    return Role[match.lastgroup] if match and match.lastgroup else Role.UNKNOWN


def sample_likeness(names: list[str]) -> float:
    """From -2, where the names are plainly those of categories, to 2, where they are those of samples."""
    names = [name for name in names[:50] if role_of(name) is not Role.NUMBER]
    if 2 * sum(bool(_SAMPLE.fullmatch(name)) for name in names) > len(names):
        return 2
    if 2 * sum(bool(_CATEGORY.fullmatch(name)) for name in names) > len(names):
        return -2
    if all(re.fullmatch(r"[sS]\d+", name) for name in names):  # For sample or site, but sometimes for species.
        return 1
    return 0.75 if names == [str(number + 1) for number in range(len(names))] else 0


def nouns(label_name: str, count_name: str) -> tuple[str | None, str | None]:
    """The plurals for items and categories that two column names suggest."""
    label = plain(label_name)
    categories = next((noun for words, noun in _CATEGORY_NOUNS.items() if re.fullmatch(f"({words}){_ID}", label)), None)
    items = re.search(r"\b(reads|individuals|orders|downloads|views|units|trees|specimens)\b", plain(count_name))
    return items[1] if items else _ITEM_NOUNS.get(categories or ""), categories
