import shutil

import pytest

from tests.commands.corpus import BASE, SETTINGS
from tests.support import open_project, write_rows


@pytest.fixture(scope="session")
def base_csv(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("base") / "base.csv", BASE)


@pytest.fixture(scope="session")
def base_warehouse(spark, base_csv):
    open_project(base_csv.with_name("warehouse"), SETTINGS).run(base_csv)
    return base_csv.with_name("warehouse")


@pytest.fixture
def indexed(base_warehouse, tmp_path):
    """A copy of the warehouse that `run base.csv` made."""
    return shutil.copytree(base_warehouse, tmp_path / "warehouse")
