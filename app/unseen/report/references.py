"""The works that a methods paragraph may cite, as text and as BibTeX."""

import re
from typing import NamedTuple


class Article(NamedTuple):
    # As BibTeX lists them: 'Surname, I. and Surname, I.', perhaps ending 'and others'.
    authors: str
    year: int
    title: str
    journal: str
    volume: int
    pages: str

    @property
    def text(self) -> str:
        *first, last = self.authors.split(" and ")
        names = f"{first[0]} et al." if last == "others" else " and ".join(filter(None, [", ".join(first), last]))
        stop = "" if self.title.endswith("?") else "."
        return f"{names} ({self.year}). {self.title}{stop} {self.journal} {self.volume}, {self.pages}."

    @property
    def bibtex(self) -> str:
        key = re.sub("[^a-z]", "", self.authors.partition(",")[0].lower()) + str(self.year)
        fields = {
            "author": self.authors,
            "title": f"{{{self.title}}}",
            "journal": self.journal,
            "year": self.year,
            "volume": self.volume,
            "pages": self.pages.replace("–", "--"),
        }
        return f"@article{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items()) + "}\n"


# By the words with which a paragraph cites each.
ARTICLES = {
    "Akaike 1974": Article(
        "Akaike, H.", 1974, "A new look at the statistical model identification",
        "IEEE Transactions on Automatic Control", 19, "716–723",
    ),
    "Anderson 2001": Article(
        "Anderson, M. J.", 2001, "A new method for non-parametric multivariate analysis of variance",
        "Austral Ecology", 26, "32–46",
    ),
    "Anderson 2006": Article(
        "Anderson, M. J.", 2006, "Distance-based tests for homogeneity of multivariate dispersions",
        "Biometrics", 62, "245–253",
    ),
    "Bray and Curtis 1957": Article(
        "Bray, J. R. and Curtis, J. T.", 1957, "An ordination of the upland forest communities of southern Wisconsin",
        "Ecological Monographs", 27, "325–349",
    ),
    "Bulmer 1974": Article(
        "Bulmer, M. G.", 1974, "On fitting the Poisson lognormal distribution to species-abundance data",
        "Biometrics", 30, "101–110",
    ),
    "Chao and Jost 2012": Article(
        "Chao, A. and Jost, L.", 2012,
        "Coverage-based rarefaction and extrapolation: standardizing samples by completeness rather than size",
        "Ecology", 93, "2533–2547",
    ),
    "Chao et al. 2014": Article(
        "Chao, A. and others", 2014,
        "Rarefaction and extrapolation with Hill numbers: a framework for sampling and estimation in species "
        "diversity studies",
        "Ecological Monographs", 84, "45–67",
    ),
    "Cox 1962": Article(
        "Cox, D. R.", 1962, "Further results on tests of separate families of hypotheses",
        "Journal of the Royal Statistical Society, Series B", 24, "406–424",
    ),
    "D'Amico et al. 2017": Article(
        "D'Amico, G. and Rabadan, R. and Kleban, M.", 2017, "A random categorization model for hierarchical taxonomies",
        "Scientific Reports", 7, "17051",
    ),
    "De Blasi et al. 2015": Article(
        "De Blasi, P. and others", 2015,
        "Are Gibbs-type priors the most natural generalization of the Dirichlet process?",
        "IEEE Transactions on Pattern Analysis and Machine Intelligence", 37, "212–229",
    ),
    "Good and Toulmin 1956": Article(
        "Good, I. J. and Toulmin, G. H.", 1956,
        "The number of new species, and the increase in population coverage, when a sample is increased",
        "Biometrika", 43, "45–63",
    ),
    "Gower 1966": Article(
        "Gower, J. C.", 1966,
        "Some distance properties of latent root and vector methods used in multivariate analysis",
        "Biometrika", 53, "325–338",
    ),
    "Holm 1979": Article(
        "Holm, S.", 1979, "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics", 6, "65–70",
    ),
    "Hurlbert 1971": Article(
        "Hurlbert, S. H.", 1971, "The nonconcept of species diversity: a critique and alternative parameters",
        "Ecology", 52, "577–586",
    ),
    "Jaccard 1912": Article(
        "Jaccard, P.", 1912, "The distribution of the flora in the alpine zone", "New Phytologist", 11, "37–50"
    ),
    "Morisita 1959": Article(
        "Morisita, M.", 1959, "Measuring of interspecific association and similarity between communities",
        "Memoirs of the Faculty of Science, Kyushu University, Series E", 3, "65–80",
    ),
    "Pan et al. 2009": Article(
        "Pan, H.-Y. and Chao, A. and Foissner, W.", 2009,
        "A nonparametric lower bound for the number of species shared by multiple communities",
        "Journal of Agricultural, Biological, and Environmental Statistics", 14, "452–468",
    ),
    "Welch 1951": Article(
        "Welch, B. L.", 1951, "On the comparison of several mean values: an alternative approach",
        "Biometrika", 38, "330–336",
    ),
}  # fmt: skip


def references(paragraph: str) -> list[str]:
    return [article.text for article in _cited(paragraph)]


def bibtex(paragraph: str) -> str:
    return "\n".join(article.bibtex for article in _cited(paragraph))


def _cited(paragraph: str) -> list[Article]:
    return [article for citation, article in ARTICLES.items() if citation in paragraph]
