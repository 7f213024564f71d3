import numpy as np

from cbtext_spark.measures.entities.mentions import Mention, find_quantities, resolve_names
from cbtext_spark.text.banks import BankRegistry
from tests.support import FED


def test_dates_amounts_and_percentages():
    expected = {
        "date": ["March 3, 2020", "3 May 2021", "June 2008", "1990s", "2020-01-31"],
        "amount": ["$1.5 trillion", "€2,000", "2000 euros", "EUR 750 billion"],
        "percentage": ["2.5%", "5-1/4 percent", "25 basis points", "1 to 2 per cent", "-0.5%"],
    }
    text = (
        " and then ".join(sum(expected.values(), [])) + ". You may see 12,2020 or 3.2019 on page 7."
    )
    actual = [(kind, text[start:end]) for start, end, kind in find_quantities(text)]
    assert actual == [(kind, words) for kind, subset in expected.items() for words in subset]


def test_aliases_are_merged():
    entity_types = {
        "Fed's": "organization",
        "U.S.": "place",
        "Canada": "organization",
        "Janet L. Yellen": "person",
        "Yellen": "person",
    }
    text = "|".join(entity_types)
    starts = np.cumsum([0, *(len(words) + 1 for words in entity_types)])
    mentions = [
        Mention(a, a + len(w), kind)
        for a, (w, kind) in zip(starts, entity_types.items(), strict=False)
    ]
    assert resolve_names(text, mentions, BankRegistry()) == [
        FED,
        "United States",
        "Canada",
        *["Janet Yellen"] * 2,
    ]
