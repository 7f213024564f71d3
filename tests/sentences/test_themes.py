import pytest

from cbtext_spark import UserError, score_text
from cbtext_spark.sentences.themes import load_themes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.toml", '"Public Health" = "covid, lock down*"'),
        ("a.toml", '\ufeffpublic_health = ["covid", "lock down*"]'),
        ("a.csv", "theme,term\nPublic health,covid\nＰublic health,lock down*\n"),
        ("a.csv", "My themes\n\nTheme;Words\npublic health;covid\n\n;lock down*\n"),
    ],
)
def test_every_layout_gives_the_same_theme(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    assert load_themes(path) == load_themes(None) | {"public_health": ["covid", "lock down*"]}


@pytest.mark.parametrize(
    "content", ['all = "a"', 'a = "basel 3"', 'a = "*ism"', "[a]\nb = 1", "a ="]
)
def test_an_unusable_theme_is_refused(tmp_path, content):
    (path := tmp_path / "a.toml").write_text(content)
    with pytest.raises(UserError, match="a.toml"):
        load_themes(path)


@pytest.mark.parametrize(
    ("text", "is_on_ai"),
    [
        ("It ain't so.", False),
        ("As they say in Paris, j’ai fini, and that is all.", False),
        ("AI's cost fell.", True),
        ("Use 'AI'.", True),
    ],
)
def test_a_part_of_a_contraction_matches_no_theme(text, is_on_ai):
    [sentence] = score_text(text)["by_sentence"]
    assert ("artificial_intelligence" in sentence["themes"]) == is_on_ai
