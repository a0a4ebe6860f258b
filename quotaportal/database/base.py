"""Django's PostgreSQL backend, with a deadline on each answer.

The client has to keep the time. A frozen server enforces no `statement_timeout`, and its kernel still answers TCP
keep-alives. Every way in which the database can be out is raised as OperationalError.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg import errors, generators
from psycopg.pq import Format, TransactionStatus

LEASE_SECONDS = 15  # A process that is silent for this long loses its locks.
CHECK_SECONDS = 2  # For the `SELECT 1` with which Django tries a connection that it has kept.
PAUSE_SECONDS = 1  # After a server left a new connection unanswered.
TIMESTAMPTZ_OID = psycopg.adapters.types["timestamptz"].oid

_READ_TIME = psycopg.adapters.get_loader(TIMESTAMPTZ_OID, Format.TEXT)
_seconds = ContextVar[float | None]("seconds", default=None)


@contextmanager
def timeout(seconds: float) -> Iterator[None]:
    """Wait this long for each answer. Outside such a block, as in a migration or a download, there is no limit."""
    before = _seconds.set(seconds)
    try:
        yield
    finally:
        _seconds.reset(before)


class Session(psycopg.Connection[Any]):
    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        """Every exchange with the server goes through here. One that shows it to be out closes the connection."""
        options.setdefault("timeout", _seconds.get())
        try:
            return super().wait(gen, *args, **options)
        except psycopg.Error as error:
            if self.pgconn.transaction_status == TransactionStatus.ACTIVE:
                self.close()
                raise errors.ConnectionTimeout("PostgreSQL did not answer in time") from None
            if isinstance(error, errors.IdleInTransactionSessionTimeout) or self._is_read_only(error):
                self.close()  # After a failover, the same address leads to the new primary.
                raise psycopg.OperationalError(str(error)) from error
            raise

    def _is_read_only(self, error: psycopg.Error) -> bool:
        if isinstance(error, errors.FeatureNotSupported):  # A standby's answer about an unlogged table.
            return self.info.parameter_status("in_hot_standby") == "on"
        return isinstance(error, errors.ReadOnlySqlTransaction)

    def ping(self) -> None:
        """Send an empty query. Unlike `execute` this never begins a transaction, so any thread may at any time."""
        with self.lock:
            self.pgconn.send_query(b"")
            for result in self.wait(generators.execute(self.pgconn), timeout=LEASE_SECONDS):
                if result.error_message:
                    raise psycopg.OperationalError(result.get_error_message())


class DatabaseWrapper(base.DatabaseWrapper):
    Database = SimpleNamespace(**vars(psycopg) | {"connect": Session.connect})  # type: ignore[assignment]
    leased = False
    paused_until = 0.0  # For all threads, so that the requests that queued up during one wait do not each wait again.

    def get_new_connection(self, conn_params: dict[str, Any]) -> Session:
        if self.leased:
            raise psycopg.OperationalError("the session that held this process's locks has ended")
        if time.monotonic() < self.paused_until:
            raise psycopg.OperationalError("PostgreSQL did not answer a moment ago")
        try:
            session = super().get_new_connection(conn_params | {"autocommit": True})
            if _seconds.get():
                # Not as options of the connection, which PgBouncer refuses. The last stops a query that was given up.
                session.execute(
                    f"SET idle_in_transaction_session_timeout = '{LEASE_SECONDS}s';"
                    f"SET tcp_user_timeout = '{LEASE_SECONDS}s'; SET client_connection_check_interval = '1s'"
                )
        except errors.ConnectionTimeout:
            DatabaseWrapper.paused_until = time.monotonic() + PAUSE_SECONDS
            raise
        return session

    def create_cursor(self, name: str | None = None) -> Any:
        """Django reads times in Python, to set their zone. The session's is UTC, so psycopg's C code will do."""
        cursor = super().create_cursor(name)
        cursor.adapters.register_loader(TIMESTAMPTZ_OID, _READ_TIME)
        return cursor

    def is_usable(self) -> bool:
        with timeout(CHECK_SECONDS):
            return super().is_usable()
