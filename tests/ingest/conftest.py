import pytest

from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read.local_files import FileStager
from cbtext_spark.ingest.read.options import ReadOptions, SourceOptions
from cbtext_spark.io.archives import InputFile, get_suffix
from cbtext_spark.text.banks import BankRegistry


@pytest.fixture
def ingest(tmp_path_factory):
    def parse_files(*paths, named=True, **settings):
        options = SourceOptions(ReadOptions(**settings))
        stager = FileStager(
            tmp_path_factory.mktemp("staging"), options, set(map(str, paths)) if named else set()
        )
        stager.stage_files([InputFile(str(path), path, get_suffix(path.name)) for path in paths])
        parser = RecordParser(options, BankRegistry(), {})
        return list(map(parser, stager.iterate_records()))

    return parse_files
