"""The `gamserve` command."""

import argparse
import os
import sys
from pathlib import Path

import uvicorn
from pydantic import ValidationError

from service import __version__
from service.keys import KEY_FILE, ensure_key
from service.settings import PREFIX, Settings

FLAGS = ("host", "port", "data_dir", "workers")


def main() -> None:
    arguments = vars(_parser().parse_args())
    # Worker processes read their settings from the environment, so the flags go there too.
    for flag in FLAGS:
        if arguments[flag] is not None:
            os.environ[PREFIX + flag.upper()] = arguments[flag]
    try:
        settings = Settings()
    except ValidationError as error:
        faults = (
            f"{PREFIX}{each['loc'][0]}".upper() + f": {each['msg']}" for each in error.errors()
        )
        sys.exit("\n".join(faults))
    try:
        _prepare(settings)
    except OSError as error:
        sys.exit(f"Cannot keep data in {settings.data_dir}: {error}. Choose another --data-dir.")
    _serve(settings)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gamserve", description="Fit and serve GAMs over HTTP.")
    parser.add_argument("--version", action="version", version=f"gamserve {__version__}")
    serve = parser.add_subparsers(required=True, dest="command").add_parser(
        "serve", help="start the service", epilog=f"Every setting is also a {PREFIX}* variable."
    )
    for flag in FLAGS:
        field = Settings.model_fields[flag]
        serve.add_argument(
            f"--{flag.replace('_', '-')}", help=f"{field.description} Default: {field.default}"
        )
    return parser


def _prepare(settings: Settings) -> None:
    """Do once what the workers would otherwise race to do."""
    from storage.store import Store  # Slow to import, and --help has no use for it.

    Store(settings.data_dir).close()
    if ensure_key(settings) and settings.api_key is None:
        print(f"Requests need the key in {settings.data_dir / KEY_FILE}", file=sys.stderr)
    # numba keeps compiled kernels beside their source, which an installed copy may not allow.
    if not os.access(Path(__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir.resolve() / "kernels"))


def _serve(settings: Settings) -> None:
    uvicorn.run(
        "service.app:create_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        access_log=settings.access_log,
        ws="none",
        proxy_headers=False,
        server_header=False,
        # The default of 5 seconds takes a worker that is importing on a busy machine for hung.
        timeout_worker_healthcheck=60,
    )
