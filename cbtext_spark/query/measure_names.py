"""The registry of measures, and their resolution from the names in a command."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.query.measures import (
    Attention,
    ClassifierScore,
    ClassShare,
    Decision,
    ForwardLooking,
    LexiconScore,
    Measure,
    Stance,
    Tone,
    Uncertainty,
)
from cbtext_spark.query.topic_shares import TOPIC_SHARE, TopicShare
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.lexicons import list_lexicon_names

BUILT_IN_MEASURES: dict[str, type[Measure]] = {
    "stance": Stance,
    "decision": Decision,
    "tone": Tone,
    "attention": Attention,
    "forward_looking": ForwardLooking,
    "uncertainty": Uncertainty,
    TOPIC_SHARE: TopicShare,
}
SENTENCE_MEASURES = [name for name, measure in BUILT_IN_MEASURES.items() if measure.has_sentences]


def get_index_score(context: RunContext) -> Measure:
    """Return the measure that drives the index."""
    name = context.settings.index.lexicon
    return (ClassifierScore if name in context.manifest.classifiers else LexiconScore)(
        context, name
    )


def list_class_shares(context: RunContext) -> list[str]:
    classifiers = context.manifest.classifiers
    return [f"{name}:{label}" for name in classifiers for label in classifiers[name].labels]


def resolve_measures(
    context: RunContext,
    names: Sequence[str],
    themes: Sequence[str],
    topics: Sequence[str] = (),
    **options: Any,
) -> list[Measure]:
    """Return each of the measures `names` within each of `themes`, or else for whole documents."""
    measures = []
    if not names and (themes or options.get("is_forward_only")):
        raise UserError("--theme and --forward-looking narrow a measure. Add --measure.")
    if topics and TOPIC_SHARE not in map(to_identifier, names):
        raise UserError(f"--topic goes with --measure {TOPIC_SHARE}.")
    for name, theme in product(names, themes or [""]):
        variants = [{"topic": topic} for topic in topics if to_identifier(name) == TOPIC_SHARE]
        for variant in variants or [{}]:
            measures.append(resolve_measure(context, name, theme, **options, **variant))
    return measures


def resolve_measure(
    context: RunContext, name: str, theme: str | None = None, **options: Any
) -> Measure:
    """Return the measure with its stored names; raise if it is unknown or its tables are stale."""
    types: dict[str, Any] = dict.fromkeys(
        list_lexicon_names(context.settings.sentiment), LexiconScore
    )
    types |= dict.fromkeys(context.manifest.polar_classifiers, ClassifierScore) | BUILT_IN_MEASURES
    types |= dict.fromkeys(list_class_shares(context), ClassShare)
    names = {to_identifier(known): known for known in types}
    stored_name = name if name in types else names.get(to_identifier(name))
    if stored_name is None:
        raise UserError(f"There is no measure '{name}'. {suggest_name(name, types)}")
    measure = types[stored_name](context, stored_name, _resolve_theme(context, theme), **options)
    measure.validate_options()
    return measure


def _resolve_theme(context: RunContext, theme: str | None) -> str:
    if not theme:
        return WHOLE_DOCUMENT
    require_fresh(context, SENTENCES_STAGE)
    counts = context.get_summary(SENTENCES_STAGE).sentences
    name = to_identifier(theme)
    name = name if name in counts else name.replace("labour", "labor")
    if name not in counts:
        raise UserError(f"There is no theme '{theme}'. {suggest_name(theme, counts)}")
    if not counts[name]:
        context.progress.print_message(f"The theme {name} matches no sentence in the warehouse.")
    return name
