"""The shortcuts that only large inputs take, against the plain way."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from shopbid.contracts.arrays import ReadOnlyArrays, sums_by
from shopbid.contracts.spreadsheets import write_csv
from shopbid.store.parquet import as_columns, holds, read_table, save_table
from shopbid.store.plans import PlanStore

COUNT = 70_001


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("kind", [float, np.float32, bool])
def test_sums_are_those_of_bincount(in_order, kind):
    generator = np.random.default_rng(0)
    codes = generator.integers(0, 50, COUNT, np.int32)
    codes, values = np.sort(codes) if in_order else codes, generator.poisson(1, COUNT).astype(kind)
    for count in (0, 60):
        assert sums_by(codes, values, count).tolist() == np.bincount(codes, values, count).tolist()


def test_only_a_constant_array_is_stored_once():
    @dataclass(frozen=True)
    class Settings(ReadOnlyArrays):
        same: np.ndarray
        last_differs: np.ndarray

    given = np.full(COUNT, np.nan), np.append(np.ones(COUNT), 2)
    settings = Settings(*given)
    assert settings.same.strides == (0,)
    np.testing.assert_array_equal(settings.same, given[0])
    np.testing.assert_array_equal(settings.last_differs, given[1])


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_csv_is_what_pandas_writes(delimiter):
    texts = ["a,b", '"x"', "", None, "two\nlines", "r\r", " é\t"]
    frame = pd.DataFrame(
        {
            "text": pd.Series(texts, dtype="str"),
            'a "name",': pd.Categorical(texts),
            "count": pd.array([None, *range(-3, 3)], dtype="Int64"),
            "amount": [np.nan, *np.linspace(-1.25, 3.75, 6)],
            "day": pd.to_datetime([None, *["2026-01-02"] * 6]),
            "flag": True,
        }
    )
    for each in (frame, frame[:0], frame[["text"]], frame.sample(COUNT // 2, replace=True, random_state=0)):
        write_csv(each, stream := io.StringIO(), delimiter)
        assert stream.getvalue() == each.to_csv(sep=delimiter, index=False, lineterminator="\n")


def test_a_plan_of_several_row_groups_is_stored_in_order_of_number(tmp_path):
    numbers = np.random.default_rng(0).permutation(COUNT).astype(np.int32)
    frame = pd.DataFrame(
        {
            "bid": np.where(numbers > 60_000, np.nan, numbers / 100),
            "reason": pd.Categorical(np.where(numbers > 60_000, "no-price", "best-bid")),
        }
    )
    PlanStore(tmp_path).save(1, numbers, frame)
    expected = frame.assign(product=numbers).sort_values("product", ignore_index=True)
    pd.testing.assert_frame_equal(PlanStore(tmp_path).read(1), expected, check_like=True)


def test_a_file_holds_only_its_own_rows_and_only_while_it_is_sound(tmp_path):
    flags, path = np.random.default_rng(0).random(1003) < 0.5, tmp_path / "day.parquet"
    table = pa.table({"flag": flags, "cost": np.arange(1003.0)})
    assert not holds(path, table)
    save_table(path, table)
    assert as_columns(read_table(path).slice(3))["flag"].tolist() == flags[3:].tolist()
    assert holds(path, table)
    assert not holds(path, table.set_column(0, "flag", pa.array(~flags)))
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 1
    path.write_bytes(contents)
    assert not holds(path, table)
