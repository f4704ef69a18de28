"""The long calls, by the `kind` that their jobs are stored under."""

from service import judging, tasks
from service.jobs.call import Call

_CALLS: tuple[type[Call], ...] = (
    tasks.Upload,
    tasks.SplitDataset,
    tasks.Fit,
    judging.Evaluate,
    judging.EvaluateFile,
    judging.CrossValidate,
    judging.Diagnose,
    judging.Compare,
)
KINDS = {call.kind: call for call in _CALLS}
