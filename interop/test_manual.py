"""Runs the commands of the manual as they are printed, but on ports of its own."""

import os
import re
import shutil
import signal
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path

import pytest
from peers import AVREL, ROOT
from servers import Kafka, Registry, free_port

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECORD = '{"type": "record", "name": "R", "fields": []}'
# The files that examples name and the tutorial does not make.
FILES = {
    "v1.avsc": RECORD,
    "v2.avsc": RECORD,
    "v3.avsc": RECORD,
    "today.jsonl": '{"id": 3, "gift": true}',
    "messages.jsonl": '{"entity": "Order", "data": {"id": 1}}',
    "order_service.avdl": "protocol P { error E { long order_id; } int find(long order_id) throws E; }",
    "schema/com/x/schema/type/Metadata.exavsc": """{"namespace": "com.x.schema.type", "name": "Metadata",
        "doc": "About an event.", "type": "record",
        "fields": [{"name": "id", "doc": "Its id.", "type": "long"}]}""",
}
PREPARE = """
avrel convert orders.jsonl orders.avro --schema schemas/order.avdl
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out chain.pem 2>/dev/null
"""
# A reader sees a server start before going on, and opens another terminal for one in the foreground.
SERVE = """
serve() {
    "$@" 2> "$$.log" &
    for _ in $(seq 300); do [[ -s $$.log ]] && break; sleep 0.02; done
    sleep 0.1
    kill -0 $! && rm "$$.log"
}
"""


def commands(page: Path) -> str:
    blocks = re.findall(r"^( *)```sh\n(.*?)^\1```", page.read_text(), re.DOTALL | re.MULTILINE)
    # CI itself runs the commands that build and test.
    return "".join(textwrap.dedent(block) for _, block in blocks if not block.startswith("cargo"))


def run(script: str, folder: Path, hosts: dict[str, str]) -> str:
    def serve(line: re.Match[str]) -> str:
        command = re.sub(r" --listen \S+", "", line[0]).split("#")[0].rstrip(" &")
        usual = "127.0.0.1:9090" if " rpc " in command else "localhost:8081"
        if "--tls-cert" in command:
            return f"serve {command} --listen 127.0.0.1:0 --store secured.sqlite"
        return f"serve {command} --listen {usual}"

    script = re.sub(r"^avrel (registry|rpc) serve.*", serve, script, flags=re.MULTILINE)
    script = re.sub(r"^(.*?) +# fails$", r"\1 && exit 9 || test $? = 1", script, flags=re.MULTILINE)
    script = re.sub(r"^exec ", "", script, flags=re.MULTILINE)
    for usual, own in hosts.items():
        script = script.replace(usual, own)
    identity = {
        f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    environment = os.environ | identity | {"PATH": f"{Path(AVREL).parent}:{os.environ['PATH']}"}
    log = folder.with_suffix(".log")
    with log.open("w") as out:
        command = ["bash", "-euo", "pipefail", "-c", SERVE + script]
        shell = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=out, stderr=out, process_group=0
        )
        try:
            status = shell.wait(60)
        finally:
            subprocess.run(
                ["kill", f"-{signal.SIGKILL.value}", "--", f"-{shell.pid}"], stderr=subprocess.DEVNULL
            )
    assert status == 0, log.read_text()
    return log.read_text()


@pytest.fixture(scope="module")
def hosts() -> Iterator[dict[str, str]]:
    with Kafka() as kafka:
        own = {usual: f"127.0.0.1:{free_port()}" for usual in ("localhost:8081", "127.0.0.1:9090")}
        yield own | {"localhost:9092": kafka.brokers}


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory: pytest.TempPathFactory, hosts: dict[str, str]) -> tuple[Path, str]:
    folder = tmp_path_factory.mktemp("tutorial")
    return folder / "shop", run(commands(ROOT / "docs/tutorial.md") + PREPARE, folder, hosts)


def test_the_tutorial_shows_what_it_says(tutorial: tuple[Path, str]) -> None:
    folder, output = tutorial
    for part in ('{"key":"2","value":', "topics: orders", "proof:", '"aliases": ["city"]', "Order_lines"):
        assert part in output
    assert "warning:" not in output and "warning[" not in output
    assert all((folder / it).exists() for it in ("build/shop/Order.avsc", "site/index.html"))


@pytest.mark.parametrize(
    "page", [it for it in PAGES if commands(it) and it.stem != "tutorial"], ids=lambda it: it.stem
)
def test_every_command_works(
    page: Path, tutorial: tuple[Path, str], hosts: dict[str, str], tmp_path: Path
) -> None:
    folder, script = tmp_path / "shop", commands(page)
    if page.stem == "README":
        folder.mkdir()
        shutil.copy(tutorial[0] / "orders.jsonl", folder)
    else:
        shutil.copytree(tutorial[0], folder)
    answers = re.findall(r'^{"message".*\n', page.read_text(), re.MULTILINE)
    for name, text in (FILES | {"answers.jsonl": "".join(answers)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if "avrel registry serve" not in script:
        script = "avrel registry serve\n" + script
    with Registry(tmp_path / "new.sqlite") as new:
        run(script, folder, hosts | {"old:8081": hosts["localhost:8081"], "http://new:8081": new.url})


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.stem)
def test_every_link_leads_somewhere(page: Path) -> None:
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
