"""`fmt` and the lint rules, on real trees and beside avsc."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from peers import AVREL, CORPUS, ROOT, avrel


def shown(path: Path) -> bytes:
    return subprocess.run([AVREL, "schema", "show", path], capture_output=True).stdout


def test_fmt_keeps_every_word_and_meaning_in_the_corpus(tmp_path: Path) -> None:
    endings = {".avsc", ".avpr", ".avdl", ".exavsc", ".yexavsc"}
    sources = [path.relative_to(CORPUS) for path in CORPUS.rglob("*") if path.suffix in endings]
    for source in sources:
        (tmp_path / source).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CORPUS / source, tmp_path / source)
    errors = subprocess.run([AVREL, "fmt", tmp_path], capture_output=True, text=True).stderr
    assert "cannot be formatted" not in errors
    assert subprocess.run([AVREL, "fmt", "--check", tmp_path], capture_output=True).stdout == b""
    changed = [it for it in sources if (tmp_path / it).read_bytes() != (CORPUS / it).read_bytes()]
    assert len(changed) > 400
    compiled = 0
    for source in changed:
        before, after = (
            Counter(re.sub(r"[\s,]", "", (it / source).read_text())) for it in (CORPUS, tmp_path)
        )
        assert before == after, source
        meaning = shown(CORPUS / source)
        assert shown(tmp_path / source) == meaning, source
        compiled += bool(meaning)
    assert compiled > 300


@pytest.mark.parametrize("tree", ["radar", "sysflow", "ga4gh/avdl"])
def test_default_lint_is_quiet_on_real_trees(tree: str) -> None:
    report = json.loads(avrel("check", CORPUS / "trees" / tree, "--format", "json"))
    assert report["errors"] == 0 and report["warnings"] <= 20


@pytest.mark.parametrize(
    "field",
    [
        {"type": ["null", "int"], "default": 1},
        {"type": "double", "default": "NaN"},
        {"type": "long", "default": 2**53 - 1},
        {"type": "long", "default": 2**53 - 2},
        {"type": []},
        {"type": {"type": "enum", "name": "E", "symbols": []}},
        {"type": "int", "name": "__proto__"},
        {"type": ["int", "null"], "default": 1},
    ],
    ids=str,
)
def test_portability_rules_agree_with_avsc(field: dict[str, object], tmp_path: Path) -> None:
    text = json.dumps({"type": "record", "name": "R", "fields": [{"name": "a"} | field]})
    (tmp_path / "r.avsc").write_text(text)
    script = f"const type = require('avsc').Type.forSchema({text}); type.toBuffer(type.random())"
    fails = subprocess.run(["node", "-e", script], cwd=ROOT / "interop/node", capture_output=True).returncode
    assert json.loads(avrel("check", tmp_path, "--format", "json"))["warnings"] == fails
