"""The database that says which datasets and models exist."""

import re
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from schemas.errors import InputError, NotFoundError, UnavailableError

REVISION = "0001"
"""The newest migration. Naming it here spares an up-to-date store the import of Alembic."""

METADATA = sa.MetaData()
DATASETS = sa.Table(
    "datasets",
    METADATA,
    sa.Column("serial", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("document", sa.LargeBinary, nullable=False),
    info={"noun": "dataset"},
)
MODELS = sa.Table(
    "models",
    METADATA,
    sa.Column("serial", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("name", sa.String),
    sa.Column("version", sa.Integer),
    sa.Column("dataset", sa.String, nullable=False),
    sa.Column("sha256", sa.String, nullable=False),
    sa.Column("document", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("name", "version"),
    info={"noun": "model"},
)
NAMES = sa.Table(
    "names",
    METADATA,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("versions", sa.Integer, nullable=False),
)
ALIASES = sa.Table(
    "aliases",
    METADATA,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("alias", sa.String, primary_key=True),
    sa.Column("model", sa.String, sa.ForeignKey("models.id"), nullable=False, index=True),
)
ALIAS_MOVES = sa.Table(
    "alias_moves",
    METADATA,
    sa.Column("serial", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, nullable=False, index=True),
    sa.Column("alias", sa.String, nullable=False),
    sa.Column("version", sa.Integer),
    sa.Column("model", sa.String),
    sa.Column("moved", sa.Double, nullable=False),
)
JOBS = sa.Table(
    "jobs",
    METADATA,
    sa.Column("serial", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False, default="queued", index=True),
    sa.Column("progress", sa.Double, nullable=False, default=0),
    sa.Column("losses", sa.Integer, nullable=False, default=0),
    sa.Column("holder", sa.String),
    sa.Column("held_until", sa.Double),
    sa.Column("idempotency_key", sa.String, unique=True),
    sa.Column("fingerprint", sa.String),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("finished", sa.Double, index=True),
    sa.Column("document", sa.LargeBinary),
    info={"noun": "job"},
)
# A call can be large, and SQLite would rewrite it with its job's row at each renewal of a lease.
JOB_CALLS = sa.Table(
    "job_calls",
    METADATA,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("document", sa.LargeBinary, nullable=False),
)
JOB_UPLOADS = sa.Table("job_uploads", METADATA, sa.Column("id", sa.String, primary_key=True))
PENDING = sa.Table(
    "pending",
    METADATA,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("shelf", sa.String, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
)
KEYS = sa.Table(
    "keys",
    METADATA,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("label", sa.String, nullable=False),
    sa.Column("created", sa.String, nullable=False),
    sa.Column("revoked", sa.Boolean, nullable=False),
    sa.Column("sha256", sa.LargeBinary, nullable=False),
)


def new_id() -> str:
    """Make an id that cannot be guessed, and is safe in a URL and as a file name."""
    return secrets.token_hex(12)


def open_catalog(path: Path) -> sa.Engine:
    """Open the SQLite database at `path`, creating or migrating it if need be."""
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": 30}
    )
    sa.event.listen(engine, "connect", _make_durable)
    with transaction(engine) as connection:
        if _revision(connection) != REVISION:
            _migrate(connection)
    return engine


@dataclass(frozen=True, slots=True)
class Entries:
    """The rows of one table, each with an `id` and a JSON `document`."""

    engine: sa.Engine
    table: sa.Table

    def find(self, id: str, field: str) -> Any:
        """Give one field of a row, or None if there is no such row."""
        with transaction(self.engine) as connection:
            return connection.scalar(_lookup(self.table, field), {"id": id})

    def get(self, id: str, field: str) -> Any:
        """Give one field of a row that must exist."""
        value = self.find(id, field)
        if value is None:
            raise self.absent(id)
        return value

    def page(self, limit: int, cursor: str | None, **fields: str) -> tuple[list[bytes], str | None]:
        """Give up to `limit` documents, newest first, and the cursor of the rest."""
        rows, following = self.rows(limit, cursor, **fields)
        return [row.document for row in rows], following

    def rows(
        self, limit: int, cursor: str | None, **fields: str
    ) -> tuple[Sequence[Any], str | None]:
        serial = self.table.c.serial
        query = self.table.select().filter_by(**fields).order_by(serial.desc()).limit(limit + 1)
        if cursor is not None:
            if not re.fullmatch(r"[0-9]{1,18}", cursor):
                raise InputError(
                    "invalid_cursor", f"{cursor!r} is not a cursor. Use the one that a page gave."
                )
            query = query.where(serial <= int(cursor))
        with transaction(self.engine) as connection:
            rows = connection.execute(query).all()
        following = str(rows[limit].serial) if len(rows) > limit else None
        return rows[:limit], following

    def absent(self, id: str) -> NotFoundError:
        noun = self.table.info["noun"]
        return NotFoundError(
            f"{noun}_not_found", f"There is no {noun} {id!r}. GET /{self.table.name} lists them."
        )


@cache
def _lookup(table: sa.Table, field: str) -> sa.Executable:
    """Building a statement takes as long as running it."""
    return sa.select(table.c[field]).where(table.c.id == sa.bindparam("id"))


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
        raise
    except sa.exc.DatabaseError as error:
        raise UnavailableError(
            "storage_unavailable", f"The catalog cannot be used: {error.orig}. Try again later."
        ) from error


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    # WAL can corrupt with several writers in the SQLite that common images ship. A rollback
    # journal that is kept between commits halves their cost, since no folder needs a sync.
    connection.execute("PRAGMA journal_mode = PERSIST")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _migrate(connection: sa.Connection) -> None:
    from alembic import command, config, util

    # Processes that start together queue here, and all but the first then find nothing to do.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "storage:migrations")
    try:
        command.upgrade(settings, REVISION)
    except util.CommandError as error:
        raise UnavailableError(
            "catalog_too_new", f"A newer gamserve wrote this catalog. Upgrade to open it. {error}"
        ) from error
