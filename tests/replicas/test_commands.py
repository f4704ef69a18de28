"""What an operator sees of a shared store, and of a mistake in naming one."""

import os
import subprocess
import sys

import pytest

from tests.server import free_port

WITHOUT_EXTRAS = """
import sys
sys.modules["psycopg"] = sys.modules["obstore"] = None
from service.cli import main
main()
"""


@pytest.fixture
def gamserve(tmp_path):
    def gamserve(*arguments, program=("-m", "service"), **settings):
        variables = {f"GAMSERVE_{name.upper()}": value for name, value in settings.items()}
        command = [sys.executable, *program, *arguments, "--data-dir", tmp_path / "data"]
        environment = os.environ | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return gamserve


def test_keys_need_the_catalog_alone(gamserve, postgres, tmp_path):
    url = postgres.new_url()
    assert "no catalog" in gamserve("keys", "list", catalog_url=url).stderr
    added = gamserve("keys", "add", catalog_url=url)
    assert added.stdout.split("_")[1] in gamserve("keys", "list", catalog_url=url).stdout
    assert postgres.password not in added.stderr
    assert list(tmp_path.iterdir()) == []


def test_backup_says_what_to_use_instead(gamserve, postgres, tmp_path):
    assert "pg_dump" in gamserve("backup", tmp_path / "copy", catalog_url=postgres.url).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named(gamserve):
    url = f"postgresql://127.0.0.1:{free_port()}/none"
    refused = gamserve("keys", "list", program=("-c", WITHOUT_EXTRAS), catalog_url=url)
    assert "pip install 'gamserve[postgres]'" in refused.stderr
    assert "Traceback" not in refused.stderr
