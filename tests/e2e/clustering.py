"""Databases for tests, on the real PostgreSQL of deploy/cluster.py."""

import itertools
import sys
from contextlib import closing

import psycopg2

from harness import ROOT

sys.path.insert(0, str(ROOT / "deploy"))
import cluster  # noqa: E402

NUMBERS = itertools.count()


def sql(url, statement):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description is not None else None


def new_database(postgres: cluster.Postgres, template="template1"):
    name = f"test{next(NUMBERS)}"
    sql(postgres.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
    return postgres.url(name)
