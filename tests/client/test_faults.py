from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from gamserve_client import Client, NoAnswerError, ServiceError, connection, progress
from tests.client.relay import LOSE_REPLY, WITHHOLD_REPLY
from tests.server import eventually, free_port
from tests.service.jobs.following import ENDLESS, PATIENCE, models_of, upload


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts, which are noted and not taken."""
    taken = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def relayed(relay, pauses):
    with Client(relay.url) as client:
        yield client


def test_a_prediction_is_sent_again_whole(relay, relayed, model, wages, wages_file):
    expected = list(model.predict(wages).prediction)
    for rows in (wages, wages_file):
        relay.faults += [LOSE_REPLY, (502, {})]
        assert list(relayed.predict(model.id, rows)["prediction"]) == expected
    assert len(relay.requests) == 6


@pytest.mark.parametrize("fault", [LOSE_REPLY, WITHHOLD_REPLY])
def test_a_fit_whose_reply_never_comes_is_made_once(api, relay, relayed, wages, fault):
    dataset = relayed.upload(wages)
    relay.faults.append(fault)
    model = relayed.fit(dataset, "wage ~ s(age)")
    assert [each["id"] for each in models_of(api, dataset.id)] == [model.id]


def test_a_followed_job_that_fails_raises_its_error(relay, relayed, wages):
    dataset = relayed.upload(wages.assign(age=1))
    relay.faults.append(WITHHOLD_REPLY)
    with pytest.raises(ServiceError, match="'age'") as caught:
        relayed.fit(dataset, "wage ~ s(age)")
    assert caught.value.status == 422


def test_what_may_have_had_an_effect_is_not_sent_again(relay, relayed, wages):
    relay.faults += [LOSE_REPLY, (504, {})]
    with pytest.raises(NoAnswerError, match="connection_lost"):
        relayed.upload(wages)
    with pytest.raises(ServiceError, match="504 Gateway Timeout"):
        relayed.set_alias("wage", "prod", 1)
    assert len(relay.requests) == 2


def test_a_refusal_is_not_sent_again(relay, relayed):
    with pytest.raises(ServiceError, match="model_not_found"):
        relayed.model("absent")
    assert len(relay.requests) == 1


def test_retry_after_is_obeyed_in_either_form_unless_it_is_long(relay, relayed, pauses, wages):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    relay.faults += [(429, {"Retry-After": wait}) for wait in ("7", soon, "nonsense")]
    assert relayed.upload(wages).rows == 400
    assert pauses[0] == 7
    assert 20 < pauses[1] <= 50
    relay.faults.append((429, {"Retry-After": "3600"}))
    with pytest.raises(ServiceError, match="429"):
        relayed.upload(wages)


def test_retries_run_out(pauses):
    with Client(f"http://127.0.0.1:{free_port()}", retries=2) as client:
        with pytest.raises(NoAnswerError, match="gamserve serve"):
            client.model("wage")
        assert len(pauses) == 2


def test_silence_is_a_timeout(relay, model):
    relay.faults.append(WITHHOLD_REPLY)
    with Client(relay.url, timeout=0.05) as client, pytest.raises(NoAnswerError) as caught:
        client.model(model.id)
    assert caught.value.code == "timeout"


def test_the_url_and_key_come_from_arguments_or_the_environment(relay, model, monkeypatch):
    monkeypatch.setenv("GAMSERVE_URL", relay.url)
    monkeypatch.setenv("GAMSERVE_API_KEY", "variable")
    for key in (None, "argument"):
        with Client(key=key) as client:
            client.model(model.id)
    sent = [headers["authorization"] for _, _, headers, _ in relay.requests]
    assert sent == ["Bearer variable", "Bearer argument"]
    with pytest.raises(ValueError, match="line break") as caught:
        Client(key="secret\n")
    assert "secret" not in str(caught.value)
    with pytest.raises(ValueError, match="http://"):
        Client("localhost:8000")


def test_a_slow_upload_shows_a_bar(server, wages, capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    for shown in (None, True):
        with Client(server.url, progress=shown) as client:
            client.upload(wages)
        assert ("Sending" in capsys.readouterr().err) == bool(shown)


def test_a_long_fit_shows_its_progress_until_it_is_cancelled(server, api, capsys):
    with Client(server.url, progress=True) as client, ThreadPoolExecutor() as pool:
        fitting = pool.submit(client.fit, client.dataset(upload(api)), ENDLESS)
        try:
            assert eventually(lambda: "Fit running" in capsys.readouterr().err, PATIENCE)
        finally:
            api.delete(f"/jobs/{api.get('/jobs').json()['items'][0]['id']}")
        assert fitting.exception().code == "job_cancelled"
