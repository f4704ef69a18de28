"""The service's key: given as a setting, or made at first start and kept with the data."""

import os
import secrets
import tempfile
from ipaddress import ip_address
from pathlib import Path

from service.settings import Settings

KEY_FILE = "api-key"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def ensure_key(settings: Settings) -> str | None:
    """Give the key that callers need. Only a service on loopback may be without one."""
    if settings.api_key is not None:
        return settings.api_key.get_secret_value()
    path = settings.data_dir / KEY_FILE
    key = path.read_text().strip() if path.exists() else None
    if key or is_loopback(settings.host):
        return key or None
    key = secrets.token_urlsafe(32)
    # A temporary file is its owner's alone from the start, and the rename shows it whole.
    with tempfile.NamedTemporaryFile("w", dir=settings.data_dir, delete=False) as draft:
        print(key, file=draft, flush=True)
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    return key
