"""The long calls that store something. Each runs in a worker process."""

from datetime import UTC, datetime

import fitting
from schemas.models import FitRequest, ModelRecord
from schemas.split import Split, SplitRequest
from service import __version__
from service.bodies import encode
from service.workshop import Workshop
from storage.store import Store, new_id
from storage.tables import Source, parse_file, parse_json


def add_dataset(workshop: Workshop, source: Source) -> bytes:
    """Read and store an upload, and give its `Dataset` as JSON. The file stays the caller's."""
    return workshop.store.datasets.add(parse_file(source)).model_dump_json().encode()


def fit_model(workshop: Workshop, request: FitRequest) -> bytes:
    """Fit and store a model, and give its record as JSON. A failure stores nothing."""
    store = workshop.store
    if request.dataset is not None:
        spec = request.to_spec(store.datasets.get(request.dataset).columns)
        table = store.datasets.load(request.dataset, spec.reads)
        model = fitting.fit(spec, table, workshop.limits, workshop.threads)
        return _save(store, model, request, request.dataset)

    parsed = parse_json(request.data or [])
    spec = request.to_spec(parsed.columns)
    model = fitting.fit(spec, parsed.table(spec.reads), workshop.limits, workshop.threads)
    dataset = store.datasets.add(parsed)
    try:
        return _save(store, model, request, dataset.id)
    except Exception:
        store.datasets.delete(dataset.id)
        raise


def split_dataset(workshop: Workshop, dataset: str, request: SplitRequest) -> bytes:
    """Store both sides of a split or neither, and give a `Split` as JSON."""
    whole = workshop.store.datasets.load_whole(dataset)
    held = fitting.held_out(request, whole.table(request.reads), whole.rows)
    train, test = workshop.store.datasets.add_all(map(whole.subset, (~held, held)))
    split = Split(
        train=train.id,
        test=test.id,
        train_rows=train.rows,
        test_rows=test.rows,
        warnings=request.notices,
    )
    return encode(split)


def _save(store: Store, model: fitting.Model, request: FitRequest, dataset: str) -> bytes:
    asked = request.model_dump(mode="json", exclude_unset=True, exclude={"data"})
    record = ModelRecord(
        id=new_id(),
        dataset=dataset,
        request=asked | {"dataset": dataset},
        created=datetime.now(UTC),
        gamserve_version=__version__,
        **dict(model.summary),
    )
    document = record.model_dump_json().encode()
    store.models.add(record.id, model.to_plain(), document, dataset)
    return document
