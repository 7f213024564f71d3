import numpy as np
import pandas as pd
import pyarrow as pa
from textblob import TextBlob

from cbtext_spark.text.chunks import split_chunks
from cbtext_spark.text.polarity import load_textblob_lexicon, measure_polarity
from tests.support import get_data_path


def test_polarity_equals_textblobs_on_its_rules():
    texts = ["not a good year", "very", "good", "Not very good, but really is bad", "rates"]
    actual = pd.DataFrame(measure_polarity(split_chunks(pa.array(texts)), load_textblob_lexicon()))
    np.testing.assert_allclose(actual, [TextBlob(text).sentiment for text in texts])


def test_polarity_follows_textblobs_on_real_documents():
    texts = pd.read_parquet(get_data_path("corpus/fed_board.parquet"))["text"].sample(
        80, random_state=0
    )
    actual = pd.DataFrame(
        measure_polarity(split_chunks(pa.array(texts.tolist())), load_textblob_lexicon())
    )
    expected = pd.DataFrame([TextBlob(text).sentiment for text in texts])
    assert actual.corrwith(expected).min() > 0.99
