"""The training snapshot: the rows on which every cell of a grid is fitted and scored."""

from cbtext_spark.dtm.matrix import measure_scopes
from cbtext_spark.dtm.stage import DTM_STAGE, read_scope_terms, scan_scoped_tokens
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.runner.context import RunContext
from cbtext_spark.topics.cells import MatrixSize, ScopeMatrix
from cbtext_spark.topics.search import GridSearch


class TrainingData:
    """The documents that the vocabulary was fitted on, less those removed since.

    Documents added by `update` are excluded, so earlier and later cells stay comparable. A removal
    changes `id`, and with it every model id, so no cell from before it is reused.
    """

    def __init__(self, context: RunContext) -> None:
        self._context = context
        corpus = context.read_corpus()
        training_ids = context.read_training_ids(DTM_STAGE)
        self._batch = context.create_batch(corpus[corpus["doc_id"].isin(training_ids)])
        self.id = context.get_record(DTM_STAGE).state_id
        scopes = context.get_summary(DTM_STAGE).scopes
        self.sizes = {s: MatrixSize(c.terms, c.training, c.entries) for s, c in scopes.items()}
        if removed_ids := sorted(training_ids - set(corpus["doc_id"])):
            self.id = compute_digest(self.id, removed_ids)
            remaining = measure_scopes(self._batch)
            for scope, size in self.sizes.items():
                if scope not in remaining or not remaining[scope].training:
                    raise UserError(
                        f"All training documents of '{scope}' were removed. Add --refit."
                    )
                self.sizes[scope] = size._replace(
                    training=remaining[scope].training, entries=remaining[scope].entries
                )

    def get_matrix(self, scope: str) -> ScopeMatrix:
        return ScopeMatrix(self._batch, scope)

    def open_search(self, scope: str) -> GridSearch:
        """Return the search on `scope`. The last one stays open, so `topics` reuses its caches."""
        context = self._context
        cached_key, search = context.cache.get("search", (None, None))
        if cached_key != (key := (self.id, scope, context.settings.topics.engine)):
            if search:
                search.close()
            search = GridSearch(
                context.settings.topics.engine,
                self.get_matrix(scope),
                scan_scoped_tokens(context, self._batch, [scope]),
                read_scope_terms(context)[scope],
                self.sizes[scope],
            )
            context.resources.callback(search.close)
            context.cache["search"] = key, search
        return search
