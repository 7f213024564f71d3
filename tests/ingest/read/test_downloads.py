from http.server import SimpleHTTPRequestHandler

import pytest

from cbtext_spark import UserError
from cbtext_spark.ingest.read.downloads import download_corpus


def test_download_follows_links_prints_terms_and_caches(http_server, tmp_path):
    directory, uri = http_server
    (directory / "index.html").write_text(
        '<a href="speeches-2020.zip"></a><a href="/other.zip"></a>'
    )
    (directory / "speeches-2020.zip").write_bytes(b"speeches")
    messages = []
    for _ in range(2):
        [path] = download_corpus("bis", tmp_path / "cache", uri, messages.append)
        assert path.read_bytes() == b"speeches"
    assert "terms" in messages[0]
    assert messages[-1] == "speeches-2020.zip is up to date"
    for corpus, page in (("cbs", uri), ("ecb", f"{uri}/gone.csv")):
        with pytest.raises(UserError, match="--url"):
            download_corpus(corpus, tmp_path / "cache", page, messages.append)
    assert list((tmp_path / "cache").iterdir()) == [path]


def test_a_redirect_a_truncated_response_and_a_csv(http_server, tmp_path, monkeypatch):
    directory, uri = http_server
    (page := directory / "moved").mkdir()
    (page / "index.html").write_text('<a href="CBS_dataset_v1.csv"></a>')
    (page / "CBS_dataset_v1.csv").write_bytes(b"speeches")
    sizes = iter([1000, 3, 1000])  # the page, half of the file, and all of it
    monkeypatch.setattr(
        SimpleHTTPRequestHandler,
        "copyfile",
        lambda _, source, out: out.write(source.read(next(sizes))),
    )
    messages = []
    [path] = download_corpus("cbs", tmp_path / "cache", f"{uri}/moved", messages.append)
    assert path.read_bytes() == b"speeches"
    assert "retrying" in messages[-1]
