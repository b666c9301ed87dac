"""Wire verdicts beside Java's, and proofs read by Java."""

import json
import subprocess
from pathlib import Path

import psycopg
import pytest
from peers import AVREL, CORPUS, Java, JavaError, avrel
from servers import Postgres


def test_every_verdict_is_javas_and_java_fails_on_the_proofs(java: Java, tmp_path: Path) -> None:
    old, new, proofs, unproven = tmp_path / "old.avsc", tmp_path / "new.avsc", 0, 0
    for line in (CORPUS / "generated/compat.jsonl").read_text().splitlines():
        case = json.loads(line)
        writer, reader = json.dumps(case["writer"]), json.dumps(case["reader"])
        old.write_text(writer)
        new.write_text(reader)
        command = [AVREL, "breaking", new, "--against", old, "--grades", "wire", "--format", "json"]
        done = subprocess.run(command, capture_output=True)
        findings = json.loads(done.stdout)["findings"]
        assert (done.returncode, bool(findings)) == ((0, False) if case["compatible"] else (1, True)), line
        for finding in findings:
            if not finding["proof"]:
                assert "no value" in finding["no_proof"], line
                unproven += 1
                continue
            assert java("read", writer, writer, finding["proof"]["hex"]) is not None
            # Java's readers do not check names, even those of a union's branches (difference 1).
            if finding["rule"] != "name-changed" and not renames_a_branch(finding):
                with pytest.raises(JavaError):
                    java("read", writer, reader, finding["proof"]["hex"])
                proofs += 1
    assert proofs > 500
    assert unproven < 10


def renames_a_branch(finding: dict[str, str]) -> bool:
    written = finding["message"].partition("has no branch for `")[2]
    return written.partition("`")[0].rpartition(".")[2][:1].isupper()


def test_the_sql_of_diff_migrates_postgres(postgres: Postgres, tmp_path: Path) -> None:
    old, new = tmp_path / "old/a.avdl", tmp_path / "new/a.avdl"
    for path, text in [
        (old, "record T { int a; int b; array<int> c; }"),
        (new, 'record T { long @aliases(["a"]) z; string d = ""; map<int> e = {}; } record U { int u; }'),
    ]:
        path.parent.mkdir()
        path.write_text(text)

    def columns(*scripts: bytes) -> list[object]:
        with psycopg.connect(postgres.new_database()) as database:
            database.execute(b"".join(scripts))
            listing = "select table_name, column_name, data_type from information_schema.columns"
            return list(database.execute(f"{listing} where table_schema = 'public' order by 1, 2"))

    migration = avrel("diff", new.parent, "--against", old.parent, "--sql")
    before = avrel("gen", "sql", old)
    assert {("T", "b", "integer"), ("T_c", "value", "integer")} < set(columns(before, migration))
    assert columns(before, migration.replace(b"-- ", b"")) == columns(avrel("gen", "sql", new))
