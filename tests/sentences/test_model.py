import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from cbtext_spark import score_text
from cbtext_spark.measures.compact.model import MODEL_PATH, load_sentence_model
from cbtext_spark.measures.compact.tokens import tokenize_sentences
from cbtext_spark.text.ragged import Ragged

ARRAYS = {name: array.astype(float) for name, array in np.load(MODEL_PATH).items()}


def compute_logits_plainly(tokens):
    """Apply the equations of PyTorch's GRU to one sentence, a token at a time."""
    features = []
    for direction, sequence in enumerate([tokens, tokens[::-1]]):
        weights = {name: array[direction] for name, array in ARRAYS.items()}
        states = [np.zeros(len(weights["state_weights"]))]
        for token in sequence:
            inputs = ARRAYS["embedding"][token] @ weights["input_weights"] + weights["input_biases"]
            x = inputs.reshape(3, -1)
            h = (states[-1] @ weights["state_weights"] + weights["state_biases"]).reshape(3, -1)
            reset, update = expit(x[:2] + h[:2])
            states.append((1 - update) * np.tanh(x[2] + reset * h[2]) + update * states[-1])
        features += [np.mean(states[1:], axis=0), np.max(states[1:], axis=0)]
    hidden = np.concatenate(features) @ ARRAYS["hidden_weights"] + ARRAYS["hidden_biases"]
    return hidden.clip(0) @ ARRAYS["output_weights"] + ARRAYS["output_biases"]


@given(st.lists(st.lists(st.integers(1, 3000), min_size=1, max_size=20), min_size=1, max_size=60))
def test_the_kernel_equals_the_plain_equations(sentences):
    rows = Ragged.from_lengths(
        np.concatenate(sentences, dtype="i4"), np.array(list(map(len, sentences)))
    )
    actual = load_sentence_model().compute_logits(rows)
    np.testing.assert_allclose(actual[-1], compute_logits_plainly(sentences[-1]), atol=0.02)


def test_numbers_and_contractions_become_tokens():
    tokens = tokenize_sentences(["", "Prices didn't rise 2.5%, Ed?"])
    assert (
        " ".join(tokens.distinct.take(tokens.rows.values).to_pylist())
        == "prices did not rise 0 % , ed ?"
    )
    assert tokens.rows.lengths.tolist() == [0, 9]


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("Inflation has fallen below target.", -1),
        ("Inflation has risen above target.", 1),
        ("It is far too early to be talking about rate cuts.", 1),
        ("We are ending quantitative tightening.", -1),
        ("Thank you for inviting me to speak here today.", 0),
    ],
)
def test_a_stance_comes_with_its_confidence_and_words(text, stance):
    [sentence] = score_text(text)["by_sentence"]
    assert sentence["stance"] == stance
    assert 0.5 < sentence["stance_confidence"] <= 1
    assert bool(sentence["stance_words"]) == bool(stance)


def test_the_words_are_those_that_decide():
    [sentence] = score_text("In the spring, consumer spending weakened in our region.")[
        "by_sentence"
    ]
    assert "weakened (-)" in sentence["stance_words"]
    assert "spring" not in sentence["stance_words"]
