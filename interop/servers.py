"""Starts registries, PostgreSQL and Kafka on loopback, for the tests and the benchmarks."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.003)


class Postgres:
    """A cluster of its own, so that a test may restart it."""

    def __init__(self, syncs: bool = True) -> None:
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.folder = Path(tempfile.mkdtemp())
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        port = free_port()
        self.url = f"postgres://avrel@127.0.0.1:{port}"
        self.numbers = itertools.count()
        self.run("initdb", "--no-sync", "-U", "avrel", "-A", "trust", "-E", "UTF8", "-D", "data")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write(f"fsync = {syncs}\n")
        self.start()

    def run(self, program: str, *args: str) -> None:
        command = [str(self.bin / program), *args]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.run("pg_ctl", "-D", "data", "-l", "log", "start")

    def crash(self) -> None:
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def new_database(self) -> str:
        name = f"store{next(self.numbers)}"
        self.run("psql", f"{self.url}/postgres", "-c", f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)


class Registry:
    """One `avrel registry serve` process. `launcher` is a command to run it through."""

    def __init__(self, store: object, *flags: object, launcher: Sequence[str] = ()) -> None:
        command = [os.environ["AVREL"], "registry", "serve", "--listen", "127.0.0.1:0", "--store", store]
        self.log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.process = subprocess.Popen([*launcher, *map(str, [*command, *flags])], stderr=self.log)
        while "\n" not in (text := self.logged()):
            assert self.process.poll() is None, self.logged()
            time.sleep(0.002)
        self.url: str = json.loads(text.splitlines()[0])["url"]

    def logged(self) -> str:
        return Path(self.log.name).read_text()

    def connect(self) -> "Connection":
        return Connection(self.url.removeprefix("http://"), timeout=60)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.log.close()


class Connection(HTTPConnection):
    def call(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        text = None if body is None else json.dumps(body).encode()
        self.request(method, path, text, {"Content-Type": "application/json"})
        response = self.getresponse()
        return response.status, json.load(response)

    def get(self, path: str) -> Any:
        status, answer = self.call("GET", path)
        assert status == 200, answer
        return answer

    def register(self, subject: str, schema: str) -> tuple[int, Any]:
        return self.call("POST", f"/subjects/{subject}/versions", {"schema": schema})


class Kafka:
    """The brokers in AVREL_TEST_BROKERS, or else librdkafka's mock cluster in a process of its own."""

    MOCK = """
import sys, confluent_kafka
owner = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 3})
print(*(f"{it.host}:{it.port}" for it in owner.list_topics().brokers.values()), flush=True)
sys.stdin.read()
"""

    def __init__(self, is_mock: bool = False) -> None:
        self.brokers = "" if is_mock else os.environ.get("AVREL_TEST_BROKERS", "")
        self.mock = None
        if not self.brokers:
            command = [sys.executable, "-c", self.MOCK]
            self.mock = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            assert self.mock.stdout
            self.brokers = self.mock.stdout.readline().strip()

    def new_topic(self) -> str:
        """With four partitions, which is what the mock gives a topic that it is asked about."""
        name, admin = f"avrel-{uuid.uuid4().hex[:12]}", AdminClient({"bootstrap.servers": self.brokers})
        if self.mock:
            Producer({"bootstrap.servers": self.brokers}).list_topics(name)
        else:
            admin.create_topics([NewTopic(name, 4)])[name].result()
        return name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.mock:
            self.mock.communicate()
