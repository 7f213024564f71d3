"""The methods paragraph for a paper's appendix, generated from the settings and summaries."""

from importlib.metadata import distributions
from typing import Any

from cbtext_spark.config.settings import Settings
from cbtext_spark.sentiment.tables import MAIN_LEXICON

REFERENCES = (
    "Blei, D., Ng, A. and Jordan, M. (2003). Latent Dirichlet allocation. Journal of Machine Learning Research 3.",
    "Foulds, J., Boyles, L., DuBois, C., Smyth, P. and Welling, M. (2013). Stochastic collapsed variational "
    "Bayesian inference for latent Dirichlet allocation. KDD.",
    "Hoffman, M., Blei, D. and Bach, F. (2010). Online learning for latent Dirichlet allocation. NIPS.",
    "Loughran, T. and McDonald, B. (2011). When is a liability not a liability? Journal of Finance 66.",
    "Röder, M., Both, A. and Hinneburg, A. (2015). Exploring the space of topic coherence measures. WSDM.",
)
_INFERENCE = {
    "mllib": "online variational Bayes (Hoffman et al. 2010), started from one pass of collapsed updates",
    "fanout": "stochastic collapsed variational updates (after Foulds et al. 2013)",
}
_LABEL_RULES = {
    "topics": "its greatest summed topic share",
    "documents": "the best score on its own seed terms and its topic shares",
}
_FORMS = {
    "lemma": "lemmas",
    "stem": "Porter stems",
    "snowball": "Snowball stems",
    "lancaster": "Lancaster stems",
}
_SOFTWARE = ("cbtext-spark", "pyspark", "spark-nlp", "delta-spark")


def describe_methods(
    settings: Settings, summaries: dict[str, Any], update_count: int, has_user_labels: bool
) -> dict[str, Any]:
    """Return the `methods` text and its `references`, from the stage `summaries` as dictionaries."""
    corpus, chosen, tokens = summaries["ingest"], summaries["grid"]["chosen"], settings.tokens
    days = sorted(day for _, *span in corpus["banks"].values() for day in span)
    phrases = {
        "npmi": f", and collocations with an NPMI above {tokens.phrase_threshold:g} were joined",
        "bigrams": ", and all bigrams were added",
        "none": "",
    }[tokens.phrases]
    pruning = "each document's median TF-IDF and " * (settings.dtm.pruning == "tfidf_median")
    cells = "; ".join(
        f"K = {c['k']}, α = {c['alpha']:g}, β = {c['beta']:g} and {summaries['dtm']['scopes'][scope]['terms']:,} terms"
        + f" for {scope}" * settings.topics.per_bank
        for scope, c in chosen.items()
    )
    kept = ", ".join(f"{part}s" for part in settings.tokens.parts_of_speech)
    parts = kept and f" ({kept} only)"
    installed = {name: d.version for name in _SOFTWARE for d in distributions(name=name)}
    software = ", ".join(map(" ".join, installed.items()))  # a bundle has no pyspark or delta-spark
    text = " ".join(
        filter(
            None,
            [
                f"The corpus has {corpus['documents']:,} documents from {len(corpus['banks'])} central "
                f"bank{'s' * (len(corpus['banks']) > 1)}, dated {days[0]} to {days[-1]}; "
                f"{sum(corpus['rejected'].values()):,} other records were rejected.",
                f"Words were reduced to {_FORMS[tokens.form]}{parts}, stop words and "
                f"people's names were removed{phrases}. Terms were pruned by {pruning}document frequency.",
                f"Latent Dirichlet allocation (Blei et al. 2003) was fitted by {_INFERENCE[settings.topics.engine]}, "
                f"{'for each bank' if settings.topics.per_bank else 'on all banks together'}, with "
                f"{settings.dtm.held_out:.0%} of documents held out.",
                f"Of {summaries['grid']['cells']:,} cells scored by c_v coherence (Röder et al. 2015), we chose "
                f"{next(iter(chosen.values()))['why'].replace('your', 'our')}: {cells}.",
                f"Topics were labelled {'by the authors' if has_user_labels else 'from lists of seed terms'}, and each "
                f"document took the label with {_LABEL_RULES[settings.labels.rule]}.",
                _describe_scoring(settings),
                "A sub-index is the monthly mean score of a label's documents. CBSIw weights the sub-indices by "
                "their shares of the month's documents, and so equals the plain monthly mean. The filtered "
                "index is the one-sided Kalman estimate of a local level, with variances by maximum likelihood.",
                f"{update_count} later batches of documents were scored with these estimates frozen."
                * bool(update_count),
                "A document's stance is the mean over its sentences of +1 (hawkish), −1 (dovish) or 0, by "
                f"{settings.sentences.stance_model or 'rules on word lists'}; a statement's decision "
                "weighs as much as all its sentences.",
                f"Software: {software}.",
            ],
        )
    )
    return {"methods": text, "references": [r for r in REFERENCES if r.partition(",")[0] in text]}


def _describe_scoring(settings: Settings) -> str:
    if settings.index.lexicon != MAIN_LEXICON:
        return f"Documents were scored by the lexicon or classifier '{settings.index.lexicon}'."
    rules = settings.sentiment
    added = ", ".join([*rules.extra_negative, *rules.extra_positive])
    return (
        "A document's score is (P − N) / (P + N), where P and N count the positive and negative words of "
        f"Loughran and McDonald (2011){f', with {added} added' * bool(added)}; it needs {rules.min_hits} such words."
        + f" A negator up to {rules.negation_window} words earlier reverses a word."
        * bool(rules.negation_window)
        + " Words in listed neutral phrases do not count." * rules.mask
    )
