import inspect
from annotationlib import Format

import pytest

from cbtext_spark import Project, UserError
from cbtext_spark.api.base import SHARED_PARAMETERS, parse_parameter_docs
from cbtext_spark.cli import app
from docs.generate import list_api_methods


def test_every_command_has_a_method():
    commands = {(c.name or c.callback.__name__).replace("-", "_") for c in app.registered_commands}
    assert len(commands) > 25
    assert commands <= set(list_api_methods())


def test_every_parameter_is_explicit_typed_and_documented():
    documented = set(SHARED_PARAMETERS)
    for name, method in list_api_methods().items():
        documented |= set(parse_parameter_docs(method))
        for parameter in inspect.signature(
            method, annotation_format=Format.STRING
        ).parameters.values():
            if parameter.name != "self":
                assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL), name
                assert parameter.annotation not in (parameter.empty, "Any"), name
                assert parameter.name in documented, (name, parameter.name)


@pytest.mark.parametrize("inputs", [[], 3, [{"text": "a"}]])
def test_an_unsupported_input_type_is_a_user_error(tmp_path, inputs):
    with pytest.raises(UserError, match="pandas or Polars"):
        Project(tmp_path).run(inputs)


def test_an_unknown_keyword_is_a_type_error(tmp_path):
    with pytest.raises(TypeError, match="speakers"):
        Project(tmp_path).measure(speakers="A")
