"""Decorators that choose the database behind a test's `db` and `site` fixtures, SQLite by default."""

import pytest

on_mysql = pytest.mark.parametrize("db", ["mysql"], indirect=True)
on_both_databases = pytest.mark.parametrize("db", ["sqlite", "mysql"], indirect=True)
