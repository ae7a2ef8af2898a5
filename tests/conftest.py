"""Fixtures for every test. No test reaches the network, a screen or the user's own settings."""

import os
import sys

import pytest
from hypothesis import settings

from oculoop.operations.projects import create_project

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))


@pytest.fixture
def project(tmp_path):
    with create_project(tmp_path / "project") as project:
        yield project


@pytest.fixture
def oculoop_cli(monkeypatch, capsys):
    """Run a command in this process, check its exit status, and return what it printed (.out, .err)."""
    from oculoop_app.cli.main import main

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["oculoop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == status, printed.err
        return printed

    return run
