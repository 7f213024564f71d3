"""The methods paragraph for a paper's appendix, generated from the settings and summaries."""

from importlib.metadata import distributions
from typing import Any

from jinja2 import Environment, PackageLoader

from cbtext_spark.config.settings import Settings

REFERENCES = (
    "Blei, D., Ng, A. and Jordan, M. (2003). Latent Dirichlet allocation. Journal of Machine Learning Research 3.",
    "Foulds, J., Boyles, L., DuBois, C., Smyth, P. and Welling, M. (2013). Stochastic collapsed variational "
    "Bayesian inference for latent Dirichlet allocation. KDD.",
    "Hoffman, M., Blei, D. and Bach, F. (2010). Online learning for latent Dirichlet allocation. NIPS.",
    "Loughran, T. and McDonald, B. (2011). When is a liability not a liability? Journal of Finance 66.",
    "Röder, M., Both, A. and Hinneburg, A. (2015). Exploring the space of topic coherence measures. WSDM.",
)
_SOFTWARE = ("cbtext-spark", "pyspark", "spark-nlp", "delta-spark")


def describe_methods(
    settings: Settings, summaries: dict[str, Any], update_count: int, has_user_labels: bool
) -> dict[str, Any]:
    """Return the `methods` text and its `references`, from the stage `summaries` as dictionaries."""
    environment = Environment(loader=PackageLoader(__package__, "assets"))  # the page escapes it
    environment.filters["number"] = "{:,}".format
    installed = {name: d.version for name in _SOFTWARE for d in distributions(name=name)}
    text = environment.get_template("methods.txt").render(
        **summaries,
        settings=settings,
        days=sorted(day for _, *span in summaries["ingest"]["banks"].values() for day in span),
        update_count=update_count,
        has_user_labels=has_user_labels,
        software=", ".join(map(" ".join, installed.items())),  # a bundle has no pyspark
    )
    references = [reference for reference in REFERENCES if reference.partition(",")[0] in text]
    return {"methods": " ".join(text.split()), "references": references}
