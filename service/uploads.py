"""Streaming an uploaded file to disk, whether it is the whole body or a field of a form."""

import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, create_form_parser
from starlette.concurrency import run_in_threadpool

from schemas.errors import InputError
from service.bodies import stream


@dataclass(frozen=True, slots=True)
class Upload:
    path: Path
    content_type: str | None
    filename: str | None = None


async def receive(request: Request, folder: Path, limit_mb: int) -> Upload:
    """Write the request's file into `folder`, under a name that the caller has no say in."""
    chunks = stream(request, limit_mb, "Send fewer rows, or raise GAMSERVE_MAX_UPLOAD_MB.")
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith("multipart/form-data"):
        return await _receive_form(chunks, content_type, folder)
    with (folder / "body").open("wb") as file:
        async for chunk in chunks:
            await run_in_threadpool(file.write, chunk)
    return Upload(folder / "body", content_type or None)


async def _receive_form(chunks: AsyncIterator[bytes], content_type: str, folder: Path) -> Upload:
    uploads: list[Upload] = []

    def on_field(field: Field) -> None:
        raise _bad_form(f"{_text(field.field_name)!r} is not a file")

    def on_file(file: File) -> None:
        if file.field_name != b"file" or uploads:
            raise _bad_form(f"{_text(file.field_name)!r} is not expected")
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        path = Path(os.fsdecode(file.actual_file_name or b""))
        uploads.append(Upload(path, file.content_type, _text(file.file_name)))

    config = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_FIELD_SIZE": 2**16}
    try:
        headers = {"Content-Type": content_type.encode("latin-1")}
        parser = create_form_parser(headers, on_field, on_file, config)
        async for chunk in chunks:
            await run_in_threadpool(parser.write, chunk)
    except FormParserError as error:
        raise _bad_form(f"it cannot be read ({error})") from None
    if not uploads:
        raise _bad_form("it has no whole file")
    return uploads[0]


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def _bad_form(fault: str) -> InputError:
    return InputError(
        "invalid_form",
        f"In the form, {fault}. Send one file in the field 'file', as with curl -F file=@data.csv, "
        "and any options in the query.",
    )
