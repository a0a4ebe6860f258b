"""A whole portal on loopback: real servers, and the same commands that production runs."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg
import urllib3
import yaml

from quotaportal.demo.options import isolated
from quotaportal.sandbox.control_plane import ControlPlane
from quotaportal.sandbox.host import HOST, free_port
from quotaportal.sandbox.process import Process
from quotaportal.sandbox.programs import find_programs
from quotaportal.sandbox.stores import Postgres, Redis

ROOT = Path(__file__).resolve().parent.parent
CLUSTER, GPU, PREFIX = "rig", "requests.nvidia.com/gpu", "quotas.statcan.gc.ca/"
OWNER = "requester@example.org"


def until(check: Callable[[], Any], seconds: float, what: str, pause: float = 0.1) -> Any:
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds:g} s for {what}")
        time.sleep(pause)
    return answer


class Rig:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder, self.cleanup, self.programs = folder, cleanup, find_programs()
        self.postgres, self.redis = Postgres(self.programs, folder / "db"), Redis(self.programs, folder / "redis")
        self.cluster = ControlPlane(self.programs, folder / "cluster")
        self.api, self.url = self.cluster.api, f"http://{HOST}:{free_port()}"
        self.environment = isolated(os.environ) | {
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "SECRET_KEY": secrets.token_urlsafe(50),
            "QUOTAPORTAL_URL": self.url,
            "QUOTAPORTAL_CONFIG": str(folder / "site.yaml"),
            "QUOTAPORTAL_LOG_FORMAT": "text",
            "PYTHONPATH": str(ROOT),
        }
        self.kubeconfig = self.cluster.portal_kubeconfig
        self.web = self.process("web", "--bind", self.url.removeprefix("http://"))
        self.web.stop_signal = signal.SIGINT
        self._http = urllib3.PoolManager(maxsize=8, retries=False, timeout=30)
        self.people: dict[str, dict[str, str]] = {}  # By role: the headers that sign a call in.

    def configure(self, **keys: Any) -> None:
        """Write the site file. Processes read it when they start."""
        site = {
            "clusters": {CLUSTER: {"mode": "manage", "kubeconfig": str(self.kubeconfig)}},
            "roles": {role: {"users": [f"{role}@example.org"]} for role in ("approver", "auditor", "admin")},
            "rate_limits": {"reads_per_minute": 10**6, "writes_per_minute": 10**6},
        }
        (self.folder / "site.yaml").write_text(yaml.safe_dump(site | keys))

    def start(self, **keys: Any) -> None:
        """Everything but the workers, beat and the watchers, with these keys in the site file."""
        for service in (self.cluster, self.redis, self.postgres):
            self.cleanup.callback(service.stop)
            service.start()
        self.configure(**keys)
        self.postgres.wait()
        self.people = self.with_django("prepare")
        self.web.start()
        self.redis.wait()
        self.cluster.wait()
        self.web.wait_until(self.serves)

    def process(self, command: str, *options: str, name: str = "") -> Process:
        arguments = [sys.executable, "-m", "quotaportal", command, *options]
        name = name or command
        process = Process(name, arguments, self.folder / f"{name}.log", self.environment | {"PGAPPNAME": name})
        self.cleanup.callback(process.stop, grace=1)
        return process

    def with_django(self, *arguments: str) -> Any:
        """Run a step of `benchmarks.with_django`, which needs Django and this rig's settings."""
        command = [sys.executable, "-m", "benchmarks.with_django", *arguments]
        return json.loads(subprocess.run(command, env=self.environment, stdout=subprocess.PIPE, check=True).stdout)

    def sql(self, query: str, *values: Any) -> list[Any]:
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else []

    def call(self, role: str, method: str, path: str, body: Any = None, **options: Any) -> urllib3.BaseHTTPResponse:
        """A path that starts with a slash is a page's; any other is a route's."""
        headers = self.people[role] | options.pop("headers", {})
        url = self.url + (path if path.startswith("/") else f"/api/v1/{path}")
        return self._http.request(method, url, json=body, headers=headers, **options)

    def rest(self, role: str, method: str, path: str, body: Any = None) -> Any:
        response = self.call(role, method, path, body)
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {response.data!r}")
        return response.json()

    def ask(self, cluster: str, profile: str, gpus: str) -> str:
        """Returns the request's id."""
        asked = {"cluster": cluster, "profile": profile, "resources": {GPU: gpus}, "reason": "A larger run"}
        return self.rest("requester", "POST", "requests/", asked)["id"]

    def wait_until_idle(self, profiles: int, seconds: float) -> None:
        """Until the portal knows that many Profiles, has been through each, and has nothing left to do.

        It is timed, so it asks cheaply: on one connection, and counting only once the queue is empty.
        """
        query = """
            SELECT count(*) FROM approvals_profileledger WHERE data->>'quota' = 'ours'
            AND NOT EXISTS (SELECT FROM approvals_profileledger WHERE due_at IS NOT NULL)
        """
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            until(lambda: connection.execute(query).fetchone() == (profiles,), seconds, "every quota", pause=0.25)

    def serves(self) -> bool:
        try:
            return self.call("admin", "GET", "me/").status == 200
        except urllib3.exceptions.HTTPError:
            return False


@contextmanager
def new_rig() -> Iterator[Rig]:
    with TemporaryDirectory(prefix="quotaportal-rig-") as folder, ExitStack() as cleanup:
        yield Rig(Path(folder), cleanup)


def megabytes(process: Process) -> float:
    """The resident memory of the largest process among it and its children."""
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss="], capture_output=True, text=True, check=True).stdout
    rows = [[int(word) for word in line.split()] for line in listed.splitlines()]
    return max(rss for pid, parent, rss in rows if process.pid in (pid, parent)) / 1024
