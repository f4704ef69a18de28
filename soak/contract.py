"""Send requests that schemathesis draws from the OpenAPI description, and check each reply.

Arguments go to `schemathesis run`: `python -m soak.contract --max-examples 500 --seed 7`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.server import Server

WAGES = Path(__file__).parents[1] / "examples" / "wages.csv"
FORMULA = "wage ~ ns(year, 4) + s(age) + education"

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)

CONFIG = """
hooks = "soak.hooks"

[phases.stateful]
enabled = false

[dictionaries]
columns.values = ["age", "year", "education", "wage"]
datasets.values = ["{dataset}"]
models.values = ["{model}"]

[parameters]
"path.dataset" = "{dataset}"
"path.model" = "{model}"
"path.job" = "{job}"
"query.term" = {{ dictionary = "columns", probability = 0.9 }}
"body.dataset" = {{ dictionary = "datasets", probability = 0.9 }}
"body.term" = {{ dictionary = "columns", probability = 0.9 }}
"body.response" = {{ dictionary = "columns", probability = 0.9 }}
"body.terms[*].column" = {{ dictionary = "columns", probability = 0.9 }}
"body.models[*]" = {{ dictionary = "models", probability = 0.9 }}

[[operations]]
include-path-regex = "^/v2/models/|/invocations$"
parameters = {{ "path.model" = "wage", "path.version" = "1" }}
"""


def real_ids(server: Server) -> dict[str, str]:
    dataset = server.api.post("/datasets", content=WAGES.read_bytes()).json()["id"]
    fit = {"dataset": dataset, "formula": FORMULA}
    job = server.api.post("/models", json=fit, headers={"Prefer": "respond-async"}).json()["id"]
    # Drawn tensors never have a model's columns, but the described examples have this one's.
    named = {"name": "wage", "formula": "wage ~ s(age) + education"}
    server.api.post("/models", json=fit | named).raise_for_status()
    return {
        "dataset": dataset,
        "job": job,
        "model": server.api.post("/models", json=fit).json()["id"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        config = Path(folder, "schemathesis.toml")
        config.write_text(CONFIG.format(**real_ids(server)))
        command = [Path(sys.executable).with_name("schemathesis"), "--config-file", config, "run"]
        command += [f"{server.url}/openapi.json", "--checks", ",".join(CHECKS)]
        command += ["--request-timeout", "30"]
        # The deletions come last, since they take away what the other calls need.
        statuses = [
            subprocess.run([*command, choice, "DELETE", *sys.argv[1:]]).returncode
            for choice in ("--exclude-method", "--include-method")
        ]
        if any(statuses):
            print(server.log.read_text())
    sys.exit(max(statuses))


if __name__ == "__main__":
    main()
