"""The `fill-mask` command: a masked language model's likeliest words for a gap in a sentence."""

import re
from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.measures.pretrained.loading import MASKED_WORDS, load_model
from cbtext_spark.measures.pretrained.sources import resolve_source

DEFAULT_LANGUAGE_MODEL = "FacebookAI/roberta-base"
_MASK = re.compile(r"(?i)\[mask\]|<mask>")


def predict_masked_word(sentence: str, model: str | Path | None, limit: int) -> pd.DataFrame:
    if len(parts := _MASK.split(sentence)) != 2 or limit < 1:
        raise UserError("Give a sentence with exactly one [MASK], and a --limit of at least 1.")
    loaded = load_model(resolve_source(model or DEFAULT_LANGUAGE_MODEL), MASKED_WORDS)
    text = loaded.tokenizer.mask_token.join(parts)
    if len(loaded.tokenizer.encode(text)) > (max_tokens := loaded.metadata["max_tokens"]):
        raise UserError(f"The sentence has more than the model's limit of {max_tokens} tokens.")
    from transformers import pipeline

    rows = pipeline("fill-mask", loaded.network, tokenizer=loaded.tokenizer)(text, top_k=limit)
    return pd.DataFrame({"word": r["token_str"].strip(), "probability": r["score"]} for r in rows)
