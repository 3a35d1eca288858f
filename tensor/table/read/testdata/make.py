"""Write the workbook and the Parquet file of the tests, with libraries that dendra does not use."""

import datetime
import decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

day = datetime.date(2024, 1, 31)

book = openpyxl.Workbook()
book.active.title = "about"
book.active.append(["Made for the tests"])
cars = book.create_sheet("cars")
for row in [
    [None, "Cars"],
    [],
    [None, "size", "sold", "day", "y"],
    [None, 1.23456, True, day, "+1"],
    [None, 0.25, False, datetime.date(2024, 2, 1), "-1"],
    [],
    [None, None, True, day, "+1"],
]:
    cars.append(row)
cars["B4"].number_format = "0.0"
cars["B5"].number_format = "0%"
bad = book.create_sheet("bad")
for cells in [["a", "y"], [1, "two\nlines"], [], [2, "q"], ["oops", "q"]]:
    bad.append(cells)
book.save("types.xlsx")

midnight = datetime.datetime(2024, 1, 31)
columns = {
    "double": [1.5, None, float("nan")],
    "half": np.array([0.5, -2, 2**-14], np.float16),
    "small": pa.array([-3, 4, None], pa.int8()),
    "unsigned": pa.array([4_000_000_000, 1, 1], pa.uint32()),
    "money": [decimal.Decimal("-1.25"), None, decimal.Decimal(30)],
    "sold": [True, False, True],
    "zip": pa.array(["01", None, "02"]).dictionary_encode(),
    "day": [day, datetime.date(1969, 12, 31), day],
    "moment": [midnight.replace(hour=10, minute=30), midnight, midnight],
    "list": [[1, 2], [], [3]],
    "y": [1.0, 0.0, 1.0],
}
pq.write_table(pa.table(columns), "types.parquet", row_group_size=2, store_schema=False)
