"""The `oculoop` command. Importing a module of this package registers its commands."""

import importlib
import io
import pkgutil
import sys

import oculoop_app.cli
from oculoop.errors import OculoopError
from oculoop_app.cli.common import app, warn

for module in pkgutil.iter_modules(oculoop_app.cli.__path__, "oculoop_app.cli."):
    importlib.import_module(module.name)


def main() -> None:
    # Redirected output would get the system's code page, which cannot spell every name.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="oculoop")
    except (OculoopError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(1)
