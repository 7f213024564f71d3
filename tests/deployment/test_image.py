"""The image, built from docker/Dockerfile and run with no network as a user that it does not know."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cbtext_spark import demo
from tests import support
from tests.deployment.engines import find_engine

USER = "4242:4242"


@pytest.fixture(scope="module")
def engine():
    engine = find_engine()
    engine.build_image()
    return engine


@pytest.fixture
def data():
    with TemporaryDirectory() as name:  # pytest's own directories are closed to other users
        Path(name).chmod(0o777)
        yield Path(name)


def run_for_result(engine, data, *arguments):
    process = engine.run_container(USER, data, *arguments, "--json")
    assert process.returncode == 0, process.stderr[-5000:]
    return json.loads(process.stdout)


def test_the_image_is_under_2_gb(engine):
    assert engine.measure_size() < 2e9


def test_the_class_archive_fits_the_image(engine, data):
    checks = {
        check["name"]: check["passed"] for check in run_for_result(engine, data, "doctor")["checks"]
    }
    assert checks["class archive"]
    assert checks["OCR"]
    assert checks["gensim"]


def test_the_demo_an_update_and_the_report_equal_local_mode(
    engine, data, spark, tmp_path, monkeypatch
):
    new_speeches = support.write_rows(data / "new.csv", demo.generate_speeches(seed=1)[:5])
    for arguments in (["demo"], ["update", "new.csv"], ["report"]):
        run_for_result(engine, data, *arguments, "-w", "warehouse")
    assert "Bank of Arcadia" in (data / "report.html").read_text()
    monkeypatch.chdir(tmp_path)
    project = support.open_project("warehouse")
    project.demo()
    project.update(new_speeches)
    for name in ("sentiment_index", "topic_terms", "document_topics", "document_themes"):
        tables = (support.read_table(d / "warehouse", name) for d in (tmp_path, data))
        support.assert_frames_equal(*tables, ignore=["made_by"], atol=1e-6)


def test_an_unwritable_data_directory_is_named(engine, data):
    data.chmod(0o555)
    process = engine.run_container(USER, data, "demo")
    assert process.returncode == 2
    assert "User id 4242 cannot use" in process.stderr
