"""The registry under wrk, beside nginx for reads and bare SQLite commits for writes."""

import json
import re
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from measure import TARGET, heading, row
from servers import Postgres, Registry, free_port

SECONDS, ROUNDS = 1, 5
NGINX = """
daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; keepalive_requests 100000000; default_type application/vnd.schemaregistry.v1+json;
    server { listen 127.0.0.1:%d; %s }
}
"""
POST = 'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n'
# Every request is a new schema, and every tenth a new subject.
REGISTER = """
local count = 0
function request()
    count = count + 1
    local path = "/subjects/new-%s-" .. math.floor(count / 10) .. "/versions"
    return wrk.format(nil, path, nil, (string.gsub([==[%s]==], "MARK", "%s-" .. count)))
end
"""


def schema(mark: object) -> str:
    fields = [{"name": f"field_{at}", "type": ["null", "string"], "default": None} for at in range(10)]
    return json.dumps({"type": "record", "name": "shop.Event", "doc": str(mark), "fields": fields})


def wrk(url: str, script: str = "", connections: int = 64) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as file:
        file.write(script)
        file.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", file.name, url]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rate = re.search(r"Requests/sec:\s*(\S+)", report)
    if not rate or "Non-2xx" in report:
        raise RuntimeError(report)
    return float(rate[1])


@contextmanager
def nginx(folder: Path, answers: dict[str, object]) -> Iterator[str]:
    """Answers from its configuration, which is faster than from files."""
    port, locations = free_port(), ""
    for path, answer in answers.items():
        text = json.dumps(answer, separators=(",", ":")).replace("\\", "\\\\")
        locations += f"location = {path} {{ return 200 '{text}'; }}\n"
    (folder / "nginx.conf").write_text(NGINX % (port, locations))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf"]) as server:
        try:
            time.sleep(0.3)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def bare_commits(path: Path) -> float:
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (text)")
    text, count, start = schema(0), 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS:
        database.execute("INSERT INTO t VALUES (?)", [text])
        count += 1
    database.close()
    path.unlink()
    return count / seconds


def fill(store: object, count: int) -> None:
    with Registry(store) as node, ThreadPoolExecutor(4) as pool:

        def add(subject: int) -> None:
            connection = node.connect()
            for version in range(min(count, 50)):
                assert connection.register(f"s{subject}", schema((subject, version)))[0] == 200

        list(pool.map(add, range(max(count // 50, 1))))


def measure(name: str, store: object, count: int, folder: Path) -> None:
    fill(store, count)
    start = time.perf_counter()
    with Registry(store) as node:
        ready = time.perf_counter() - start
        resident = int(Path(f"/proc/{node.process.pid}/statm").read_text().split()[1]) / 256
        connection, body = node.connect(), {"schema": schema((0, 0))}
        answers = {path: connection.get(path) for path in ["/schemas/ids/1", "/subjects/s0/versions/latest"]}
        answers["/subjects/s0"] = connection.call("POST", "/subjects/s0", body)[1]
        scripts, cells = ["", "", f"{POST}wrk.body = [==[{json.dumps(body)}]==]"], []
        with nginx(folder, answers) as peer:
            for path, script in zip(answers, scripts, strict=True):
                rounds = [(wrk(node.url + path, script), wrk(peer + path, script)) for _ in range(ROUNDS)]
                cells.append(compared(rounds))
        template = json.dumps({"schema": schema("MARK")})
        writers = [POST + REGISTER % (turn, template, turn) for turn in range(ROUNDS)]
        cells.append(compared([(wrk(node.url, it, 8), bare_commits(folder / "bare")) for it in writers]))
    row(name, f"{count:,}", *cells, f"{ready * 1000:.0f} ms", f"{resident:.0f} MiB")


def compared(rounds: list[tuple[float, float]]) -> str:
    ours, theirs = map(max, zip(*rounds, strict=True))
    return f"{ours:,.0f} ({ours / theirs:.0%})"


def main() -> None:
    heading("Store", "Versions", "By id", "Latest", "Look-up", "Register", "Ready", "Idle")
    # Under the build folder, since a temporary one may be in memory.
    with tempfile.TemporaryDirectory(dir=TARGET) as name, Postgres() as postgres:
        folder = Path(name)
        for count in (1_000, 100_000):
            measure("SQLite", folder / f"{count}.sqlite", count, folder)
        measure("PostgreSQL", postgres.new_database(), 1_000, folder)


if __name__ == "__main__":
    main()
