"""Lets the tests, and the programs that they run, find the build as if it were installed."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["CLVISION_BUILD"]).resolve()
TOP = Path(__file__).resolve().parents[2]

for variable, folders in {
    "GI_TYPELIB_PATH": [BUILD / "common"],
    "LD_LIBRARY_PATH": [BUILD / "common"],
    "PATH": [BUILD / "tools", BUILD / "tools/watch", BUILD / "examples", TOP / "examples"],
}.items():
    os.environ[variable] = os.pathsep.join(filter(None, [*map(str, folders), os.getenv(variable)]))


@pytest.fixture
def serve():
    """Stops a server or a program when the test ends."""
    servers = []
    yield lambda server: servers.append(server) or server
    for server in reversed(servers):
        server.stop()


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's folder, and checks its exit status."""

    def run(*command, status=0, **environment):
        result = subprocess.run(
            [str(word) for word in command],
            cwd=tmp_path,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "CRITICAL" not in result.stderr
        return result

    return run
