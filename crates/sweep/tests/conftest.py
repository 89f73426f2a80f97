"""`REFLOAT` names the program. It gets nothing of the caller's environment, and only addresses on loopback."""

import json
import logging
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

os.environ.update(AWS_EC2_METADATA_DISABLED="true", MOTO_EC2_LOAD_DEFAULT_AMIS="false", NO_PROXY="*", no_proxy="*")
os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
logging.getLogger("werkzeug").setLevel(logging.ERROR)

# moto reads its settings when it is imported.
from front import REGION, Clients, Front


class Sweep:
    def __init__(self, front: Front, home: Path) -> None:
        self.environment = {
            "HOME": str(home),
            "AWS_ENDPOINT_URL": front.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": REGION,
            # The limit only ends a test that has failed.
            "REFLOAT_TIMEOUT": "3m",
        }

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command, pipe = [os.environ["REFLOAT"], "sweep", *arguments], subprocess.PIPE
        return subprocess.Popen(command, env=self.environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def __call__(self, *arguments: str, code: int = 0, says: str = "") -> str:
        process = self.start(*arguments)
        out, err = process.communicate()
        print(f"$ refloat sweep {' '.join(arguments)}\n{err}{out}exit {process.returncode}\n")
        assert process.returncode == code and says in out + err
        return out

    def installs(self, *arguments: str) -> dict[str, Any]:
        return {one["id"]: one for one in json.loads(self("--dry-run", "-o", "json", *arguments))["installs"]}


@pytest.fixture(scope="session")
def servers() -> Front:
    return Front()


@pytest.fixture
def front(servers: Front) -> Front:
    servers.reset()
    return servers


@pytest.fixture
def aws(front: Front) -> Clients:
    """moto itself, for setting the stage."""
    return front.bare


@pytest.fixture
def sweep(front: Front, tmp_path: Path) -> Sweep:
    return Sweep(front, tmp_path)
