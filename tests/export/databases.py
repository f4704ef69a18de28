"""Running a statement over some rows in a real database."""

import json
from dataclasses import dataclass
from typing import Any


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@dataclass
class Database:
    dialect: str
    connection: Any

    def run(self, sql, types, rows):
        """The result's rows as dicts. `types` has the SQL type of each column of `data`."""
        execute = self.connection.execute
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        execute("DROP TABLE IF EXISTS data")
        execute(f"CREATE TABLE data ({columns})")
        self._fill(types, [[row[name] for name in types] for row in rows])
        result = execute(sql)
        headings = [column[0] for column in result.description]
        return [dict(zip(headings, row, strict=True)) for row in result.fetchall()]

    def _fill(self, types, rows):
        if self.dialect == "sqlite":
            marks = ", ".join("?" * len(types))
            self.connection.executemany(f"INSERT INTO data VALUES ({marks})", rows)
        elif self.dialect == "postgres":
            with self.connection.cursor().copy("COPY data FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # DuckDB binds one long text far sooner than many values.
            texts = [[None if value is None else str(value) for value in row] for row in rows]
            cells = ", ".join(f"cells[{place + 1}]" for place in range(len(types)))
            source = "SELECT UNNEST(CAST(CAST(? AS JSON) AS TEXT[][])) AS cells"
            insert = f"INSERT INTO data SELECT {cells} FROM ({source})"
            self.connection.execute(insert, [json.dumps(texts)])
