import pytest

from tests.cli.client import run
from tests.fixtures.provider import token_of


@pytest.fixture
def cli(live_server, vision):
    def as_user(user, *arguments, code=0):
        result = run(*arguments, url=f" {live_server.url}/api/v1/ ", token=token_of(user) + "\n")
        assert result.exit_code == code, result.output
        return result

    return as_user
