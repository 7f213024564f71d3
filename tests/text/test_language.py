from cbtext_spark.text.language import is_english

BODY = "Inflation has eased over the year, and the labor market remains strong."


def test_language_is_detected_from_the_text():
    assert is_english(BODY)
    assert is_english(BODY.upper())
    assert not is_english(
        "La inflación se ha moderado durante el año y el mercado laboral sigue siendo fuerte."
    )
    assert not is_english(
        "Nous avons décidé de maintenir les taux inchangés, car la croissance demeure faible."
    )
    assert not is_english(
        "日本銀行は本日の金融政策決定会合において、政策金利を据え置くことを決定した。"
    )
