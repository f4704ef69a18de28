import http.client
from concurrent.futures import ThreadPoolExecutor

from soak.tables import ONE_ROW


def predict(api, model, **options):
    return api.post(f"/models/{model['id']}/predict", json=ONE_ROW, **options)


def bearer(key):
    return {"Authorization": f"Bearer {key}", "Connection": "close"}


def statuses(server, model, key=None):
    """From enough connections to reach every worker."""
    headers = key and bearer(key)
    with ThreadPoolExecutor(8) as callers:
        replies = callers.map(lambda _: predict(server.api, model, headers=headers), range(40))
        return {reply.status_code for reply in replies}


def fault(reply):
    return reply.status_code, reply.json().get("code")


def begin_upload(server, **headers):
    """Announce a body, and send none of it yet."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=10)
    connection.request("POST", "/datasets", headers={"Content-Length": str(2**20), **headers})
    return connection
