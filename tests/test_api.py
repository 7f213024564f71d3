import inspect
import typing

import pytest

from cbtext_spark import Project, UserError
from cbtext_spark.cli.options import app
from docs.generate import list_api_methods, parse_parameter_docs


def test_every_command_has_a_method():
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert len(commands) > 25 and commands <= set(list_api_methods())


def test_every_parameter_is_explicit_typed_and_documented():
    documented = set()
    for name, method in list_api_methods().items():
        documented |= set(parse_parameter_docs(method))
        for parameter in inspect.signature(method).parameters.values():
            if parameter.name != "self":
                assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL), name
                assert parameter.annotation not in (parameter.empty, typing.Any), name
                assert parameter.name in documented, (name, parameter.name)


@pytest.mark.parametrize("inputs", [[], 3, [{"text": "a"}]])
def test_an_unsupported_input_type_is_a_user_error(tmp_path, inputs):
    with pytest.raises(UserError, match="pandas or Polars"):
        Project(tmp_path).run(inputs)
