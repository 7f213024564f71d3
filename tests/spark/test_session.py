import os
from contextlib import suppress

import numba
import pytest

from cbtext_spark.jit import compile_cached
from cbtext_spark.spark import session
from cbtext_spark.warehouse.opening import open_warehouse


@pytest.mark.parametrize(("limit", "expected"), [("150000 100000", 2), ("max 100000", 64)])
def test_a_containers_cpu_quota_limits_the_cores(monkeypatch, tmp_path, limit, expected):
    (tmp_path / "cpu.max").write_text(limit)
    monkeypatch.setattr(session, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.delenv("CBTEXT_CORES", raising=False)
    assert session.count_local_cores() == expected


@pytest.mark.parametrize(("uri", "is_s3"), [("s3_dump", False), ("s3://a/b", True)])
def test_only_an_s3_uri_loads_the_aws_jars(monkeypatch, tmp_path, uri, is_s3):
    requested = []

    def record_jars(coordinates):
        requested.extend(coordinates)
        raise InterruptedError

    monkeypatch.setattr(session, "get_session", record_jars)
    with suppress(InterruptedError), open_warehouse(tmp_path, [], other_uris=[uri]) as warehouse:
        assert warehouse.spark
    assert requested
    assert any("hadoop-aws" in jar for jar in requested) == is_s3


def test_a_kernel_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(lambda value: value)
    assert compile_cached(lambda value: value + 1)(1) == 2
