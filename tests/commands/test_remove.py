"""Corrections: `remove` and `update --supersede`."""

import pytest

from cbtext_spark import UserError
from tests.commands.corpus import BASE, JULY
from tests.support import assert_tables_match_documents, open_project, read_table, write_rows


def test_a_stub_is_superseded_and_then_removed_as_two_revisions(indexed, tmp_path, cli):
    (inbox := tmp_path / "inbox").mkdir()
    full_text = JULY[0] | {"date": "2018-06-30"}
    write_rows(inbox / "stub.csv", [full_text | {"text": full_text["text"][:300]}])
    cli("update", inbox, "-w", indexed)
    write_rows(inbox / "full.csv", [full_text])
    assert "1 superseded" in cli("update", inbox, "-w", indexed, "--supersede")
    documents = read_table(indexed, "documents")
    [doc_id] = documents["doc_id"][documents["text"] == full_text["text"]]
    assert_tables_match_documents(indexed, len(BASE) + 1)
    assert "1 removed" in cli("remove", doc_id, "-w", indexed)
    assert open_project(indexed).update(inbox)["update"]["rejected"] == {
        "removed": 1,
        "superseded": 1,
    }
    assert_tables_match_documents(indexed, len(BASE))
    changes = read_table(indexed, "index_revisions").groupby("vintage")["change"].agg(sorted)
    assert changes.to_dict() == {2: ["added"], 3: ["added", "removed"], 4: ["removed"]}


def test_no_copy_of_a_removed_document_returns_until_the_removal_is_undone(spark, tmp_path):
    copy = BASE[0] | {"text": f"{BASE[0]['text']} Thank you."}
    project = open_project(tmp_path / "warehouse")
    path = write_rows(tmp_path / "a.csv", [*BASE[:2], copy])
    project.ingest(path)
    [doc_id] = read_table(tmp_path / "warehouse", "rejections")["kept_doc_id"]
    with pytest.raises(UserError, match="No document has the doc_id 'typo'"):
        project.remove([doc_id, "typo"])
    project.remove(doc_id)
    assert project.ingest(path)["ingest"]["rejected"] == {"removed": 2}
    with pytest.raises(UserError, match="would have no documents"):
        project.remove(read_table(tmp_path / "warehouse", "documents")["doc_id"].tolist())
    project.remove(doc_id, undo=True)
    assert project.update(path)["ingest"]["documents"] == 2
