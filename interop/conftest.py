from collections.abc import Iterator

import pytest
from peers import Java


@pytest.fixture(scope="session")
def java() -> Iterator[Java]:
    peer = Java()
    yield peer
    peer.process.communicate()
