"""Uploading, listing and deleting tables."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Query, Request
from starlette.concurrency import run_in_threadpool

from schemas.datasets import Dataset, ReadOptions
from schemas.messages import DatasetPage, PageQuery
from service.openapi import UPLOAD, DatasetId
from service.routing import new_router
from service.runtime import runtime
from service.uploads import receive

router = new_router("Datasets")


@router.post("/datasets", status_code=201, openapi_extra=UPLOAD)
async def upload_dataset(request: Request, options: Annotated[ReadOptions, Query()]) -> Dataset:
    """Store a table. The body is the file, or a form with the file in its field `file`."""
    store, settings = runtime(request).store, runtime(request).settings
    with TemporaryDirectory(dir=store.scratch) as folder:
        upload = await receive(request, Path(folder), settings.max_upload_mb)
        return await run_in_threadpool(
            store.datasets.add_file, upload.path, options, upload.content_type, upload.filename
        )


@router.get("/datasets")
def list_datasets(request: Request, page: Annotated[PageQuery, Query()]) -> DatasetPage:
    """List the datasets, a page at a time."""
    items, next_cursor = runtime(request).store.datasets.page(page.limit, page.cursor)
    return DatasetPage(items=items, next_cursor=next_cursor)


@router.get("/datasets/{dataset}")
def get_dataset(request: Request, dataset: DatasetId) -> Dataset:
    """Describe a dataset and its columns."""
    return runtime(request).store.datasets.get(dataset)


@router.delete("/datasets/{dataset}", status_code=204)
def delete_dataset(request: Request, dataset: DatasetId) -> None:
    """Delete a dataset. The models that were fitted on it go on predicting."""
    runtime(request).store.datasets.delete(dataset)
