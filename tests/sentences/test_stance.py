import pytest

from cbtext_spark import UserError, score_text

RULES = {"sentences.stance_model": "rules"}


@pytest.mark.parametrize(
    ("text", "stance", "words"),
    [
        ("Inflation has risen sharply.", 1, "inflation: risen (+)"),
        ("Inflation hasn't risen.", -1, "inflation: risen, negated (-)"),
        ("The unemployment rate fell.", 1, "unemployment rate: fell (+)"),
        ("Considerable slack remains.", -1, "slack (-)"),
        ("We will remove accommodation.", 1, "accommodation: remove (+)"),
        ("Exports fell, but wages rose.", 1, "exports: fell (-); wages: rose (+)"),
        ("Inflation has fallen below target.", -1, "inflation: fallen (-); below target (-)"),
        ("It is far too early to be talking about rate cuts.", 1, "rate cuts, negated (+)"),
        ("We are ending quantitative tightening.", -1, "tightening: ending (-)"),
        ("We watch inflation, while attendance rose.", 0, None),
        ("Uncertainty rose around inflation.", 0, None),
        ("In this model, inflation rises.", 0, None),
        ("With high inflation, the Board decided to cut the cash rate.", -1, "decision: cut (-)"),
        ("The Committee voted to keep Bank Rate at 5%.", 0, "decision: keep"),
    ],
)
def test_a_stance_comes_with_its_words(text, stance, words):
    [sentence] = score_text(text, RULES)["by_sentence"]
    assert (sentence["stance"], sentence["stance_words"]) == (stance, words)


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ("The Board decided to reduce its bond holdings and to raise the policy rate.", 1),
        ("The MPC voted to maintain Bank Rate at 1% and to reduce its stock of gilts.", 0),
        ("The Council decided that the key interest rates will be lowered.", -1),
        ("One member, who preferred to lower the federal funds rate, voted against.", None),
        ("The decision to cut the repo rate in July was well received.", None),
        ("Demand has weakened.", None),
    ],
)
def test_the_decision_is_the_action_on_the_rate(text, decision):
    assert score_text(text)["decision"] == decision


def test_the_decision_has_no_special_weight_in_the_stance():
    decision = "The Committee decided to raise the target range for the federal funds rate."
    result = score_text("Demand has weakened. " * 3 + decision)
    assert (result["decision"], result["stance"]) == (1, -0.5)


def test_a_text_without_signals_is_scored():
    result = score_text("Hello")
    assert (result["stance"], result["tone"], result["label"]) == (0, None, "MISCELL")


@pytest.mark.parametrize("text", ["", "  ", "12 34."])
def test_a_text_without_words_has_no_measures(text):
    result = score_text(text)
    assert (result["stance"], result["tone"], result["label"]) == (None, None, None)
    assert result["reason"]


def test_outlook_shares_and_a_label_without_topics():
    result = score_text(
        "Stablecoins will change payments. Perhaps they did. They grew. Good.", RULES
    )
    assert (result["forward_looking"], result["uncertainty"], result["tone"]) == (0.25, 0.25, 1)
    assert result["label"] == "PAYSECS"


def test_a_rules_file_replaces_a_list(tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[stance]\nhawkish = "punch bowl"')
    settings = {"sentences.rules_file": rules}
    assert score_text("Mind the punch bowl.", settings)["stance"] == 1
    rules.write_text('[stance]\nhawkis = "punch bowl"')
    with pytest.raises(UserError, match="stance.hawkish"):
        score_text("Mind the punch bowl.", settings)
