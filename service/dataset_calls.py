"""The long calls that make datasets."""

import fitting
from schemas.split import Split, SplitRequest
from service.bodies import encode
from service.jobs.call import Call, FileCall
from service.workshop import Workshop
from storage.tables import parse_file


class Upload(FileCall):
    kind = "upload"
    status = 201

    def run(self, workshop: Workshop) -> bytes:
        return workshop.store.datasets.add(parse_file(self.source)).model_dump_json().encode()


class SplitDataset(Call):
    kind = "split"
    status = 201

    dataset: str
    request: SplitRequest

    def check(self, workshop: Workshop) -> None:
        workshop.store.datasets.load(self.dataset, self.request.reads)

    def run(self, workshop: Workshop) -> bytes:
        whole = workshop.store.datasets.load_whole(self.dataset)
        held = fitting.held_out(self.request, whole.table(self.request.reads), whole.rows)
        train, test = workshop.store.datasets.add_all(map(whole.subset, (~held, held)))
        split = Split(
            train=train.id,
            test=test.id,
            train_rows=train.rows,
            test_rows=test.rows,
            warnings=self.request.notices,
        )
        return encode(split)
