"""Params, persistence and batching, which all Spark ML stages share."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import pandas as pd
import pyarrow as pa
from pyspark.ml.param import Param
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import Column
from pyspark.sql import functions as F

import cbtext_spark.spark.pickling  # noqa: F401
from cbtext_spark.config.loading import list_setting_fields, load_settings
from cbtext_spark.config.settings import Settings
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.spark.jvm import declare_param
from cbtext_spark.spark.session import DOCUMENTS_PER_BATCH


class ColumnStage(HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    """A stage from one column to another. Its constructor takes any of its Params by keyword."""

    defaults: ClassVar[dict[str, Any]] = {}
    setting_keys: ClassVar[dict[str, str]] = {}  # the setting behind each Param that has one

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        fields = list_setting_fields()
        for name, key in cls.setting_keys.items():
            setattr(cls, name, declare_param(name, fields[key].description))
        for name in dir(cls):
            if isinstance(getattr(cls, name, None), Param):
                _add_accessors(cls, name)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        fields = list_setting_fields()
        defaults = {name: fields[key].default for name, key in self.setting_keys.items()}
        self._setDefault(**defaults | self.defaults)
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        names = [param.name for param in self.params]
        if name := min(params.keys() - names, default=None):
            raise UserError(f"There is no Param '{name}'. {suggest_name(name, names)}")
        return self._set(**params)

    def _resolve_settings(self) -> Settings:
        values = {key: self.getOrDefault(name) for name, key in self.setting_keys.items()}
        return load_settings(None, values)

    def _get_optional_column(self, param: str) -> Column:
        """Return the column that `param` names as strings, or nulls if it names none."""
        name = self.getOrDefault(param)
        return (F.col(name) if name else F.lit(None)).cast("string")


def _add_accessors(stage_type: type[ColumnStage], name: str) -> None:
    """Add pyspark.ml's pair of methods for the Param `name`, such as `getK` and `setK`."""
    suffix = name[0].upper() + name[1:]
    setattr(stage_type, f"get{suffix}", lambda self: self.getOrDefault(name))
    setattr(stage_type, f"set{suffix}", lambda self, value: self.setParams(**{name: value}))


class FittedStage(ColumnStage):
    """A model whose `state`, in JSON types, is saved beside its Params."""

    state: dict[str, Any]

    def write(self) -> Any:
        return _StateWriter(self)

    @classmethod
    def read(cls) -> Any:
        return _StateReader(cls)


class _StateWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        stage: Any = self.instance
        self.saveMetadata(stage, path, self.sc, {"state": stage.state})


class _StateReader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        stage = super().load(path)
        stage.state = self.loadMetadata(path, self.sc)["state"]
        return stage


def map_columns(
    function: Callable[[pa.RecordBatch], Any], result_type: str, **columns: Column
) -> Column:
    """Return the Arrow array that `function` gives for batches of `columns`.

    A row whose first column is null gets null, and is in no batch.
    """
    names = list(columns)

    def map_frames(frames: Iterator[pd.DataFrame]) -> Iterator[pd.Series]:
        for frame in frames:
            rows = frame.dropna(subset=names[0])
            results = []
            for start in range(0, len(rows), DOCUMENTS_PER_BATCH):
                part = rows[start : start + DOCUMENTS_PER_BATCH]
                batch = pa.record_batch({name: _to_strings(part[name]) for name in names})
                results += function(batch).to_pylist()
            by_index = dict(zip(rows.index, results, strict=True))
            yield pd.Series(list(map(by_index.get, frame.index)), dtype=object)

    fields = F.struct(*(column.alias(name) for name, column in columns.items()))
    return F.pandas_udf(map_frames, result_type)(fields)  # type: ignore[call-overload]


def _to_strings(values: pd.Series) -> pa.Array:
    """Return `values`, which are strings or arrays of strings, as an Arrow array."""
    is_nested = pd.api.types.is_list_like(values.iloc[0])
    return pa.array(
        values.tolist(), pa.list_(pa.string()) if is_nested else pa.string(), from_pandas=True
    )
