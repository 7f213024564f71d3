"""Extraction of entity mentions, their counts, and speakers' roles."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.entities.mentions import PERSON, Mention, find_quantities, resolve_names
from cbtext_spark.measures.entities.tables import DOCUMENT_SPEAKERS, ENTITIES
from cbtext_spark.measures.entities.tagging import ENTITY_TYPES, find_named_mentions
from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import Batches, to_batches, to_frame
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.turns import TEXT_COLUMNS, select_sections
from cbtext_spark.warehouse.schema import Table

_MIN_FULL_NAME_SHARE = 0.8
_TAGGED = pa.schema({"doc_id": pa.string(), "start": pa.int32(), "named": pa.string()})


def extract_entities(
    documents: DocumentBatch, load_model: Callable[[], Any], banks: BankRegistry
) -> RDD[Columns]:
    def tag_sentences(sentences: pa.StringArray) -> Columns:
        mentions = find_named_mentions(load_model(), sentences.to_pylist())
        return {"named": list(map(json.dumps, mentions))}

    def list_rows(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
        text = document["clean_text"]
        mentions = list(find_quantities(text))
        for sentence in document["sentences"] or []:
            for start, end, kind in json.loads(sentence["named"]):
                mentions.append(Mention(sentence["start"] + start, sentence["start"] + end, kind))
        for mention, name in zip(mentions, resolve_names(text, mentions, banks), strict=True):
            values = {"doc_id": document["doc_id"], "text": text[mention.start : mention.end]}
            yield values | mention._asdict() | {"name": name}

    tagged = map_sentences(documents.scan_table(DOCUMENTS, "doc_id", *TEXT_COLUMNS), tag_sentences)
    sentences = to_frame(documents.warehouse.spark, tagged, _TAGGED).where(F.col("named") != "[]")
    lists = F.collect_list(F.struct("start", "named")).alias("sentences")
    texts = documents.read_frame(DOCUMENTS).select("doc_id", *TEXT_COLUMNS)
    batches = to_batches(texts.join(sentences.groupBy("doc_id").agg(lists), "doc_id", "left"))
    own_words = batches.map(
        lambda rows: rows.drop_columns("clean_text").append_column(
            "clean_text", select_sections(rows)
        )
    )
    return _map_documents(own_words, list_rows, ENTITIES)


def extract_speakers(documents: DocumentBatch, banks: BankRegistry) -> RDD[Columns]:
    from cbtext_spark.text.headings import extract_role, extract_speaker, parse_heading

    def list_rows(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
        heading = [*filter(None, [document["title"]]), *parse_heading(document["text"]).lines]
        role, affiliation = extract_role([*filter(None, [document["speaker"]]), *heading], banks)
        speaker = document["speaker"] or extract_speaker(heading)
        yield document | {"speaker": speaker, "role": role, "affiliation": affiliation}

    batches = documents.scan_table(DOCUMENTS, "doc_id", "speaker", "title", "text")
    return _map_documents(batches, list_rows, DOCUMENT_SPEAKERS)


def _map_documents(
    batches: Batches, list_rows: Callable[[Any], Iterator[dict[str, Any]]], table: Table
) -> RDD[Columns]:
    def map_batch(batch: pa.RecordBatch) -> Columns:
        rows = [row for document in batch.to_pylist() for row in list_rows(document)]
        return pa.Table.from_pylist(rows, table.arrow_schema)

    return batches.map(map_batch)


def count_entities(mentions: DataFrame, documents: DataFrame) -> DataFrame:
    """Count mentions by bank and year; a bare surname maps to its dominant full name."""
    named = mentions.where(F.col("type").isin(*ENTITY_TYPES.values()))
    surname = Window.partitionBy("name")
    people = (
        named.where((F.col("type") == PERSON) & F.col("name").contains(" "))
        .groupBy("type", F.col("name").alias("full_name"))
        .count()
        .withColumn("name", F.substring_index("full_name", " ", -1))
        .withColumn("share", F.col("count") / F.sum("count").over(surname))
        .where(F.col("share") >= _MIN_FULL_NAME_SHARE)
    )
    return (
        named.join(people, ["type", "name"], "left")
        .join(documents.select("doc_id", "bank", F.year("date").alias("year")), "doc_id", "inner")
        .groupBy("bank", "year", "type", F.coalesce("full_name", "name").alias("name"))
        .agg(F.count("*").alias("mentions"), F.count_distinct("doc_id").alias("documents"))
    )
