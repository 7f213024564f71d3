"""The lease is tested on local files, with a clock and a process table that the test sets."""

import time

import pandas as pd
import pytest

from cbtext_spark.errors import UserError
from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.pipeline import TABLES
from cbtext_spark.warehouse import lock
from cbtext_spark.warehouse.opening import open_warehouse
from cbtext_spark.warehouse.transaction import begin_transaction
from tests.support import read_table


@pytest.fixture
def advance_in_another_container(monkeypatch):
    """A function that advances the clock and changes the process table, but not the hostname."""
    monkeypatch.setattr(lock, "is_remote", lambda _: True)
    monkeypatch.setattr(lock, "_CONTENTION_SECONDS", 0)

    def advance_clock(seconds):
        monkeypatch.setattr(time, "time", lambda previous=time.time: previous() + seconds)
        monkeypatch.setattr(lock, "identify_pid_namespace", lambda now=time.time(): str(now))  # noqa: B008

    return advance_clock


def open_local_warehouse(directory):
    with open_warehouse(directory, TABLES.values()) as warehouse:
        return warehouse


def write_name(warehouse, name):
    warehouse.overwrite_table(TABLES["names"], pd.DataFrame({"name": [name]}), name)


def test_a_local_warehouse_is_locked_through_a_regular_file(tmp_path):
    with lock.acquire_writer_lock(LocalFileSystem(), str(tmp_path)):
        assert (tmp_path / "_cbtext.lock").is_file()
        with (
            pytest.raises(UserError, match="Another cbtext"),
            lock.acquire_writer_lock(None, str(tmp_path)),
        ):
            pass
    assert not list(tmp_path.iterdir())


def test_a_holder_with_the_same_hostname_and_an_unknown_pid_keeps_its_lease(
    tmp_path, advance_in_another_container, monkeypatch
):
    def report_no_process(pid=None, process=lock.psutil.Process):
        if pid:
            raise lock.psutil.NoSuchProcess(pid)
        return process()

    monkeypatch.setattr(lock.psutil, "Process", report_no_process)
    with begin_transaction(first := open_local_warehouse(tmp_path), None):
        write_name(first, "first")
        advance_in_another_container(lock.LEASE_SECONDS - 10)
        with (
            pytest.raises(UserError, match="Another cbtext"),
            begin_transaction(open_local_warehouse(tmp_path), None),
        ):
            pass
        advance_in_another_container(lock.LEASE_SECONDS)  # expired, but no other writer came
    assert read_table(tmp_path, "names")["name"].tolist() == ["first"]
    assert not (tmp_path / "_cbtext.lease").exists()


def test_a_writer_that_loses_its_lease_during_a_write_does_not_commit(
    tmp_path, advance_in_another_container
):
    with (
        pytest.raises(lock.LostLockError),
        begin_transaction(first := open_local_warehouse(tmp_path), None),
    ):
        advance_in_another_container(lock.LEASE_SECONDS + 1)
        with begin_transaction(second := open_local_warehouse(tmp_path), None):
            write_name(second, "second")
        write_name(first, "first")
    assert read_table(tmp_path, "names")["name"].tolist() == ["second"]
    assert open_local_warehouse(tmp_path).manifest == second.manifest
