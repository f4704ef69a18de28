import http.client

from soak.tables import ONE_ROW


def predict(api, model, **options):
    return api.post(f"/models/{model['id']}/predict", json=ONE_ROW, **options)


def fault(reply):
    return reply.status_code, reply.json().get("code")


def begin_upload(server, **headers):
    """Announce a body, and send none of it yet."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=10)
    connection.request("POST", "/datasets", headers={"Content-Length": str(2**20), **headers})
    return connection
