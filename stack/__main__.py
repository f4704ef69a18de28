"""Start PostgreSQL, SeaweedFS, a Dask cluster and two replicas, until Ctrl-C deletes it all."""

import argparse
import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from stack.postgres import postgres
from stack.program import NotInstalledError
from stack.seaweed import seaweed
from stack.whole import whole_stack

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m stack", description=__doc__)
    parser.add_argument("--ports", type=int, nargs="+", default=[8001, 8002], help="a replica each")
    ports = parser.parse_args().ports
    # Any other setting is passed on, so that it can be tried here.
    settings = {
        name.removeprefix("GAMSERVE_").lower(): value
        for name, value in os.environ.items()
        if name.startswith("GAMSERVE_") and name not in ("GAMSERVE_PORT", "GAMSERVE_HOST")
    }
    for each in _ENDINGS:
        signal.signal(each, _end)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        folder = Path(running.enter_context(TemporaryDirectory(prefix="gamserve-stack-")))
        print(f"Starting, with logs in {folder}", flush=True)
        catalog, files = running.enter_context(postgres()), running.enter_context(seaweed())
        stack = running.enter_context(whole_stack(folder, catalog, files, ports, **settings))
        urls = " and ".join(replica.url for replica in stack.replicas)
        print(f"Ready at {urls}. Ctrl-C stops it all, and deletes its data.", flush=True)
        while True:
            signal.pause()


def _end(*_: object) -> None:
    """A second signal would cut the stopping short, and leave servers running."""
    for each in _ENDINGS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    try:
        main()
    except (NotInstalledError, RuntimeError) as error:
        sys.exit(str(error))
