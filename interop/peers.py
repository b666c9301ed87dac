"""Runs avrel and the Java peer."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CORPUS = Path(os.environ["AVREL_SHARED"]) / "corpus"
AVREL = os.environ["AVREL"]
JARS = f"{os.environ['AVRO_JARS']}/*"


def avrel(*args: object, stdin: bytes = b"") -> bytes:
    done = subprocess.run([AVREL, *map(str, args)], input=stdin, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def valid_schemas() -> list[str]:
    cases = map(json.loads, (CORPUS / "generated/schemas.jsonl").read_text().splitlines())
    texts = [case["schema"] for case in cases if case["valid"]]
    texts += [path.read_text() for path in (CORPUS / "apache-avro/schemas").glob("*.avsc")]
    assert len(texts) > 100
    return texts


class JavaError(Exception):
    pass


class Java:
    def __init__(self) -> None:
        command = ["java", "-Dslf4j.internal.verbosity=ERROR", "-cp", JARS, ROOT / "interop/java/Peer.java"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __call__(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
        self.process.stdin.flush()
        answer = json.loads(self.process.stdout.readline())
        if "error" in answer:
            raise JavaError(answer["error"])
        return answer["result"]
