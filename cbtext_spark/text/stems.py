"""The stemmers of `tokens.form`."""

from collections.abc import Callable

from Stemmer import Stemmer


def create_stemmer(form: str) -> Callable[[list[str]], list[str]]:
    """Return the function that stems words for `form`: `stem`, `snowball` or `lancaster`.

    Porter stems come from Snowball: Spark NLP's Stemmer deviates from Porter's algorithm on about
    280 words of its test vocabulary, and gives "taxes" and "tax" different stems.
    """
    if form != "lancaster":
        return Stemmer("porter" if form == "stem" else "english", 0).stemWords
    from nltk.stem import LancasterStemmer

    stemmer = LancasterStemmer()
    return lambda words: list(map(stemmer.stem, words))
