"""The registry's promises, under crashes, races and a full disk."""

import itertools
import json
import os
import random
import resource
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path

import pytest
from peers import ROOT
from servers import Postgres, Registry, wait_until

# Subject, version, id and schema.
Version = tuple[str, int, int, str]


def record(*fields: dict[str, object], **attributes: object) -> str:
    return json.dumps({"type": "record", "name": "R", **attributes, "fields": fields}, separators=(",", ":"))


def stored(node: Registry) -> set[Version]:
    connection, found = node.connect(), set()
    for subject in connection.get("/subjects"):
        listed = connection.get(f"/schemas?subjectPrefix={subject}")
        found |= {(it["subject"], it["version"], it["id"], it["schema"]) for it in listed}
    return found


def assert_keeps(node: Registry, acknowledged: list[Version]) -> None:
    found = stored(node)
    assert set(acknowledged) <= found
    ids, schemas = {it[2] for it in found}, {it[3] for it in found}
    assert len(ids) == len(schemas) == len({it[2:] for it in found})


def write_until_failure(node: Registry, writer: str) -> list[Version]:
    connection, acknowledged = node.connect(), []
    for number in itertools.count():
        subject, schema = f"{writer}-{number // 100}.", record(doc=f"{writer} {number}")
        try:
            status, answer = connection.register(subject, schema)
        except (OSError, HTTPException):
            break
        if status != 200:
            assert answer["error_code"] == 50001
            break
        acknowledged.append((subject, answer["version"], answer["id"], schema))
    return acknowledged


def test_the_api_suite_passes_on_postgresql(postgres: Postgres) -> None:
    command = ["cargo", "test", "--locked", "--quiet", "--workspace", "--test", "api"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"AVREL_TEST_POSTGRES": postgres.url}, check=True)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_fifty_kills_lose_nothing_and_repeat_no_id(kind: str, postgres: Postgres, tmp_path: Path) -> None:
    store = tmp_path / "store.sqlite" if kind == "sqlite" else postgres.new_database()
    delays, acknowledged = random.Random(1), []
    for turn in range(50):
        with Registry(store) as node, ThreadPoolExecutor() as pool:
            writers = [pool.submit(write_until_failure, node, f"{turn}-{at}") for at in range(4)]
            wait_until(lambda: '"status":200' in node.logged())
            time.sleep(delays.uniform(0, 0.06))
            node.process.kill()
            acknowledged += [version for writer in writers for version in writer.result()]
    assert len(acknowledged) > 50
    with Registry(store) as node:
        assert_keeps(node, acknowledged)


def test_racing_nodes_agree_and_admit_one_of_two_incompatible_versions(postgres: Postgres) -> None:
    store = postgres.new_database()
    with Registry(store) as one, Registry(store) as other, ThreadPoolExecutor() as pool:
        connections = [one.connect(), other.connect()]

        def race(subject: str, *schemas: str) -> list[tuple[int, dict[str, object]]]:
            return list(pool.map(lambda it, schema: it.register(subject, schema), connections, schemas))

        for number in range(100):
            subject, base = f"s{number}", record(doc=str(number))
            first, second = race(subject, base, base)
            assert first == second and first[0] == 200
            # Each is compatible with the base, and neither with the other.
            text = record({"name": "x", "type": "string", "default": ""}, doc=str(number))
            flag = record({"name": "x", "type": "boolean", "default": False}, doc=str(number))
            assert sorted(status for status, _ in race(subject, text, flag)) == [200, 409]
            assert [it.get(f"/subjects/{subject}/versions") for it in connections] == [[1, 2]] * 2
        assert stored(one) == stored(other)
        assert sorted(it[2] for it in stored(one)) == list(range(1, 201))


def test_nodes_recover_when_the_database_restarts(postgres: Postgres) -> None:
    store = postgres.new_database()
    with Registry(store) as one, Registry(store) as other, ThreadPoolExecutor() as pool:
        assert one.connect().register("first.", '"int"')[0] == 200
        writers = [pool.submit(write_until_failure, node, name) for node, name in [(one, "a"), (other, "b")]]
        wait_until(lambda: all(node.logged().count('"status":200') > 5 for node in (one, other)))
        postgres.crash()
        try:
            acknowledged = [version for writer in writers for version in writer.result()]
            connection = one.connect()
            assert connection.call("GET", "/health")[0] == 503
            assert connection.get("/schemas/ids/1")["schema"] == '"int"'
            assert connection.call("GET", "/schemas/ids/999999")[0] == 500
        finally:
            postgres.start()
        for node, schema in [(one, '"long"'), (other, '"float"')]:
            assert node.connect().register(f"after{len(schema)}.", schema)[0] == 200
        assert_keeps(one, acknowledged)
        assert stored(one) == stored(other)


def test_a_full_disk_gives_an_error_and_loses_nothing(tmp_path: Path) -> None:
    store = tmp_path / "store.sqlite"
    # A limit on file size fails a write as a full disk does, and needs no mount.
    launcher = ["bash", "-c", 'trap "" XFSZ; ulimit -S -f 300; exec "$@"', "bash"]
    with Registry(store, launcher=launcher) as node:
        acknowledged = write_until_failure(node, "before")
        assert acknowledged and stored(node) == set(acknowledged)
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))
        status, answer = node.connect().register("after.", '"int"')
        assert status == 200
    with Registry(store) as node:
        assert stored(node) == {*acknowledged, ("after.", 1, answer["id"], '"int"')}


def test_shutdown_finishes_a_request_in_flight(registry: Registry) -> None:
    connection, body = registry.connect(), json.dumps({"schema": '"int"'}).encode()
    connection.putrequest("POST", "/subjects/s/versions")
    connection.putheader("Content-Length", len(body))
    connection.putheader("Expect", "100-continue")
    connection.endheaders()
    # The invitation to send the body shows that the request is being handled.
    connection.sock.recv(1, socket.MSG_PEEK)
    registry.process.terminate()
    time.sleep(0.1)
    connection.send(body)
    assert json.load(connection.getresponse())["id"] == 1
    assert registry.process.wait(30) == 0
