"""The training snapshot: the rows on which every cell of a grid is fitted and scored."""

from dataclasses import replace

from cbtext_spark.dtm.matrix import measure_scopes
from cbtext_spark.dtm.stage import DTM_STAGE, read_scope_terms, scan_scoped_tokens
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.runner.context import RunContext
from cbtext_spark.text.membership import mark_members
from cbtext_spark.topics.cells import MatrixSize, ScopeMatrix
from cbtext_spark.topics.house_style import MAX_RATE_RATIO, TermWeights
from cbtext_spark.topics.keywords import Keywords, load_keyword_lists, match_keywords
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
        self._batch = context.create_batch(corpus[mark_members(corpus["doc_id"], training_ids)])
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
        settings = context.settings.topics
        self._banks = corpus.set_index("doc_id")["bank"]
        self._training_banks = self._banks[mark_members(self._banks.index, training_ids)]
        is_pooled = not settings.per_bank and self._training_banks.nunique() > 1
        self._removes_house_style = is_pooled and not settings.keep_house_style
        self._keyword_lists = load_keyword_lists(context.settings)
        if self._removes_house_style:
            self.id = compute_digest(self.id, MAX_RATE_RATIO, self._training_banks.tolist())
        if self._keyword_lists:
            self.id = compute_digest(self.id, list(self._keyword_lists.items()))

    @property
    def weights(self) -> TermWeights | None:
        """The weights that remove house style, for every current document, if they apply."""
        if not self._removes_house_style:
            return None
        key = f"weights of {self.id}"
        if key not in self._context.cache:
            term_count = self.sizes[POOLED].terms
            self._context.cache[key] = TermWeights.fit(
                self._batch, self._training_banks, term_count
            )
        weights: TermWeights = replace(self._context.cache[key], banks=self._banks)
        return weights

    def find_keywords(self, scope: str) -> tuple[Keywords, list[str]]:
        """Return the keyword topics of `scope`, and the keywords that its vocabulary lacks."""
        if not self._keyword_lists:
            return {}, []
        terms = read_scope_terms(self._context)[scope]
        return match_keywords(self._keyword_lists, terms, self._context.settings.tokens.form)

    def validate_keywords(self, scope: str, smallest_k: int) -> None:
        """Raise `UserError` if the keyword topics cannot be fitted, and name unused keywords."""
        keywords, unmatched = self.find_keywords(scope)
        missing = [name for name in self._keyword_lists if name not in keywords]
        if missing and scope == POOLED:
            raise UserError(
                f"No keyword of the topic '{missing[0]}' is in the vocabulary. Add commoner ones, "
                "or raise dtm.max_terms. See: cbtext show vocabulary"
            )
        if smallest_k <= len(keywords):
            raise UserError(
                f"topics.keywords_file names {len(keywords)} topics, and K = {smallest_k} leaves "
                "no free one. Raise topics.k."
            )
        if unmatched:
            self._context.progress.print_message(
                f"Keywords that are not in the vocabulary of {scope}: {', '.join(unmatched)}"
            )

    def get_matrix(self, scope: str) -> ScopeMatrix:
        keywords = list(self.find_keywords(scope)[0].values())
        return ScopeMatrix(self._batch, scope, self.weights, keywords)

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
