"""Give the catalog an id, by which it knows its own files."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table("identity", sa.Column("id", sa.String, primary_key=True))
