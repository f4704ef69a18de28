"""The long calls, by the `kind` that their jobs are stored under."""

from service import dataset_calls, judging, tasks
from service.jobs.call import Call

_CALLS: tuple[type[Call], ...] = (
    dataset_calls.Upload,
    dataset_calls.SplitDataset,
    dataset_calls.Concatenate,
    dataset_calls.Score,
    tasks.Fit,
    judging.Evaluate,
    judging.EvaluateFile,
    judging.CrossValidate,
    judging.Diagnose,
    judging.Compare,
)
KINDS = {call.kind: call for call in _CALLS}
