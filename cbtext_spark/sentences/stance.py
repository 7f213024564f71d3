"""Hawkish and dovish stance of sentences, by rule."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.sentences.rules import ListMatches, WordLists
from cbtext_spark.text.chunks import to_bool_array
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.text.words import Indices, Matches, WordSequence

_SUBJECT_SIGNS = {"subjects": 2, "activity": 1, "hawkish": 3, "reversed_subjects": -2, "dovish": -3}
_SUBJECT_SIGNS |= {"too_high": 3, "too_low": -3}
_ACTION_SIGNS = {"increases": 1, "decreases": -1, "holds": 0}
# Distances in words.
_MAX_DIRECTION_DISTANCE = 14
_MAX_MODIFIER_DISTANCE = 3
_MAX_NEGATOR_DISTANCE = 4
_MAX_REJECTION_DISTANCE = 10
_MAX_OBJECT_DISTANCE = 10
_MAX_ANNOUNCEMENT_DISTANCE = 40
_NO_MATCH = 10**9


class Evidence(NamedTuple):
    """Reasons for a stance, in text order."""

    sentence: Indices
    sign: Indices
    words: pa.StringArray


def find_signals(words: WordSequence, lists: WordLists) -> Evidence:
    """Pair each subject with the nearest direction in its clause, and return the signed pairs."""
    matches = lists.find_longest(words)
    subjects = matches.select_lists(*_SUBJECT_SIGNS, "other_subjects")
    directions = matches.select_lists("up", "down")
    nearest, distance = _find_nearest(words, matches, subjects, directions)
    is_level = matches.map_values(subjects, {"too_high": 1, "too_low": 1}) > 0
    is_standalone = is_level | (matches.map_values(subjects, {"hawkish": 1, "dovish": 1}) > 0)
    limit = np.where(is_standalone, _MAX_MODIFIER_DISTANCE, _MAX_DIRECTION_DISTANCE)
    distance[is_level] = _NO_MATCH
    # A direction belongs to the nearest of the subjects that take it.
    order = np.lexsort((distance, nearest))
    is_paired = np.zeros(len(nearest), bool)
    is_paired[order[np.diff(nearest[order], prepend=-1) > 0]] = True
    is_paired &= distance <= limit

    signs = matches.map_values(subjects, _SUBJECT_SIGNS)
    is_counted = (is_paired | is_standalone) & (signs != 0)
    general_sentences = words.sentence[matches.select_lists("generalities").position]
    is_counted &= ~np.isin(words.sentence[subjects.position], general_sentences)
    subjects = subjects.take(is_counted)
    signs = signs[is_counted]
    is_paired = is_paired[is_counted]
    paired = directions.take(nearest[is_counted][is_paired])
    signs[is_paired] *= matches.map_values(paired, {"up": 1, "down": -1})
    anchors = subjects.position.copy()
    lengths = np.zeros_like(subjects.length)
    anchors[is_paired] = paired.position
    lengths[is_paired] = paired.length
    negator_distance = _measure_from_previous(words, matches.select_lists("negators"), anchors)
    rejections = matches.select_lists("rejections")
    is_rejected = _measure_from_previous(words, rejections, anchors) <= _MAX_REJECTION_DISTANCE
    is_negated = (negator_distance <= _MAX_NEGATOR_DISTANCE) | is_rejected
    signs[is_negated] *= -1
    description = pc.binary_join_element_wise(
        words.decode_phrases(subjects.position, subjects.length),
        pc.if_else(is_paired, ": ", ""),
        words.decode_phrases(anchors, lengths),
        pc.if_else(is_negated, ", negated", ""),
        "",
    )
    return Evidence(words.sentence[subjects.position], signs, description)


def find_decisions(words: WordSequence, lists: WordLists) -> Evidence:
    """Return, for each sentence that announces a decision, the action on its first policy rate."""
    matches = lists.find_longest(words)
    actions = matches.select_lists(*_ACTION_SIGNS)
    instruments = matches.select_lists("instruments")

    def measure_from(name: str, positions: Indices) -> Indices:
        return _measure_from_previous(words, matches.select_lists(name), positions)

    # The verb comes shortly before the rate, as its object; or after it, as in "will be raised".
    following = np.searchsorted(actions.position, instruments.position)
    is_object = _measure_from_previous(words, actions, instruments.position) <= _MAX_OBJECT_DISTANCE
    indices = following - is_object
    instruments = instruments.take(indices < len(actions.position))
    is_object = is_object[indices < len(actions.position)]
    actions = actions.take(indices[indices < len(actions.position)])
    is_passive = measure_from("auxiliaries", actions.position) <= _MAX_MODIFIER_DISTANCE
    actions = actions.take(
        (words.sentence[actions.position] == words.sentence[instruments.position])
        & (is_object | is_passive)
        & (measure_from("announcements", actions.position) <= _MAX_ANNOUNCEMENT_DISTANCE)
        & (measure_from("hedges", actions.position) == _NO_MATCH)
    )
    sentences, first = np.unique(words.sentence[actions.position], return_index=True)
    actions = actions.take(first)
    verbs = words.decode_phrases(actions.position, actions.length)
    description = pc.binary_join_element_wise("decision: ", verbs, "")
    return Evidence(sentences, matches.map_values(actions, _ACTION_SIGNS), description)


def combine_evidence(
    signals: Evidence, decisions: Evidence, sentence_count: int
) -> tuple[NDArray[np.int32], pa.StringArray]:
    """Return each sentence's stance and its reasons. A decision overrides the other signals."""
    is_kept = ~np.isin(signals.sentence, decisions.sentence)
    sentences = np.r_[signals.sentence[is_kept], decisions.sentence]
    signs = np.r_[signals.sign[is_kept], decisions.sign]
    reasons = pc.binary_join_element_wise(
        pa.concat_arrays([signals.words.filter(is_kept), decisions.words]),
        pa.array([" (-)", "", " (+)"]).take(np.sign(signs) + 1),
        "",
    )
    rows = Ragged.from_pairs(sentences, np.arange(len(signs)), sentence_count)
    lists = pa.ListArray.from_arrays(
        rows.offsets, reasons.take(rows.values), mask=pa.array(rows.lengths == 0)
    )
    stance = np.sign(np.bincount(sentences, signs, sentence_count)).astype(np.int32)
    return stance, pc.binary_join(lists, "; ")


def _find_nearest(
    words: WordSequence, matches: ListMatches, subjects: Matches, directions: Matches
) -> tuple[Indices, Indices]:
    """Return the index of each subject's nearest direction in its clause, and their distance."""
    if not len(directions.position):
        return np.zeros_like(subjects.position), np.full_like(subjects.position, _NO_MATCH)

    ends_clause = to_bool_array(pc.match_substring_regex(words.chunks.distinct, "[;:]$"))
    is_start = words.is_sentence_start | np.roll(ends_clause[words.chunks.rows.values], 1)
    is_start[words.chunk[matches.select_lists("clause_starts").position]] = True
    clause_starts = np.flatnonzero(is_start)
    clause, direction_clause = (
        np.searchsorted(clause_starts, words.chunk[located.position], "right")
        for located in (subjects, directions)
    )
    following = np.searchsorted(directions.position, subjects.position)
    candidates = np.clip([following, following - 1], 0, len(directions.position) - 1)
    after = directions.position[candidates] - (subjects.position + subjects.length)
    before = subjects.position - (directions.position + directions.length)[candidates]
    distances = np.maximum(after, before) + 1
    distances[direction_clause[candidates] != clause] = _NO_MATCH
    best = distances.argmin(axis=0)
    columns = np.arange(len(clause))
    return candidates[best, columns], distances[best, columns]


def _measure_from_previous(words: WordSequence, matches: Matches, positions: Indices) -> Indices:
    """Return the distance to each of `positions` from the last of `matches` in its sentence."""
    if not len(matches.position):
        return np.full_like(positions, _NO_MATCH)
    previous = matches.take(np.maximum(np.searchsorted(matches.position, positions) - 1, 0))
    is_valid = (previous.position < positions) & (
        words.sentence[previous.position] == words.sentence[positions]
    )
    return np.where(is_valid, positions - (previous.position + previous.length - 1), _NO_MATCH)
