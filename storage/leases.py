"""Who may run a job.

Every write names its lease, and does nothing once that has ended. So a process that stalls, or
whose clock is wrong, can waste work but cannot store it twice.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from storage.catalog import JOB_CALLS, JOBS, new_id, transaction
from storage.jobs import Jobs
from storage.shelf import Addition

_HAS_LAPSED = (JOBS.c.state == "running") & (
    JOBS.c.held_until < sa.bindparam("now", callable_=time.time)
)
_IS_FREE = (JOBS.c.state == "queued") | _HAS_LAPSED
_OLDEST_FREE = JOBS.select().where(_IS_FREE).order_by(JOBS.c.serial).limit(1)


@dataclass(frozen=True, slots=True)
class Lease:
    job: str
    holder: str
    kind: str
    call: bytes
    losses: int
    """The earlier attempts that died."""


@dataclass(frozen=True, slots=True)
class Leases:
    engine: sa.Engine
    jobs: Jobs

    def any_free(self) -> bool:
        with transaction(self.engine) as connection:
            return connection.execute(_OLDEST_FREE).first() is not None

    def take(self, seconds: float) -> Lease | None:
        """Lease the oldest job that is queued, or whose last holder has fallen silent."""
        with transaction(self.engine) as connection:
            while row := connection.execute(_OLDEST_FREE).first():
                holder, losses = new_id(), row.losses + (row.state == "running")
                taking = JOBS.update().where(
                    JOBS.c.id == row.id, JOBS.c.losses == row.losses, _IS_FREE
                )
                values = {"state": "running", "holder": holder, "losses": losses, "progress": 0}
                if connection.execute(taking, values | _lasting(seconds)).rowcount:
                    call = sa.select(JOB_CALLS.c.document).where(JOB_CALLS.c.id == row.id)
                    document = connection.execute(call).scalar_one()
                    return Lease(row.id, holder, row.kind, document, losses)
        return None

    def is_held(self, lease: Lease) -> bool:
        return bool(self.jobs.entries.find(lease.job, "holder") == lease.holder)

    def renew(self, lease: Lease, seconds: float, progress: float) -> None:
        self._update(lease, progress=progress, **_lasting(seconds))

    def give_back(self, lease: Lease, losses: int) -> None:
        self._update(lease, state="queued", holder=None, losses=losses, progress=0)

    def succeed(self, lease: Lease, result: bytes, additions: Sequence[Addition]) -> None:
        """Store the result and all that the job made, if the lease still holds."""
        values = {"state": "succeeded", "progress": 1, "document": result}
        self.jobs.finish(lease.job, JOBS.c.holder == lease.holder, values, *additions)

    def fail(self, lease: Lease, problem: bytes) -> None:
        values: dict[str, object] = {"state": "failed", "document": problem}
        self.jobs.finish(lease.job, JOBS.c.holder == lease.holder, values)

    def _update(self, lease: Lease, **values: object) -> None:
        held = JOBS.update().where(JOBS.c.id == lease.job, JOBS.c.holder == lease.holder)
        with transaction(self.engine) as connection:
            connection.execute(held, values)


def _lasting(seconds: float) -> dict[str, object]:
    return {"held_until": time.time() + seconds}
