import pytest

from cbtext_spark.runner.freshness import get_state, get_statuses
from tests.crashes import inject_crash
from tests.runner import memory_warehouse as toy
from tests.runner.documents import Document


@pytest.fixture
def backend():
    backend = toy.MemoryBackend()
    backend.run(list(map(Document, range(8))), replace=False)
    return backend


@pytest.fixture
def transformed(monkeypatch):
    """The numbers of the documents that the scores stage transforms."""
    numbers = []
    transform = toy.ScoresStage.transform

    def record_documents(stage, context, batch):
        numbers.extend(row["number"] for row in batch.read_frame(toy.DOCUMENTS))
        return transform(stage, context, batch)

    monkeypatch.setattr(toy.ScoresStage, "transform", record_documents)
    return numbers


def test_only_new_and_changed_documents_are_transformed(backend, transformed):
    backend.update([Document(3), Document(9)])
    backend.update([Document(2, version=1)], supersede=True)
    backend.remove(Document(5))
    assert transformed == [9, 2]
    assert backend.store.rows["model"] == [{"size": 8}]


def test_a_crash_at_every_write_is_recoverable_and_repeats_at_most_one_batch(transformed):
    for crash_index in range(1000):
        backend = toy.MemoryBackend()
        documents = list(map(Document, range(7)))
        backend.run(documents[:1], replace=False)
        transformed.clear()
        with inject_crash(lambda index, *_, n=crash_index: index == n, backend.writes) as crashes:
            backend.update(documents)
        backend.update(documents)
        assert backend.read_fresh_tables() == dict.fromkeys(
            ["documents", "scores", "shares"], documents
        )
        assert len(transformed) <= 6 + 3
        assert not backend.store.filesystem.list_directory("memory/_pending")
        if not crashes:
            break
    assert crash_index > 30


def test_a_new_version_transforms_again_under_the_fitted_state(backend, transformed, monkeypatch):
    backend.update([Document(8)])
    for stage_type in (toy.ScoresStage, toy.SharesStage):
        monkeypatch.setattr(stage_type, "version", 2)
    assert get_state(backend.open_reader(), toy.INDEX_STAGE) == "fresh"
    transformed.clear()
    backend.update([Document(9)])
    assert sorted(transformed) == list(range(10))
    assert backend.store.rows["model"] == [{"size": 8}]
    assert [row["reason"] for row in backend.store.rows["history"]].count("upgrade") == 1


def test_a_table_that_another_tool_changed_is_rebuilt(backend):
    backend.store.commit_rows(toy.SCORES, backend.store.rows["scores"][1:])
    assert list(backend.read_fresh_tables()) == ["documents", "shares"]
    assert backend.read_fresh_index() is None
    backend.refit()
    assert backend.read_fresh_tables()["scores"] == backend.read_documents()


def test_a_failure_is_reported_and_publishes_nothing(backend, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(toy.SharesStage, "transform", fail)
    with pytest.raises(OSError, match="disk full"):
        backend.update([Document(8)])
    statuses = get_statuses(backend.open_reader(), toy.STAGES)
    assert (statuses["scores"], statuses["shares"]) == ("unfinished", "failed")
    assert len(backend.read_documents()) == len(backend.read_fresh_tables()["scores"]) == 8
