"""Random sequences of commands and crashes, against a model of the documents that must exist."""

import itertools
from statistics import mean

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cbtext_spark import UserError
from tests.crashes import inject_crash
from tests.runner.documents import Document
from tests.runner.memory_warehouse import MemoryBackend
from tests.runner.spark_warehouse import SparkBackend

MIN_DOCUMENTS = 6
# The write at which the command crashes, as a share of its writes, and whether it is then retried.
CRASHES = st.none() | st.tuples(st.integers(0, 99), st.booleans())


class WarehouseMachine(RuleBasedStateMachine):
    def __init__(self, backend, max_events):
        super().__init__()
        self.backend = backend
        self.max_events = max_events
        self.documents = set(map(Document, range(MIN_DOCUMENTS + 2)))
        self.next_number = len(self.documents)
        self.removed = set()
        self.uncommitted = set()  # of interrupted updates, which any command may resume
        backend.run(sorted(self.documents), replace=False)

    def create_documents(self, count):
        self.next_number += count
        return set(map(Document, range(self.next_number - count, self.next_number)))

    def execute(self, command, expected, crash, is_update=False):
        """Run `command`, and return whether the corpus is `expected` afterwards."""
        if crash:
            percent, is_retried = crash
            transaction_id = self.backend.read_manifest().transaction_id
            crash_index = percent * self.max_events // 100
            with inject_crash(
                lambda index, *_: index == crash_index, self.backend.writes
            ) as crashes:
                command()
            assert self.documents & expected <= set(self.backend.read_documents())
            if crashes:
                self.check_fresh_tables()
                self.fail_on_bad_input()  # also publishes a committed transaction
                if is_retried:
                    command()
                elif self.backend.read_manifest().transaction_id == transaction_id:
                    self.uncommitted |= expected - self.documents if is_update else set()
                    return False
        else:
            command()
        actual = set(self.backend.read_documents())
        assert actual - self.uncommitted == expected - self.uncommitted
        assert expected <= actual
        self.documents = set(map(Document._make, actual))
        return True

    @rule(count=st.integers(0, 3), drop=st.integers(0, 2), crash=CRASHES)
    def run(self, count, drop, crash):
        kept = sorted(self.documents)[min(drop, len(self.documents) - MIN_DOCUMENTS) :]
        expected = {*kept, *self.create_documents(count)}
        inputs = sorted(expected | self.removed)
        if len(kept) < len(self.documents):
            with pytest.raises(UserError, match="--replace"):
                self.backend.run(inputs, replace=False)
        replace = len(kept) < len(self.documents) or bool(self.uncommitted)
        if self.execute(lambda: self.backend.run(inputs, replace), expected, crash):
            assert self.documents == expected

    @rule(count=st.integers(1, 4), repeat_stored=st.booleans(), crash=CRASHES)
    def update(self, count, repeat_stored, crash):
        new = self.create_documents(count)
        inputs = sorted(new | self.removed | (self.documents if repeat_stored else set()))
        model = self.backend.read_model()
        self.execute(
            lambda: self.backend.update(inputs), self.documents | new, crash, is_update=True
        )
        assert self.backend.read_model() == model

    @rule(index=st.integers(0, 20), crash=CRASHES)
    def remove(self, index, crash):
        document = sorted(self.documents)[index % len(self.documents)]
        if len(self.documents) > MIN_DOCUMENTS:
            expected = self.documents - {document}
            if self.execute(lambda: self.backend.remove(document), expected, crash):
                assert document not in self.documents
                self.removed.add(document)

    @rule(index=st.integers(0, 20), crash=CRASHES)
    def supersede(self, index, crash):
        old = sorted(self.documents)[index % len(self.documents)]
        new = old._replace(version=old.version + 1)
        expected = self.documents - {old} | {new}
        if self.execute(lambda: self.backend.update([new], supersede=True), expected, crash):
            assert old not in self.documents

    @rule(words=st.sampled_from([[], ["weather"]]), include_index=st.booleans(), crash=CRASHES)
    def change_setting(self, words, include_index, crash):
        overrides = {"sentiment.extra_negative": words}
        self.execute(
            lambda: self.backend.change_setting(overrides, include_index), self.documents, crash
        )

    @rule(name=st.sampled_from(["Green", "Prices"]), crash=CRASHES)
    def label(self, name, crash):
        if self.execute(lambda: self.backend.label(name), self.documents, crash):
            assert name in [entry.label for entry in self.backend.read_manifest().user_labels]

    @rule(crash=CRASHES)
    def refit(self, crash):
        if self.execute(self.backend.refit, self.documents, crash):
            assert self.backend.read_fresh_index() is not None

    @rule()
    def refit_another_stage(self):
        model = self.backend.read_model()
        self.execute(lambda: self.backend.refit(include_index=False), self.documents, None)
        assert self.backend.read_model() == model

    @rule(min_df=st.integers(1, 2))
    def update_after_a_model_setting(self, min_df):
        if self.backend.read_manifest().settings["dtm"]["min_df"] == min_df:
            return
        overrides = {"dtm.min_df": min_df}
        self.execute(lambda: self.backend.change_setting(overrides, False), self.documents, None)
        with pytest.raises(UserError, match="never fits"):
            self.backend.update(sorted(self.create_documents(1)))
        self.execute(lambda: self.backend.change_setting({}, True), self.documents, None)

    @rule(index=st.integers(0, 20), publication=st.integers(0, 5))
    def delete_externally_after_a_crash(self, index, publication):
        document = sorted(self.documents)[index % len(self.documents)]
        new = self.create_documents(1)
        events = itertools.count()

        def is_publication_event(_, name, arguments):
            return name == "publish_write" and next(events) == publication

        with inject_crash(is_publication_event, self.backend.writes) as crashes:
            self.backend.update(sorted(new))
        assert crashes
        self.backend.delete_externally(document)
        expected = self.documents - {document} | new
        self.uncommitted.discard(document)
        self.execute(lambda: self.backend.change_setting({}, True), expected, None)
        assert self.backend.read_fresh_index() is not None

    @rule()
    def fail_on_bad_input(self):
        with pytest.raises(UserError, match="no files"):
            self.backend.update_with_bad_input()

    @rule()
    def fail_after_the_corpus_was_replaced(self):
        manifest = self.backend.read_manifest()
        with pytest.raises(UserError, match="no vocabulary"):
            self.backend.run(sorted(self.create_documents(4)), True, {"dtm.min_df": 999})
        assert self.backend.read_manifest() == manifest

    @invariant()
    def check_stored_documents(self):
        assert self.backend.read_documents() == sorted(self.documents)

    @invariant()
    def check_fresh_tables(self):
        tables = self.backend.read_fresh_tables()  # also during a commit, which a crash stopped
        assert tables["documents"] in (sorted(self.documents), self.backend.read_documents())
        for name, documents in tables.items():
            assert documents == tables["documents"], name

    @invariant()
    def check_index_against_monthly_means(self):
        if (index := self.backend.read_fresh_index()) is None:
            return
        extra = "weather" in self.backend.read_manifest().settings["sentiment"]["extra_negative"]
        scores = {}
        for row in (Document(*document).to_row() for document in self.documents):
            positive = row["positive"]
            negative = row["negative"] + extra
            scores.setdefault(row["month"], []).append(
                (positive - negative) / (positive + negative)
            )
        assert index == pytest.approx({month: mean(values) for month, values in scores.items()})


def run_machine(create_backend, max_events, sequence_count, step_count):
    options = settings(
        max_examples=sequence_count,
        stateful_step_count=step_count,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(
        lambda: WarehouseMachine(create_backend(), max_events), settings=options
    )


@pytest.mark.parametrize("sequence_count", [20, pytest.param(200, marks=pytest.mark.integration)])
def test_random_sequences_in_memory(sequence_count):
    run_machine(MemoryBackend, 60, sequence_count, step_count=10)


@pytest.mark.slow
def test_random_sequences_on_spark(spark, tmp_path_factory):
    run_machine(lambda: SparkBackend(tmp_path_factory.mktemp("machine")), 170, 3, step_count=5)
