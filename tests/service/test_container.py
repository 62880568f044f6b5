"""The Dockerfile and the compose file, as far as they can be checked without an engine."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.service.servers import free_port
from unseen.settings import Settings

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_the_build_is_locked_and_is_sent_just_what_it_copies():
    copied = {name for line in re.findall(r"^COPY ([^-].*)", DOCKERFILE, re.M) for name in line.split()[:-1]}
    ignored = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in ignored
    assert copied == {line[1:] for line in ignored if line.startswith("!")}
    assert all((ROOT / name).exists() for name in copied)
    assert set(re.findall(r"uv sync (\S+)", DOCKERFILE)) == {"--frozen"}


def test_the_image_runs_as_the_owner_of_its_volume_who_is_not_root():
    (user,) = re.findall(r"^USER (\d+)$", DOCKERFILE, re.M)
    assert int(user) > 0
    assert f"--uid {user} " in DOCKERFILE
    assert "UNSEEN_DATA_DIR=/data" in DOCKERFILE
    assert SERVICES["unseen"]["volumes"] == ["results:/data"]


def test_every_variable_is_a_setting():
    assert {name.lower() for name in re.findall(r"UNSEEN_(\w+)", DOCKERFILE + COMPOSE)} <= set(Settings.model_fields)


@pytest.mark.parametrize("listening", [True, False])
def test_the_health_check(server, listening):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.M)[1])
    environment = os.environ | {"UNSEEN_PORT": str(server.settings["port"] if listening else free_port())}
    check = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert check.returncode == (0 if listening else 1)


def test_compose_publishes_on_loopback_and_keeps_dask_private():
    (port,) = SERVICES["unseen"]["ports"]
    assert port.startswith("127.0.0.1:")
    assert SERVICES["unseen"]["environment"]["UNSEEN_ALLOWED_HOSTS"].endswith(":-localhost}")
    assert yaml.safe_load(COMPOSE)["networks"]["cluster"]["internal"]
    for name in ("scheduler", "worker"):
        assert (SERVICES[name]["networks"], SERVICES[name]["profiles"]) == (["cluster"], ["dask"])
        assert not {"ports", "volumes", "env_file", "container_name"} & set(SERVICES[name])
