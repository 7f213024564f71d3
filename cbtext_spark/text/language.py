"""Detection of non-English and of corrupt text."""

import re

import py3langid

_MIN_CLASSIFIED_CHARACTERS = 80  # an identifier is unreliable on less
_SAMPLE_COUNT = 8
_SHORT_SAMPLE_LENGTH = 40
_LONG_SAMPLE_LENGTH = 300
_ENGLISH_WORDS = (" the ", " and ", " that ", " of ")
_MIN_ENGLISH_RATE = 0.01  # of those words for each character; English prose has about twice that
_NOISE = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff$&*+<>@\\^|~]|\d(?=[A-Z])|\(cid:")


def _sample_text(text: str, length: int) -> str:
    """Return `_SAMPLE_COUNT` evenly spaced excerpts of `length` characters, or a short `text`."""
    step = len(text) // _SAMPLE_COUNT
    if step <= length:
        return text
    return " ".join(text[start : start + length] for start in range(0, len(text), step))


def is_english(text: str) -> bool:
    """Return whether langid identifies a short sample of `text`, or else a long one, as English."""
    if len(text) < _MIN_CLASSIFIED_CHARACTERS and len(text.split()) < 8 and text.isascii():
        return True
    sample = _sample_text(text, _LONG_SAMPLE_LENGTH).lower()
    if sum(map(sample.count, _ENGLISH_WORDS)) > _MIN_ENGLISH_RATE * len(sample) + 3:
        return True  # as nearly all texts are, without the identifier's cost
    samples = (_sample_text(text, _SHORT_SAMPLE_LENGTH).lower(), sample)
    return any(py3langid.classify(sample)[0] == "en" for sample in samples)


def is_gibberish(text: str) -> bool:
    """Return whether a non-English `text` is in no language at all, as from a broken font map."""
    sample = _sample_text(text, _LONG_SAMPLE_LENGTH)
    letter_count = sum(map(str.isalpha, sample))
    return len(_NOISE.findall(sample)) > 0.03 * len(sample) or letter_count < 0.3 * len(sample)
