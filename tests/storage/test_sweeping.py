import os
import shutil
from contextlib import closing

import pytest

from schemas.errors import UnavailableError
from soak.kills import end_leases
from storage.store import CATALOG_FILE, Store, new_id


def test_a_pending_file_is_swept_only_once_its_lease_has_run_out(store):
    shelf, id = store.datasets.shelf, new_id()
    shelf.write(id, [b"rows"], 4)
    store.sweep()
    assert shelf.files.path(id).exists()
    end_leases(store.root)
    store.sweep()
    assert not shelf.files.path(id).exists()


def test_a_writer_whose_lease_ran_out_cannot_commit(store):
    shelf, id = store.datasets.shelf, new_id()
    shelf.write(id, [b"rows"], 4)
    end_leases(store.root)
    with pytest.raises(UnavailableError):
        shelf.commit({"id": id, "document": b"{}"})
    assert shelf.entries.find(id, "id") is None


def test_a_file_that_outlives_its_deleted_row_is_swept(store):
    id = store.datasets.add_json({"x": [1]}).id
    store.datasets.delete(id)
    path = store.datasets.shelf.files.path(id)
    path.write_bytes(b"as if the process had died before removing it")
    store.sweep()
    assert not path.exists()


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_new_or_restored_catalog_sweeps_no_file_that_it_does_not_know(tmp_path, is_restored):
    catalog, earlier = tmp_path / CATALOG_FILE, tmp_path / "earlier"
    with closing(Store(tmp_path)) as store:
        shutil.copy(catalog, earlier)
        path = store.datasets.shelf.files.path(store.datasets.add_json({"x": [1]}).id)
    catalog.unlink()
    if is_restored:
        earlier.rename(catalog)
    with closing(Store(tmp_path)) as store:
        end_leases(tmp_path)
        store.sweep()
    assert path.exists()


def test_a_scratch_folder_in_use_is_not_swept_however_old(store):
    with store.scratch.folder() as folder:
        os.utime(folder, (0, 0))
        store.sweep()
        assert folder.exists()
