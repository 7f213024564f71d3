"""Conversion of a tagger's labels to mentions of people, organizations, locations and other names."""

import re

from cbtext_spark.measures.entities.mentions import LOCATION, ORGANIZATION, PERSON, Mention
from cbtext_spark.measures.entities.spacy_tagger import SpacyTagger
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.text.lemmas import load_common_words

ENTITY_TYPES = {
    "PER": PERSON,
    "PERSON": PERSON,
    "ORG": ORGANIZATION,
    "LOC": LOCATION,
    "GPE": LOCATION,
    "NORP": "group",  # a nationality, religion or party
    "FAC": "facility",
    "WORK_OF_ART": "work",
    **{label: label.lower() for label in ("EVENT", "LAW", "PRODUCT", "LANGUAGE")},
}


def get_entity_type(label: str) -> str | None:
    return ENTITY_TYPES.get(label.upper().rpartition("-")[2])


def _may_contain_name(sentence: str) -> bool:
    """Return False if the only capital letter of `sentence` starts a common first word."""
    first = re.match(r"\W*([A-Z][a-z]*)(.*)", sentence, re.S)
    return not (first and first[1].lower() in load_common_words() and first[2] == first[2].lower())


def find_named_mentions(
    model: OnnxModel | SpacyTagger, sentences: list[str]
) -> list[list[Mention]]:
    mentions: list[list[Mention]] = [[] for _ in sentences]
    candidates = [n for n, sentence in enumerate(sentences) if _may_contain_name(sentence)]
    for n, words in zip(
        candidates, model.tag_words([sentences[n] for n in candidates]), strict=True
    ):
        previous_type = None
        for start, end, label in words:
            entity_type = get_entity_type(label)
            if (
                entity_type
                and entity_type == previous_type
                and not label.startswith(("B-", "S-", "U-"))
            ):
                mentions[n][-1] = mentions[n][-1]._replace(end=end)
            elif entity_type:
                name = re.sub(r"^[Tt]he\s+", "", sentences[n][start:end])  # spaCy includes "the"
                mentions[n].append(Mention(end - len(name), end, entity_type))
            previous_type = entity_type
    return mentions
