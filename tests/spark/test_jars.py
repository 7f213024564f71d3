import hashlib

import pytest

from cbtext_spark import UserError
from cbtext_spark.spark import jars, java


def test_jars_come_from_the_users_mirror_and_are_verified(http_server, tmp_path, monkeypatch):
    directory, uri = http_server
    (directory / "org/example/tool/1.0").mkdir(parents=True)
    (directory / "org/example/tool/1.0/tool-1.0.jar").write_bytes(b"jar")
    (tmp_path / ".m2").mkdir()
    mirror = f"<mirror><mirrorOf>*</mirrorOf><url>{uri}</url></mirror>"
    (tmp_path / ".m2/settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
    monkeypatch.setenv("JAVA_HOME", str(java.find_java_home()))
    for name in ("HOME", "PATH", "CBTEXT_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    checksums = {"tool-1.0.jar": "0" * 64}
    monkeypatch.setattr(jars, "read_checksums", lambda: checksums)
    with pytest.raises(UserError, match="unexpected SHA-256"):
        jars.resolve_jars(["org.example:tool:1.0"])
    checksums["tool-1.0.jar"] = hashlib.sha256(b"jar").hexdigest()
    assert jars.resolve_jars(["org.example:tool:1.0"])[0].read_bytes() == b"jar"
    with pytest.raises(UserError, match="settings.xml"):
        jars.resolve_jars(["org.example:absent:1.0"])
