"""An empty FastAPI service, to measure what the framework alone costs."""

from typing import Any

from fastapi import FastAPI

app = FastAPI()


@app.post("/")
async def echo(body: dict[str, Any]) -> dict[str, Any]:
    return body
