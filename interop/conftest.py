import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from peers import Java
from servers import Postgres, Registry

# A developer's own settings would send the tests to their servers.
for name in list(os.environ):
    if name.startswith(("AVREL_REGISTRY_", "AVREL_BROKERS", "AVREL_KAFKA_", "AVREL_RPC_", "AVREL_STORE")):
        del os.environ[name]


@pytest.fixture(scope="session")
def java() -> Iterator[Java]:
    peer = Java()
    yield peer
    peer.process.communicate()


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    # Tests kill only processes, which loses no write. After that, syncing every file can take a minute.
    with Postgres(syncs=False) as server:
        yield server


@pytest.fixture
def registry(tmp_path: Path) -> Iterator[Registry]:
    with Registry(tmp_path / "registry.sqlite") as node:
        yield node
