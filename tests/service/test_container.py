"""What `make image` does not try: the health check, and the compose file."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness.servers import free_port
from unseen.settings import Settings

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_every_variable_is_a_setting():
    assert {name.lower() for name in re.findall(r"UNSEEN_(\w+)", DOCKERFILE + COMPOSE)} <= set(Settings.model_fields)


@pytest.mark.parametrize("listening", [True, False])
def test_the_health_check(server, listening):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.M)[1])
    environment = os.environ | {"UNSEEN_PORT": str(server.settings["port"] if listening else free_port())}
    check = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert check.returncode == (0 if listening else 1)


def test_compose_passes_on_the_token_as_it_is_so_that_an_empty_one_is_refused():
    assert SERVICES["unseen"]["environment"]["UNSEEN_TOKEN"] is None


def test_compose_publishes_on_loopback_and_keeps_dask_private():
    (port,) = SERVICES["unseen"]["ports"]
    assert port.startswith("127.0.0.1:")
    assert SERVICES["unseen"]["environment"]["UNSEEN_ALLOWED_HOSTS"].endswith(":-localhost}")
    assert yaml.safe_load(COMPOSE)["networks"]["cluster"]["internal"]
    for name in ("scheduler", "worker"):
        assert (SERVICES[name]["networks"], SERVICES[name]["profiles"]) == (["cluster"], ["dask"])
        assert not {"ports", "volumes", "env_file", "container_name"} & set(SERVICES[name])
