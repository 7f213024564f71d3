import json

import pandas as pd
import pytest

from cbtext_spark import UserError, demo
from tests.support import read_table


def test_edited_labels_are_carried_over_a_refit(warehouse, tmp_path, cli):
    cli("label", "-w", warehouse, "--out", sheet := tmp_path / "labels.xlsx")
    rows = pd.read_excel(sheet)
    assert "Climate and finance" in rows["typical_documents"][rows["label"] == "CLIMATE"].item()
    rows.assign(label=rows["label"].replace({"CLIMATE": "Green", "PAYSECS": "mon pol"})).to_excel(
        sheet
    )
    assert json.loads(cli("label", "-w", warehouse, "--from", sheet, "--json"))["ran"] == [
        "labels",
        "index",
    ]
    assert set(read_table(warehouse, "sentiment_index")["series"]) == {
        "CBSIw",
        "Green",
        "MACPRUD",
        "MON_POL",
    }

    cli("label", "-w", warehouse, "--sample", 10, "--out", sample := tmp_path / "check.csv")
    sampled = pd.read_csv(sample)
    expected_labels = dict(
        zip(demo.SUBJECTS, ["MON_POL", "macprud", "MON_POL", "green"], strict=True)
    )
    sampled.assign(your_label=["MISCELL", *sampled["title"][1:].map(expected_labels)]).to_csv(
        sample, sep=";"
    )
    assert json.loads(cli("label", "-w", warehouse, "--score", sample, "--json"))["accuracy"] == 0.9

    cli("topics", "-w", warehouse, "--set", "topics.pick.k=3")
    carried = read_table(warehouse, "topic_labels")
    assert set(carried["origin"]) == {"carried"}
    assert carried["doubtful"].sum() == 1
    with pytest.raises(UserError, match="another model"):
        cli("label", "-w", warehouse, "--from", sheet)

    (seeds := tmp_path / "seeds.toml").write_text('Cards = "card, wallet, merchant, payment"')
    settings = ["--set", f"labels.seeds_file={seeds}", "--set", "topics.pick.k=4"]
    cli("label", "-w", warehouse, "--reset", *settings)
    labels = read_table(warehouse, "topic_labels")
    assert set(labels["origin"]) == {"seeds"}
    assert sorted(labels["label"]) == ["Cards", "MISCELL", "MISCELL", "MISCELL"]
