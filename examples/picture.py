"""Draw the README's picture: the effect of age in the Wage data, in docs/wage.png.

The data are `Wage` from the R package ISLR (James, Witten, Hastie and Tibshirani).
"""

from pathlib import Path

from session import Session, service_url

PICTURE = Path(__file__).parents[1] / "docs" / "wage.png"


def main() -> None:
    session = Session(service_url(__doc__))
    dataset = session.upload("ISLR", "Wage")
    model = session.fit(dataset=dataset, formula="wage ~ ns(year, 4) + s(age) + education")
    query = {"term": "age", "format": "png"}
    reply = session.http.get(f"/models/{model['id']}/partial-effect", params=query)
    PICTURE.write_bytes(reply.raise_for_status().content)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
