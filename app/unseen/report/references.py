"""The works that a methods paragraph may cite, as text and as BibTeX."""

import re
from typing import NamedTuple


class Article(NamedTuple):
    # As BibTeX lists them: 'Surname, I. and Surname, I.'.
    authors: str
    year: int
    title: str
    journal: str
    volume: int
    pages: str
    doi: str = ""

    @property
    def text(self) -> str:
        *first, last = self.authors.split(" and ")
        names = " and ".join(filter(None, [", ".join(first), last]))
        stop = "" if self.title.endswith("?") else "."
        link = self.doi and f" https://doi.org/{self.doi}"
        return f"{names} ({self.year}). {self.title}{stop} {self.journal} {self.volume}, {self.pages}.{link}"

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
        } | ({"doi": self.doi} if self.doi else {})
        return f"@article{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items()) + "}\n"


# By the words with which a paragraph cites each.
ARTICLES = {
    "Akaike 1974": Article(
        "Akaike, H.", 1974, "A new look at the statistical model identification",
        "IEEE Transactions on Automatic Control", 19, "716–723",
    ),
    "Anderson 2001": Article(
        "Anderson, M. J.", 2001, "A new method for non-parametric multivariate analysis of variance",
        "Austral Ecology", 26, "32–46", "10.1111/j.1442-9993.2001.01070.pp.x",
    ),
    "Anderson 2006": Article(
        "Anderson, M. J.", 2006, "Distance-based tests for homogeneity of multivariate dispersions",
        "Biometrics", 62, "245–253", "10.1111/j.1541-0420.2005.00440.x",
    ),
    "Anderson et al. 2017": Article(
        "Anderson, M. J. and Walsh, D. C. I. and Clarke, K. R. and Gorley, R. N. and Guerra-Castro, E.", 2017,
        "Some solutions to the multivariate Behrens-Fisher problem for dissimilarity-based analyses",
        "Australian and New Zealand Journal of Statistics", 59, "57–79", "10.1111/anzs.12176",
    ),
    "Bray and Curtis 1957": Article(
        "Bray, J. R. and Curtis, J. T.", 1957, "An ordination of the upland forest communities of southern Wisconsin",
        "Ecological Monographs", 27, "325–349", "10.2307/1942268",
    ),
    "Bulmer 1974": Article(
        "Bulmer, M. G.", 1974, "On fitting the Poisson lognormal distribution to species-abundance data",
        "Biometrics", 30, "101–110",
    ),
    "Chao and Jost 2012": Article(
        "Chao, A. and Jost, L.", 2012,
        "Coverage-based rarefaction and extrapolation: standardizing samples by completeness rather than size",
        "Ecology", 93, "2533–2547", "10.1890/11-1952.1",
    ),
    "Chao et al. 2014": Article(
        "Chao, A. and Gotelli, N. J. and Hsieh, T. C. and Sander, E. L. and Ma, K. H. and Colwell, R. K. and "
        "Ellison, A. M.", 2014,
        "Rarefaction and extrapolation with Hill numbers: a framework for sampling and estimation in species "
        "diversity studies",
        "Ecological Monographs", 84, "45–67", "10.1890/13-0133.1",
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
        "De Blasi, P. and Favaro, S. and Lijoi, A. and Mena, R. H. and Prünster, I. and Ruggiero, M.", 2015,
        "Are Gibbs-type priors the most natural generalization of the Dirichlet process?",
        "IEEE Transactions on Pattern Analysis and Machine Intelligence", 37, "212–229", "10.1109/TPAMI.2013.217",
    ),
    "Freedman and Lane 1983": Article(
        "Freedman, D. and Lane, D.", 1983, "A nonstochastic interpretation of reported significance levels",
        "Journal of Business and Economic Statistics", 1, "292–298", "10.1080/07350015.1983.10509354",
    ),
    "Good and Toulmin 1956": Article(
        "Good, I. J. and Toulmin, G. H.", 1956,
        "The number of new species, and the increase in population coverage, when a sample is increased",
        "Biometrika", 43, "45–63", "10.1093/biomet/43.1-2.45",
    ),
    "Gower 1966": Article(
        "Gower, J. C.", 1966,
        "Some distance properties of latent root and vector methods used in multivariate analysis",
        "Biometrika", 53, "325–338", "10.1093/biomet/53.3-4.325",
    ),
    "Holm 1979": Article(
        "Holm, S.", 1979, "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics", 6, "65–70",
    ),
    "Hurlbert 1971": Article(
        "Hurlbert, S. H.", 1971, "The nonconcept of species diversity: a critique and alternative parameters",
        "Ecology", 52, "577–586", "10.2307/1934145",
    ),
    "Jaccard 1912": Article(
        "Jaccard, P.", 1912, "The distribution of the flora in the alpine zone", "New Phytologist", 11, "37–50",
        "10.1111/j.1469-8137.1912.tb05611.x",
    ),
    "McArdle and Anderson 2001": Article(
        "McArdle, B. H. and Anderson, M. J.", 2001,
        "Fitting multivariate models to community data: a comment on distance-based redundancy analysis",
        "Ecology", 82, "290–297", "10.1890/0012-9658(2001)082[0290:FMMTCD]2.0.CO;2",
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
        "Biometrika", 38, "330–336", "10.1093/biomet/38.3-4.330",
    ),
}  # fmt: skip


def references(paragraph: str) -> list[str]:
    return [article.text for article in _cited(paragraph)]


def bibtex(paragraph: str) -> str:
    return "\n".join(article.bibtex for article in _cited(paragraph))


def _cited(paragraph: str) -> list[Article]:
    return [article for citation, article in ARTICLES.items() if re.search(f"(?<!and ){citation}", paragraph)]
