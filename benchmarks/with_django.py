"""The steps that need Django, run as a process with a rig's settings. Each prints JSON."""

import json
import logging
import secrets
import sys
from datetime import timedelta
from functools import partial
from timeit import timeit
from unittest import mock

from quotaportal.startup import start_django

start_django()
logging.disable(logging.INFO)

from django.conf import settings  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.db.backends.postgresql import base as stock  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from apps.accounts import tokens  # noqa: E402
from apps.accounts.actions import save_account  # noqa: E402
from apps.accounts.models import Scope  # noqa: E402
from apps.approvals.models import Request  # noqa: E402
from benchmarks.scale.filling import fill  # noqa: E402
from benchmarks.scale.latency import medians  # noqa: E402
from quotaportal import bulk  # noqa: E402
from quotaportal.database import base as ours  # noqa: E402


def prepare() -> dict[str, dict[str, str]]:
    """Migrate, and give each role a token and a session."""
    call_command("migrate", verbosity=0, skip_checks=True)
    people = {}
    for role in ("requester", "approver", "auditor", "admin", "colleague"):
        user, client = save_account(f"{role}@example.org", actor="rig"), Client()
        if role == "requester":  # For the page that changes it.
            user.set_password(secrets.token_urlsafe())
            user.save()
        client.force_login(user)
        expiry = timezone.now() + timedelta(days=1)
        _token, secret = tokens.create(actor=user, name="rig", scopes=Scope.values, expires_at=expiry)
        people[role] = {
            "Authorization": f"Bearer {secret}",
            "Cookie": f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}",
        }
    return people


def count(calls: str) -> list[int]:
    """The queries that each of a list of [headers, path] takes."""
    counts = []
    for headers, path in json.loads(calls):
        client = Client(headers={"Host": "127.0.0.1", "Authorization": headers["Authorization"]})
        client.cookies.load(headers["Cookie"])
        client.get("/api/v1/me/")  # A token's first use in a minute is recorded.
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path, follow=True)
            assert response.status_code == 200, path
            response.getvalue()  # A download makes its queries as it is read.
        counts.append(len(queries))
    return counts


def read_rows() -> list[float]:
    """The seconds to read one request: with Django as it comes, with our backend, and with `bulk.select`."""

    def with_backend() -> list[Request]:
        return list(Request.objects.order_by())

    def as_it_comes() -> list[Request]:
        with mock.patch.object(ours.DatabaseWrapper, "create_cursor", stock.DatabaseWrapper.create_cursor):
            return with_backend()

    ways, rows = (as_it_comes, with_backend, partial(bulk.select, Request, "")), Request.objects.count()
    return [seconds / rows for seconds in medians(*(partial(timeit, way, number=1) for way in ways))]


if __name__ == "__main__":
    steps = {"prepare": prepare, "count": count, "fill": fill, "read_rows": read_rows}
    print(json.dumps(steps[sys.argv[1]](*sys.argv[2:])))
