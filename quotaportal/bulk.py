"""Reads and writes whole rows where each millisecond counts. The ORM converts each value in Python, at several times
the cost. docs/performance.md has the figures.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model
from django.db.models.base import ModelState
from psycopg.adapt import Loader
from pydantic_core import from_json, to_json

M = TypeVar("M", bound=Model)


class _Json(Loader):
    def load(self, data: Any) -> Any:
        return from_json(bytes(data))


def select(model: type[M], clauses: str, *values: Any) -> list[M]:
    """The rows that the `clauses` after FROM choose. No field converts its value, and `__init__` is not run."""
    head, names = _columns_of(model)
    with connection.cursor() as cursor:
        cursor.adapters.register_loader("jsonb", _Json)
        cursor.execute(f"{head} {clauses}", values)
        found = cursor.fetchall()
    rows, alias = [model.__new__(model) for _ in found], connection.alias
    for row, columns in zip(rows, found, strict=True):
        row._state = ModelState()
        row._state.adding, row._state.db = False, alias
        vars(row).update(zip(names, columns, strict=True))
    return rows


@cache
def _columns_of(model: type[Model]) -> tuple[str, list[str]]:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    return f"SELECT {columns} FROM {quote(model._meta.db_table)}", [field.attname for field in fields]


def insert(rows: Iterable[Model], *, unique: Sequence[str] = (), update: Sequence[str] = ()) -> None:
    """Insert rows of one model, and set their keys. One that exists, by its `unique` fields, has `update` written.

    Values must be of their columns' own types: no field converts them, and no expression is resolved.
    """
    if not (rows := list(rows)):
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    names = {str(field.column): field.attname for field in meta.concrete_fields if field is not meta.auto_field}
    column_of = {field.name: str(field.column) for field in meta.concrete_fields}
    table, columns = quote(meta.db_table), ", ".join(map(quote, names))
    changes = ", ".join(f"{column} = excluded.{column}" for column in (quote(column_of[name]) for name in update))
    conflict = (
        f"ON CONFLICT ({', '.join(quote(column_of[name]) for name in unique)}) DO UPDATE SET {changes}"
        if unique
        else ""
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({columns}) SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, %s) "
            f"{conflict} RETURNING {meta.pk.column}",
            [to_json([{column: getattr(row, name) for column, name in names.items()} for row in rows]).decode()],
        )
        for row, (pk,) in zip(rows, cursor.fetchall(), strict=True):
            row.pk, row._state.adding, row._state.db = pk, False, connection.alias
