"""The methods of the optional measures."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from cbtext_spark.api.base import Count, Filters, ProjectBase, Result, build_query, expand_selection
from cbtext_spark.errors import UserError

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame


class MeasureMethods(ProjectBase):
    @expand_selection
    def measure(self, **filters: Unpack[Filters]) -> DataFrame:
        """Measure readability and polarity, count terms, and return `document_measures`."""
        from cbtext_spark.measures.lexical.stage import run_measures

        with self._request.open_writer("measure") as context:
            summary = run_measures(context, build_query(filters).resolve_filter(context))
        return self._present_table(summary | {"run_id": context.run_id}, "document_measures")

    @expand_selection
    def classify(
        self,
        *,
        train: str | Path | None = None,
        model: str | Path | None = None,
        name: str | None = None,
        algorithm: str = "logistic",
        base_model: str | Path | None = None,
        out: str | Path | None = None,
        label_column: str | None = None,
        split_column: str | None = None,
        positive: str | None = None,
        negative: str | None = None,
        **filters: Unpack[Filters],
    ) -> DataFrame:
        """Classify every sentence, and return the model's rows of `document_classes`.

        Args:
            train: A table of labelled sentences to train on.
            model: A saved or exported classifier, or a Hugging Face model's name or directory.
            name: The name to save the classifier under.
            algorithm: `logistic`, `forest`, or `compact` to tune the built-in stance model.
            base_model: A Hugging Face encoder to fine-tune, in place of `algorithm`.
            out: Also export the trained classifier to this .zip file.
            label_column: The column of labels in `train`.
            split_column: A column of `train` that says train or test.
            positive: The class that raises a document's score.
            negative: The class that lowers it.
        """
        from cbtext_spark.measures.classify import command, labelled_sentences, training

        with self._request.open_writer("classify", is_additive=True) as context:
            selection = build_query(filters).resolve_filter(context)
            command.validate_options(train, model, algorithm, base_model, out)
            name = command.choose_name(context, name, train or str(model))
            metrics: Result = {}
            if train:
                rows = labelled_sentences.read_sentences(Path(train), label_column, split_column)
                classifier, metrics = training.train_and_save_classifier(
                    context, name, rows, algorithm, base_model, (positive, negative)
                )
            else:
                classifier = command.adopt_classifier(
                    context, name, str(model), (positive, negative)
                )
            summary = command.apply_classifier(context, name, classifier, selection, out)
        summary = {"model": name} | metrics | summary | {"run_id": context.run_id}
        return self._present_table(summary, "document_classes", name)

    @expand_selection
    def entities(self, *, model: str | Path | None = None, **filters: Unpack[Filters]) -> DataFrame:
        """Find named entities and speakers' roles, and return `entities`.

        Args:
            model: A Hugging Face tagger or a spaCy pipeline, by name or directory; by default the last one used.
        """
        from cbtext_spark.measures.entities.stage import run_tagger

        with self._request.open_writer("entities", is_additive=True) as context:
            summary = run_tagger(context, build_query(filters).resolve_filter(context), model)
        return self._present_table(summary | {"run_id": context.run_id}, "entities")

    @expand_selection
    def embed(
        self,
        method: str | None = None,
        *,
        model: str | Path | None = None,
        name: str | None = None,
        dimensions: int = 100,
        min_count: int = 5,
        threads: int = 1,
        **filters: Unpack[Filters],
    ) -> DataFrame:
        """Compute document and word vectors, and return the model's rows of `document_vectors`.

        Args:
            method: `word2vec` (the default; without gensim, `lsa`), `doc2vec`, `lsa`, `words` or `sentence`.
            model: For `sentence`, a Hugging Face model; for `words`, a GloVe or word2vec file.
            name: The name to save the embedding under.
            dimensions: The length of a trained model's vectors.
            min_count: The fewest occurrences of a term to train on.
            threads: More than one trains faster, and varies between runs.
        """
        from cbtext_spark.measures.embed.stage import apply_embedding, save_embedding

        with self._request.open_writer("embed", is_additive=True) as context:
            selection = build_query(filters).resolve_filter(context)
            name = save_embedding(context, method, model, name, dimensions, min_count)
            summary = apply_embedding(context, name, selection, threads)
        return self._present_table(summary | {"run_id": context.run_id}, "document_vectors", name)

    @expand_selection
    def similar(
        self,
        previous: bool = False,
        *,
        word: str | None = None,
        doc: str | None = None,
        text: str | None = None,
        by: str | None = None,
        limit: Count = 10,
        **filters: Unpack[Filters],
    ) -> DataFrame:
        """Return the nearest words or documents, or with `previous`, `document_similarity`.

        Args:
            previous: Compare each document with its bank's previous one of the same kind.
            word: Find the words nearest to this one.
            doc: Find the documents nearest to this `doc_id`.
            text: Find the documents nearest to this text.
            by: An embedding's name; by default `tfidf`, or for words a saved one.
        """
        from cbtext_spark.measures.similar.nearest import find_nearest
        from cbtext_spark.measures.similar.stage import compare_predecessors

        if not previous:
            with self._request.open_reader() as context:
                selection = build_query(filters).resolve_filter(context)
                rows = find_nearest(context, selection, word, doc, text, by)
                return self._present_rows(context, rows.head(limit))
        if word or doc or text or by:
            raise UserError("--previous takes none of --word, --doc, --text and --by.")
        with self._request.open_writer("similar") as context:
            summary = compare_predecessors(context, build_query(filters).resolve_filter(context))
        return self._present_table(summary | {"run_id": context.run_id}, "document_similarity")

    @staticmethod
    def fill_mask(
        sentence: str, *, model: str | Path | None = None, limit: Count = 10
    ) -> pd.DataFrame:
        """Return the likeliest words for a gap in a sentence, with their probabilities.

        Args:
            sentence: A sentence with one `[MASK]`.
            model: A Hugging Face masked language model; by default roberta-base.
        """
        from cbtext_spark.measures.pretrained.masked_words import predict_masked_word

        return predict_masked_word(sentence, model, limit)
