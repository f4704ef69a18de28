"""What each subcommand of `gamserve` does."""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from service import logs
from service.keys import is_loopback
from service.settings import Settings
from storage.backup import back_up
from storage.keys import KeyScope
from storage.store import CATALOG_FILE, Store


def serve(settings: Settings) -> None:
    # Here, once, what the workers would otherwise race to do.
    with closing(Store(settings.data_dir)) as store:
        if not (is_loopback(settings.host) or settings.api_key or store.keys.all()):
            key = store.keys.add("admin", "made at first start")
            print(f"Admin key, shown this once: {key}", file=sys.stderr)
    # numba keeps compiled kernels beside their source, which an installed copy may not allow.
    # Such a user may have no home either, where matplotlib would keep its list of fonts.
    if not os.access(Path(__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir.resolve() / "kernels"))
        os.environ.setdefault("MPLCONFIGDIR", str(settings.data_dir.resolve() / "fonts"))
    # uvicorn raises SIGTERM again once it has drained, which would otherwise skip the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with TemporaryDirectory(prefix="gamserve-metrics-") as counts:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        uvicorn.run(
            "service.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            log_config=logs.CONFIG,
            access_log=False,
            ws="none",
            proxy_headers=False,
            server_header=False,
            # The default of 5 seconds takes a worker that is importing on a busy machine for hung.
            timeout_worker_healthcheck=60,
        )


def add_key(settings: Settings, scope: KeyScope, label: str) -> None:
    """Only the key goes to standard output, so that a script can take it."""
    with closing(Store(settings.data_dir)) as store:
        print(store.keys.add(scope, label))
        print(f"This {scope} key, for {store.root}, is shown this once.", file=sys.stderr)


def list_keys(settings: Settings) -> None:
    with _existing(settings) as store:
        for key in store.keys.all():
            state = "revoked" if key.revoked else "active"
            print(f"{key.id}  {key.scope:7}  {state:7}  {key.created}  {key.label}".rstrip())


def revoke_key(settings: Settings, id: str) -> None:
    with _existing(settings) as store:
        store.keys.revoke(id)


def backup(settings: Settings, target: str) -> None:
    with _existing(settings) as store:
        missing = back_up(store, Path(target))
    if missing:
        sys.exit(
            "\n".join(["The backup has all but these files, which are lost:", *map(str, missing)])
        )


def _existing(settings: Settings) -> closing[Store]:
    """A mistyped folder must not pass for an empty store."""
    if not (settings.data_dir / CATALOG_FILE).exists():
        sys.exit(f"{settings.data_dir} has no catalog. Name the service's folder with --data-dir.")
    return closing(Store(settings.data_dir))
