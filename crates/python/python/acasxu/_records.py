"""Results as objects, with the keys that the command line prints in JSON as their attributes."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

if TYPE_CHECKING:
    import pandas

SHOWN_ROWS = 30


class Record:
    """One result."""

    _shown: ClassVar[Sequence[str]] = ()
    """The keys to print. The default is all."""
    _types: ClassVar[Mapping[str, Callable[[Any], object]]] = {}
    """What makes an attribute of its JSON, where the two differ."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields: dict[str, Any] = with_lists(fields)
        for key, value in self._fields.items():
            is_plain = value is None or key not in self._types
            setattr(self, key, value if is_plain else self._types[key](value))

    def to_dict(self) -> dict[str, Any]:
        """The result as the command line gives it in JSON."""
        return dict(self._fields)

    def _cells(self) -> dict[str, str]:
        return {key: cell(self._fields.get(key)) for key in self._shown or self._fields}

    def __repr__(self) -> str:
        shown = ", ".join(f"{key}={text}" for key, text in self._cells().items())
        return f"{type(self).__name__}({shown})"


Row = TypeVar("Row", bound=Record)


class Table(Sequence[Row]):
    """Results of one kind. It prints as a table, in a notebook too."""

    def __init__(self, rows: Iterable[Row], notes: Iterable[str] = ()) -> None:
        self._rows, self._notes = list(rows), list(notes)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> "Table[Row]": ...
    def __getitem__(self, index: int | slice) -> "Row | Table[Row]":
        return Table(self._rows[index]) if isinstance(index, slice) else self._rows[index]

    def to_pandas(self) -> "pandas.DataFrame":
        """A frame with a column for each key. Nested keys are joined by dots."""
        import pandas

        return pandas.json_normalize([row.to_dict() for row in self])

    def _lines(self) -> list[list[str]]:
        rows = [row._cells() for row in self._rows[:SHOWN_ROWS]]
        return [list(rows[0]), *([row.get(key, "-") for key in rows[0]] for row in rows)]

    def _footer(self) -> list[str]:
        return [f"... {len(self)} rows in all"] * (len(self) > SHOWN_ROWS) + self._notes

    def __repr__(self) -> str:
        if not self._rows:
            return "(no rows)"
        lines = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join(aligned + self._footer())

    def _repr_html_(self) -> str | None:
        def tagged(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        if not self._rows:
            return None
        header, *rows = self._lines()
        body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
        return f"<table><tr>{tagged('th', header)}</tr>{body}</table>{tagged('p', self._footer())}"


def with_lists(value: Any) -> Any:
    """`value` with a list for each tuple, as it would be in JSON."""
    if isinstance(value, dict):
        return {key: with_lists(each) for key, each in value.items()}
    return [with_lists(each) for each in value] if isinstance(value, list | tuple) else value


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(cell, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {cell(each)}' for key, each in value.items())}}}"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
