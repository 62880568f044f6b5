"""BIOM 1.0 (JSON) and 2.1 (HDF5): sparse counts, with a taxonomy and the samples' metadata."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from unseen.data import Taxonomy
from unseen.errors import InputError
from unseen.limits import MAX_ITEMS
from unseen.readers.account import LABEL_BYTES, Intake, damaged, quote
from unseen.readers.body import not_a_count
from unseen.readers.cells import spell
from unseen.readers.levels import as_metadata
from unseen.readers.tally import Tally


def is_json(document: Any) -> bool:
    if not isinstance(document, dict) or not {"rows", "columns", "data"} <= document.keys():
        return False
    return isinstance(document["rows"], list) and ("matrix_type" in document or "shape" in document)


def read_json(document: dict[str, Any], intake: Intake) -> Tally:
    intake.recognise("BIOM 1.0", "reads", "OTUs")
    with damaged("BIOM file"):
        features, samples = ([spell(entry["id"]) for entry in document[axis]] for axis in ("rows", "columns"))
        about = [{key.lower(): value for key, value in (row.get("metadata") or {}).items()} for row in document["rows"]]
        taxonomy = [each.get("taxonomy") or each.get("consensus lineage") or "" for each in about]
        described = [column.get("metadata") or {} for column in document["columns"]]
        metadata = {key: [each.get(key) for each in described] for key in {k: 0 for each in described for k in each}}
        data = np.array(document["data"], dtype=np.float64)
        # With no stated type, triplets that happen to have the table's shape are told by their indices.
        dense = data.shape == (len(features), len(samples))
        triplets = data.shape[1:] == (3,) and (data[:, :2] < (len(features), len(samples))).all()
        if document.get("matrix_type", "dense" if dense and not triplets else "sparse") == "dense":
            matrix = data.reshape(len(features), len(samples))
            data = np.column_stack([np.argwhere(matrix), matrix[matrix != 0]])
        rows, columns, values = data.reshape(len(data), 3).T
        return _described(from_entries(features, samples, (rows, columns, values), intake), taxonomy, metadata, intake)


def read_hdf5(content: bytes, intake: Intake, presence: bool = False) -> Tally:
    import h5py

    intake.recognise("BIOM 2.1", "reads", "OTUs")
    with damaged("HDF5 file"), h5py.File(io.BytesIO(content)) as file:
        unpacked = 0

        def load(path: str) -> Any:
            nonlocal unpacked
            node = file
            for name in path.split("/"):
                # Links and external storage would read other files on this machine.
                if not isinstance(node.get(name, getlink=True), h5py.HardLink):
                    return None
                node = node[name]
            if isinstance(node, h5py.Group):
                return list(node)
            if node.external or node.is_virtual:
                return None
            is_text = h5py.check_string_dtype(node.dtype) is not None
            unpacked += node.size * (node.dtype.itemsize + LABEL_BYTES * is_text)
            intake.check_size(unpacked, loaded=True)
            return node.asstr("utf-8", "replace")[()].tolist() if is_text else node[()]

        paths = ["observation/ids", "sample/ids", *(f"sample/matrix/{part}" for part in ("data", "indices", "indptr"))]
        features, samples, values, rows, bounds = parts = [load(path) for path in paths]
        if missing := [path for path, part in zip(paths, parts, strict=True) if part is None]:
            raise InputError(f"This HDF5 file is not a BIOM table: it has no '{missing[0]}'. Export the counts as TSV.")
        if bounds[0] != 0 or bounds[-1] != len(values):
            raise ValueError("its index does not match its counts")
        columns = np.repeat(np.arange(len(samples), dtype=np.int32), np.diff(bounds))
        tally = from_entries(list(map(spell, features)), list(map(spell, samples)), (rows, columns, values), intake)
        taxonomy = load("observation/metadata/taxonomy")
        metadata = {name: load(f"sample/metadata/{name}") for name in load("sample/metadata") or []}
        tally = _described(tally, taxonomy if isinstance(taxonomy, list) else [], metadata, intake)
        return replace(tally, incidence=presence)


def from_entries(
    features: list[str], samples: list[str], entries: tuple[Any, Any, Any], intake: Intake, **fields: Any
) -> Tally:
    """From the feature, the sample and the count of each filled cell."""
    rows, columns, values = entries
    for indices, size in ((rows, len(features)), (columns, len(samples))):
        if len(indices) != len(values) or not ((indices >= 0) & (indices < size)).all():
            raise ValueError("a count lies outside the table")
    intake.check_held(len(values))
    rows, columns, values = rows.astype(np.int32), columns.astype(np.int32), values.astype(float, copy=False)

    def found(flags: Any) -> str:
        i = int(flags.argmax())
        return f"feature {quote(features[rows[i]])} of sample {quote(samples[columns[i]])} holds {values[i]:g}"

    if (wrong := ~((values >= 0) & (values <= MAX_ITEMS))).any():
        raise not_a_count(found(wrong), values[wrong][0])
    fractions = values > np.floor(values)
    counts = csr_array((values, (columns, rows)), (len(samples), len(features)))
    counts.eliminate_zeros()
    return Tally(counts, samples, features, fraction=found(fractions) if fractions.any() else None, **fields)


def _described(tally: Tally, taxonomy: list[Any], metadata: dict[str, Any], intake: Intake) -> Tally:
    intake.describe("Each observation is a category.")
    paths = [path if isinstance(path, str) else ";".join(str(rank or "") for rank in path) for path in taxonomy]
    joined = intake.options.metadata_sheet != "none"
    columns = {name: values for name, values in metadata.items() if values is not None and joined}
    return replace(
        tally,
        taxonomy=Taxonomy(paths, "") if any(paths) and len(paths) == tally.size else None,
        metadata={
            spell(name): as_metadata(list(map(spell, values)))
            for name, values in columns.items()
            if len(values) == len(tally.samples)
        },
    )
