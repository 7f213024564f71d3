"""python -m benchmarks.job_spacy_tomotopy OUTPUT LEXICON KS FILE...: the main job without Spark.

It takes the fastest of each: spaCy's look-up lemmas, with no tagger, and tomotopy, which is faster
than gensim in `fits`. Each core fits whole models. The model is selected by its held-out
likelihood, since tomotopy takes minutes for one c_v.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import spacy
import tomotopy

from benchmarks.peers import PRIORS, TOMOTOPY_SWEEPS
from benchmarks.setup import CORE_COUNT

output, lexicon_path, ks, *paths = sys.argv[1:]
documents = pd.concat(map(pd.read_parquet, paths), ignore_index=True)
entries = pd.read_csv(lexicon_path, keep_default_na=False)
polarity = (entries["Positive"] > 0).astype(int) - (entries["Negative"] > 0)
signs = dict(zip(entries["Word"].str.lower()[polarity != 0], polarity[polarity != 0], strict=True))
pipeline = spacy.blank("en")
lemmas = spacy.lookups.load_lookups("en", ["lemma_lookup"]).get_table("lemma_lookup")


def read_document(text):
    """Return the terms and the tone of `text`."""
    words = [(token.lower_, token.is_stop) for token in pipeline(text) if token.is_alpha]
    hits = [signs[word] for word, _ in words if word in signs]
    terms = [lemmas.get(word, word) for word, is_stop in words if not is_stop and len(word) > 1]
    return terms, np.mean(hits) if hits else np.nan


def fit_cell(cell):
    """Return the held-out likelihood, the topics' top terms and each document's main topic."""
    k, (alpha, beta) = cell
    model = tomotopy.LDAModel(k=k, alpha=alpha, eta=beta, seed=1, corpus=training)
    model.optim_interval = 0
    model.train(TOMOTOPY_SWEEPS, workers=1)
    inferred, likelihoods = model.infer(held_out, iterations=20, workers=1)
    top_terms = [[term for term, _ in model.get_topic_words(topic, 20)] for topic in range(k)]
    topics = [document.get_topic_dist().argmax() for document in [*inferred, *model.docs]]
    return np.sum(likelihoods), top_terms, topics


with ProcessPoolExecutor(CORE_COUNT, get_context("fork")) as pool:
    texts, tones = zip(*pool.map(read_document, documents["text"], chunksize=50), strict=True)
frequencies = Counter(term for terms in texts for term in set(terms))
vocabulary = [term for term, n in frequencies.most_common() if 10 <= n <= len(texts) / 2]
vocabulary = set(vocabulary[:10_000])
texts = [[term for term in terms if term in vocabulary] for terms in texts]
scored = documents.assign(tone=tones, terms=texts)[list(map(bool, texts))].sample(
    frac=1, random_state=0
)
training = tomotopy.utils.Corpus()
held_out = tomotopy.utils.Corpus()
for index, terms in enumerate(scored["terms"]):
    (held_out if index < len(scored) / 10 else training).add_doc(words=terms)

with ProcessPoolExecutor(CORE_COUNT, get_context("fork")) as pool:
    _, top_terms, topics = max(pool.map(fit_cell, product(map(int, ks.split(",")), PRIORS)))
scored["topic"] = topics
months = scored.groupby(["bank", pd.to_datetime(scored["date"]).dt.to_period("M"), "topic"])
Path(output).mkdir(parents=True)
months["tone"].agg(["mean", "size"]).to_parquet(f"{output}/index.parquet")
pd.DataFrame({"terms": top_terms}).to_parquet(f"{output}/topics.parquet")
