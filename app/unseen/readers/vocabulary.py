"""What people call their columns, samples and categories."""

import re
from enum import Enum
from functools import lru_cache

MAX_NAME = 60
_ID = r"(?: ?(?:id|ids|name|code|no|nr|num|number|key))?"
_UNIT = r"(?: (?:in )?[a-z]{1,4}\d?){0,2}"


class Word(Enum):
    """What a column holds, by the whole of its name. The first that matches decides."""

    EFFORT = r"(?:n|no|num|number) (?:of )?(?:observers|traps|days|nights|samples|visits|hours|plots|sites)"
    SHARE = (
        r"(?:.* )?(?:percent(?:age)?|pct|proportion|prop|share|fraction|rel(?:ative)? \w+|cum(?:ulative)?)(?: .*)?"
        r"|.*%.*"
    )
    COUNT = (
        r"(?!total |sum )(?:.* )?(?:counts?|abundances?|individuals|occurrences|reads|anzahl|antal+|aantal|effectifs?"
        r"|abundancia|abondance|individuos)(?: .*)?|tally|cnt|population|pop|orders|sales|hits|views|downloads|clones"
        r"|how many|(?:n|no|num|number) (?:of [a-z]+|[a-z]{3,}s|ind|seen|caught|observed)"
    )
    QUANTITY = r"(?:.* )?(?:quantity|qty|units|menge|cantidad)(?: [a-z]+)?"
    NUMBER = r"n|num|number|freq|frequency|values?|size|abund?"
    TOTAL = r"(?:grand )?(?:totals?|sum)(?: [a-z]+)*"
    FEATURE = (
        r"(?:z?otu|asv|feature|(?:[a-z]+ ){0,2}sku|stock ?code|label|barcode|clonotype|gene|word|phrase|lemma|token"
        rf"|kmer|isbn|upc|ean)s?{_ID}"
    )
    TAXON = (
        r"(?:species|taxon|taxa|sp|spp|spec|(?:scientific|sci|latin|common|vernacular) name|binomial|organism"
        rf"|(?:baum)?art|esp[eè]ces?|esp[eé]cies?|soort|genus species|class name){_ID}"
    )
    RANK = (
        r"(?:super|sub|infra)?(?:domain|kingdom|phylum|division|class|order|family|tribe|genus)|(?:specific )?epithet"
    )
    LEVEL = (
        r"(?:sub ?)*(?:category|categories|department|section|type|brand)|(?:level|rank|category|l) ?\d|state|country"
    )
    NAME = (
        r"(?:item|product|article|name|title|term|description|(?:representative )?sequence|path|file|page|url|query"
        rf"|key)s?{_ID}|event(?: name| type| template)?|item description|product line"
    )
    LINEAGE = r"taxonomy|(?:consensus ?)?lineage|classification"
    SAMPLE = (
        r"(?:sampl(?:e|ing unit)|site|(?:sub)?plot|station|trap|quadrat|transect|relev[eé]|location|locality|library"
        rf"|store|shop|subject|patient|community|assemblage|sitio|parcela|standort)s?{_ID}"
    )
    GROUP = r"group|treatment|habitat|region|condition"
    DATE = r"(?:.* )?(?:date|datetime|timestamp|time|datum|fecha)(?: [a-z]+)?|\w+ at|when|ts"
    TRANSACTION = rf"(?:order|invoice|transaction|receipt|basket){_ID}"
    PERIOD = r"(?:[a-z]+ )*year|yr|month|day|week|hour|visit|season|jahr|monat|année|mois|año|mes"
    ID = (
        r"(?:.* )?(?:id|code|key|identifier)|(?:member|customer|card|line|row|serial|tag|record) (?:number|no|nr)"
        r"|id .*|[pu]id|no|nr|index|row|rank|taxid|rep|replicate|block|customer|user"
    )
    MEASURE = (
        r"(?:[a-z]+ )*(?:price|cost|amount|revenue|latitude|longitude|confidence|length|weight|height|rating|score"
        r"|density|biomass|cover|temp(?:erature)?|depth|elevation|duration|distance|effort|diameter|richness)"
        rf"|(?:lat|lon|long|elev(?:ation)?|altitude|depth|length|weight|mass|height|width|dbh|temp(?:erature)?|area"
        rf"|duration|distance|density|biomass|salinity|moisture|slope|canopy){_UNIT}"
        r"|.* (?:length|weight|mass|height|width|depth) (?:[cm]?m|[km]?g)|start|end|age|ph|mean|average|sd"
        r"|[pq] ?val(?:ue)?|p ?adj|fdr|[pctr]pm|[rf]pkm|profit|discount|.*(?:uncertainty|accuracy|precision).*"
    )
    OTHER = r"(?:.* )?(?:notes?|comments?|remarks?|address|street(?: \w+)?)|chr|strand|sex|observer|recorder"
    UNKNOWN = r".*"


CATEGORY_WORDS = (Word.FEATURE, Word.TAXON, Word.RANK, Word.LEVEL, Word.NAME, Word.LINEAGE)
COUNT_WORDS = (Word.COUNT, Word.QUANTITY, Word.NUMBER, Word.TOTAL)
_WORDS = re.compile("|".join(f"(?P<{word.name}>{word.value})" for word in Word))

TOTAL = r"(?:grand[ _.]?|sub[- _]?|row[ _.]?|col(?:umn)?[ _.]?)?(?:totals?|sums?)"
PLAIN_TOTAL = re.compile(rf"\W*{TOTAL}(?:[ _.](?:abundance|count|individuals|reads|number))?\W*", re.IGNORECASE)
# The two columns of a frequency table.
TIMES = re.compile(
    r"[ijkmrx]|counts?|abundances?|freq(?:uency)?|(?:number of |no of )?(?:times|individuals|occurrences|reads|copies)"
    r"(?: seen| observed)?|multiplicity|(?:clone |cluster |family )?size|coverage|depth|seen|duplicat\w+(?: \w+)?|var1"
)
HOW_MANY = re.compile(
    r"[nfqv] ?[ijkmrx]|f|categories|types|freq\w* of freq\w*|(?:n|no|num|number) (?:of )?"
    r"(?:species|otus|taxa|words|types|categories|kmers|k mers|clones|clonotypes|skus)|distinct \w+|species count"
)
CATEGORY_NAME = re.compile(
    r"(?i:(?:z?otu|asv|sp|spp|species|taxon|denovo|sku|item|gene|feature|seq|clone)[ _.-]?\d+|[acgtn]{30,}|[0-9a-f]{32}"
    r"|(?:[a-z]|d_\d+)__.+|[a-z]{4,}[ _.][a-z]{2,}(?:us|um|a|is|ii|ae|i|ens|ans|es|or|ex)"
    r"|[a-z]{4,}[ _.]spp?(?![a-z]).*)|[A-Z][a-z]+(?:idae|aceae|ptera|poda)"
)
SAMPLE_NAME = re.compile(
    r"(?:[sed]rr|gsm|rel|rep|sample|site|plot|station|st|trap|quadrat|q|transect|day|week|lib|run)[ _.-]?\d+[a-z]?"
    r"|(?:sample|site|plot|station|trap)[ _.-]?\w{1,2}|(?:19|20)\d\d(?:-\d\d){0,2}|.+[ _.-](?:s|r|rep)\d{1,2}"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sep|oct|nov|dec)(?:\w*ber)?",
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


def plain(name: str) -> str:
    """'StockCode', 'stock_code' and '#Stock code' are one name."""
    return " ".join(re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?!%)[^\w\u2600-\u27bf]|_", " ", name[:MAX_NAME]).lower().split())


@lru_cache(maxsize=4096)
def word_of(name: str) -> Word:
    # Capitals hide the joints of 'INVOICEDATE'.
    joints = r"^(invoice|order|event|unit|customer|scientific|individual|common)(?=date|price|id|name|count)"
    match = _WORDS.fullmatch(re.sub(joints, r"\1 ", plain(name)))
    return Word[match.lastgroup] if match and match.lastgroup else Word.UNKNOWN


def mostly(pattern: re.Pattern[str], names: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(name)) for name in names[:50]) > len(names[:50])


def nouns(label_name: str, count_name: str) -> tuple[str | None, str | None]:
    """The plurals for items and categories that two column names suggest."""
    label = plain(label_name)
    categories = next((noun for words, noun in _CATEGORY_NOUNS.items() if re.fullmatch(f"({words}){_ID}", label)), None)
    items = re.search(r"\b(reads|individuals|orders|downloads|views|units|trees|specimens)\b", plain(count_name))
    return items[1] if items else _ITEM_NOUNS.get(categories or ""), categories
