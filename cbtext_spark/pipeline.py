"""The registry of stages and tables."""

from typing import Any

from cbtext_spark.dtm import tables as dtm_tables
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.index import tables as index_tables
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.ingest import tables as ingest_tables
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.measures.classify import tables as classify_tables
from cbtext_spark.measures.classify.stage import CLASSIFY_STAGE
from cbtext_spark.measures.embed.stage import EMBED_STAGE
from cbtext_spark.measures.entities.stage import ENTITIES_STAGE
from cbtext_spark.measures.lexical.stage import FREQUENCIES_STAGE, MEASURE_STAGE, ZIPF_STAGE
from cbtext_spark.measures.similar.stage import SIMILAR_STAGE
from cbtext_spark.regression.robustness import ROBUSTNESS_STAGE
from cbtext_spark.regression.stage import REGRESS_STAGE
from cbtext_spark.runner.stage import Stage
from cbtext_spark.runner.tables import RUNS
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.sentiment.stage import SENTIMENT_STAGE
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.seeds_stage import SEEDS_STAGE
from cbtext_spark.topics.stage import TOPICS_STAGE
from cbtext_spark.topics.tables import TERM_WEIGHTS
from cbtext_spark.warehouse.schema import Table

# The stages that `run`, `update` and `remove` keep fresh, in dependency order.
MAIN_STAGES: tuple[Stage[Any], ...] = (
    INGEST_STAGE,
    SENTIMENT_STAGE,
    SENTENCES_STAGE,
    TOKENIZE_STAGE,
    DTM_STAGE,
    GRID_STAGE,
    TOPICS_STAGE,
    LABELS_STAGE,
    INDEX_STAGE,
)
# The stages that run only with their own command, or as a dependency that a setting adds.
OPTIONAL_STAGES: tuple[Stage[Any], ...] = (
    SEEDS_STAGE,
    REGRESS_STAGE,
    ROBUSTNESS_STAGE,
    MEASURE_STAGE,
    FREQUENCIES_STAGE,
    ZIPF_STAGE,
    CLASSIFY_STAGE,
    ENTITIES_STAGE,
    EMBED_STAGE,
    SIMILAR_STAGE,
)
ALL_STAGES = (*MAIN_STAGES, *OPTIONAL_STAGES)
# The stages that each command makes fresh, after those that they depend on.
COMMAND_STAGES: dict[str, tuple[Stage[Any], ...]] = {
    **{stage.name: (stage,) for stage in MAIN_STAGES},
    "topics": (LABELS_STAGE,),
    "index": MAIN_STAGES,
    "run": MAIN_STAGES,
}
# Histories and auxiliary tables, which no stage recomputes, and which are never stale.
_UNTRACKED_TABLES = (
    ingest_tables.REMOVED_DOCUMENTS,
    ingest_tables.MERGED_DOCUMENTS,
    ingest_tables.SOURCES,
    dtm_tables.PRUNING_TERMS,
    TERM_WEIGHTS,
    index_tables.INDEX_VINTAGES,
    index_tables.INDEX_REVISIONS,
    classify_tables.CLASSIFIER_SCORES,
    classify_tables.CLASSIFIER_CONFUSION,
    RUNS,
)
TABLES = {t.name: t for t in (*(t for s in ALL_STAGES for t in s.tables), *_UNTRACKED_TABLES)}


def get_table(name: str) -> Table:
    if name not in TABLES:
        raise UserError(f"There is no table '{name}'. {suggest_name(name, TABLES)}")
    return TABLES[name]
