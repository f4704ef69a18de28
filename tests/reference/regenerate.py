"""Ask R again: python tests/reference/regenerate.py [topic ...]"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from datasets import DATASETS, as_csv

HERE = Path(__file__).parent


def main():
    topics = sorted(script.stem for script in (HERE / "topics").glob("*.R"))
    parser = argparse.ArgumentParser(description="Rewrite answers/ from the scripts in topics/.")
    parser.add_argument("topics", nargs="*", default=topics, help="by default, all")
    parser.add_argument("--rscript", default="Rscript", help="by default, the one on PATH")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        for name in DATASETS:
            Path(folder, f"{name}.csv").write_bytes(as_csv(name))
        for topic in options.topics:
            subprocess.run([options.rscript, "oracle/run.R", topic, folder], cwd=HERE, check=True)


if __name__ == "__main__":
    main()
