"""Extraction of entity mentions, their counts, and speakers' roles."""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from cbtext_spark.measures.entities.mentions import (
    PERSON,
    Mention,
    find_quantities,
    resolve_names,
)
from cbtext_spark.measures.entities.tables import DOCUMENT_SPEAKERS, ENTITIES
from cbtext_spark.measures.entities.tagging import ENTITY_TYPES, find_named_mentions
from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.spark.arrow import Columns, map_batches
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.headings import (
    OPENING_CHARACTERS,
    extract_role,
    extract_speaker,
    parse_heading,
)

_MIN_FULL_NAME_SHARE = 0.8


def extract_entities(
    documents: DataFrame, load_model: Callable[[], Any], banks: BankRegistry
) -> DataFrame:
    def tag_sentences(sentences: pa.StringArray) -> Columns:
        return {
            "named": list(map(json.dumps, find_named_mentions(load_model(), sentences.to_pylist())))
        }

    def extract_batch(batch: pa.RecordBatch) -> Columns:
        texts = batch["clean_text"].to_pylist()
        mentions = [list(find_quantities(text)) for text in texts]
        for document_mentions, sentences in zip(
            mentions, batch["sentences"].to_pylist(), strict=True
        ):
            for offset, named in map(dict.values, sentences or []):
                document_mentions += [
                    Mention(offset + a, offset + b, kind) for a, b, kind in json.loads(named)
                ]
        rows = [
            (doc_id, int(start), int(end), entity_type, text[start:end], name)
            for doc_id, text, document_mentions in zip(
                batch["doc_id"].to_pylist(), texts, mentions, strict=True
            )
            for (start, end, entity_type), name in zip(
                document_mentions, resolve_names(text, document_mentions, banks), strict=True
            )
        ]
        return {column: [row[n] for row in rows] for n, column in enumerate(ENTITIES.names)}

    tagged = map_sentences(documents, tag_sentences, "named string").where(F.col("named") != "[]")
    by_document = tagged.groupBy("doc_id").agg(
        F.collect_list(F.struct("start", "named")).alias("sentences")
    )
    texts = documents.select("doc_id", "clean_text").join(by_document, "doc_id", "left")
    return map_batches(texts, extract_batch, ENTITIES.ddl)


def extract_speakers(documents: DataFrame, banks: BankRegistry) -> DataFrame:
    def extract_batch(batch: pa.RecordBatch) -> Columns:
        rows = []
        for row in batch.to_pylist():
            heading = [*filter(None, [row["title"]]), *parse_heading(row["opening"]).lines]
            role = extract_role([*filter(None, [row["speaker"]]), *heading], banks)
            rows.append((row["doc_id"], row["speaker"] or extract_speaker(heading), *role))
        return {
            column: [row[n] for row in rows] for n, column in enumerate(DOCUMENT_SPEAKERS.names)
        }

    opening = F.substring("text", 1, OPENING_CHARACTERS).alias("opening")
    return map_batches(
        documents.select("doc_id", "speaker", "title", opening),
        extract_batch,
        DOCUMENT_SPEAKERS.ddl,
    )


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
