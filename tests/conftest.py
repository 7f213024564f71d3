import os
import re
import shlex
import shutil
import threading
from contextlib import chdir
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# On small data the JVM's optimizing compiler costs more CPU time than it saves.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
os.environ.pop("CBTEXT_TRACEBACK", None)

import pandas as pd
import pytest
from hypothesis import settings

import cbtext_spark
from cbtext_spark import demo
from cbtext_spark.cli import app
from tests import support

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

_INTEGRATION_FIXTURES = {"spark", "database", "http_server", "browser"}
_FIRST_GROUP = {"docs", "report", "io", "cli", "spark", "query", "sentences"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that need a JVM or a server, and split the suite for two xdist workers."""
    for item in items:
        if _INTEGRATION_FIXTURES & set(item.fixturenames) or item.path.parent.name == "deployment":
            item.add_marker(pytest.mark.integration)
        item.add_marker(pytest.mark.xdist_group(str(item.path.parent.name in _FIRST_GROUP)))


@pytest.fixture(scope="session")
def spark():
    return cbtext_spark.start_session(postgresql=True, mariadb=True)


@pytest.fixture(scope="session")
def speeches_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "speeches.csv"
    return support.write_rows(path, demo.generate_speeches())


@pytest.fixture(scope="session")
def demo_warehouse(spark, speeches_csv, tmp_path_factory):
    """The demo corpus's warehouse. Tests that write use `warehouse`, its copy."""
    directory = tmp_path_factory.mktemp("demo") / "ware house"
    overrides = support.ONE_CELL | {"topics.k": [3, 4, 6]}
    support.open_project(directory, overrides).run(speeches_csv)
    return directory


@pytest.fixture(scope="session")
def demo_pipeline(demo_warehouse, tmp_path_factory):
    """A Spark ML pipeline fitted on the demo's texts, those texts, and the saved pipeline's path."""
    from pyspark.ml import Pipeline

    from cbtext_spark import ml

    documents = cbtext_spark.Project(demo_warehouse).table("documents").drop("clean_text")
    stages = [
        ml.TextCleaner(),
        ml.ToneScorer(),
        ml.StanceScorer(kindCol="kind"),
        ml.TermTokenizer(speakerCol="speaker"),
        ml.FanoutLDA(k=4, docIdCol="doc_id", heldOut=0.1),
    ]
    model = Pipeline(stages=stages).fit(documents)
    model.save(str(path := tmp_path_factory.mktemp("pipeline") / "model"))
    return model, documents, path


@pytest.fixture(scope="session")
def meetings_warehouse(spark, tmp_path_factory):
    """The demo's statements and speeches, with sentences and sentiment but no topics."""
    project = support.open_project(directory := tmp_path_factory.mktemp("meetings"))
    project.ingest(pd.DataFrame(demo.generate_meetings()))
    project.sentences(), project.sentiment()
    return directory


@pytest.fixture
def warehouse(demo_warehouse, tmp_path):
    return shutil.copytree(demo_warehouse, tmp_path / "warehouse")


@pytest.fixture(scope="session")
def tutorial(spark, tmp_path_factory):
    """The directory in which the tutorial's commands have run."""
    text = (support.ROOT / "docs/tutorial.md").read_text()
    with chdir(directory := tmp_path_factory.mktemp("tutorial")):
        for command in re.findall(r"(?m)^    cbtext (.*)", text):
            app(shlex.split(command), standalone_mode=False)
    return directory


@pytest.fixture(scope="session")
def fed_tokens(spark):
    """Some Fed documents and one of unusual characters, with their tokens and tokenizer state."""
    from cbtext_spark.ingest.parse.cleaning import clean_text
    from tests.tokens.documents import build_documents, collect_tokens

    texts = pd.read_parquet(support.get_data_path("corpus/fed_board.parquet"))["text"][::60]
    unusual = "𝐀😀 ((rates))... “banks”—a/b/c/d/e/lending,,,,,,,,,,,,,,,loans 2.5 x"
    documents = build_documents(spark, [*map(clean_text, texts), unusual])
    return documents, *collect_tokens(documents, phrases="none")


@pytest.fixture
def cli(spark, capsys):
    """A function that runs a command on the suite's Spark session, and returns its output."""

    def run_command(*arguments):
        capsys.readouterr()
        app(list(map(str, arguments)), standalone_mode=False)
        return capsys.readouterr().out

    return run_command


@pytest.fixture(scope="session")
def database():
    from tests.servers import start_postgresql

    with start_postgresql() as server:
        yield server


@pytest.fixture
def http_server(tmp_path):
    """A directory, and the URL that serves it."""
    (directory := tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield directory, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
