"""When each record was made, for the rules that keep the oldest or the newest value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.columns import look_up
from onefold.fields import date
from onefold.fields.spelling import lower_ascii
from onefold.golden.columns import master_columns
from onefold.kernels.jit import Array
from onefold.match.preparation import filled
from onefold.match.records import Records
from onefold.model.preparation import Preparation

CLOCK = r"[t ]\s*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(?:([+-]\d\d):?(\d\d)?)?"
SINCE_1970 = r"^(\d{10})\.?(\d*)$"  # seconds, or any finer unit


def moments(values: pl.Series, style: str | None = None) -> pl.Series:
    """Seconds since 1970, or null. A time without a zone is taken as UTC."""
    days = date.parse(values, style or date.DATE.style(values))
    days = days.set(days.str.contains(str(date.DATE.filler)).fill_null(False), None)
    midnight = days.str.replace(r"^\d{4}$", "${0}0101").str.to_date("%Y%m%d", strict=False).cast(pl.Float64) * 86_400

    text = lower_ascii(values).str.strip_chars()
    clock = text.str.extract_groups(CLOCK).struct.unnest().get_columns()
    hour, minute, second, _, zone, zone_minute = (part.cast(pl.Float64, strict=False).fill_null(0) for part in clock)
    hour = hour.zip_with(clock[3].is_null(), hour % 12 + (clock[3] == "pm").cast(pl.Float64) * 12)
    offset = zone * 3600 + zone.sign() * zone_minute * 60
    stamp = text.str.replace(SINCE_1970, "$1.${2}0").cast(pl.Float64, strict=False)
    return stamp.zip_with(text.str.contains(SINCE_1970), midnight + hour * 3600 + minute * 60 + second - offset)


def record_times(names: Sequence[str], records: Records, preparation: Preparation) -> Array:
    """From the first of the columns that dates a record, or NaN. A column counts under its header in any source."""
    times, columns = np.full(len(records), np.nan), master_columns(records.layouts)
    for name in names:
        headers = next((column.originals for column in columns if name in column.originals), None)
        for at, (table, layout) in enumerate(zip(records.tables, records.layouts, strict=True)):
            header = name if name in table.columns else headers and headers[at]
            if isinstance(header, str):
                styles = (r.style for r in layout.readings if r.columns == (header,) and r.style in date.STYLES)
                column, own = filled(table, header, preparation), times[records.starts[at] : records.starts[at + 1]]
                found = look_up(moments(column.values, next(styles, None)).to_numpy(), column.codes, np.nan)
                np.copyto(own, found, where=np.isnan(own))
    return times
