"""The `similar` stage: tokens -> document_similarity."""

from typing import Any

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.similar.predecessors import add_previous_doc_id, compare_with_previous
from cbtext_spark.measures.similar.tables import DOCUMENT_SIMILARITY
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.stage import EmptySummary, Stage
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.tokens.tables import TOKENS


class SimilarStage(Stage[EmptySummary]):
    """Compares each selected document with its predecessor, which need not be selected."""

    name = "similar"
    command = "similar --previous"
    dependencies = (TOKENIZE_STAGE,)
    aggregate_tables = (DOCUMENT_SIMILARITY,)

    def aggregate(self, context: RunContext) -> None:
        context.progress.start_step("comparing", 1)
        read_frame = context.warehouse.read_frame
        selected = context.select_documents().read_frame(DOCUMENTS)
        pairs = add_previous_doc_id(read_frame(DOCUMENTS)).join(
            selected.select("doc_id"), "doc_id", "left_semi"
        )
        context.overwrite_table(
            DOCUMENT_SIMILARITY, compare_with_previous(pairs, read_frame(TOKENS))
        )
        context.execution.rows_in = context.execution.rows_written[DOCUMENT_SIMILARITY.name]


SIMILAR_STAGE = SimilarStage()


def compare_predecessors(context: RunContext, selection: DocumentFilter) -> dict[str, Any]:
    refresh_stage(context, SIMILAR_STAGE, selection)
    return {"documents": context.count_processed_documents(SIMILAR_STAGE)}
