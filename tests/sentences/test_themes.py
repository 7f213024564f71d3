import pytest

from cbtext_spark import UserError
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
