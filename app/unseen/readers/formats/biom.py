"""BIOM 1.0 (JSON) and 2.1 (HDF5), and the QIIME 2 artifacts that hold the latter."""

import io
import re
import zipfile
from typing import Any

import numpy as np

from unseen.errors import InputError
from unseen.readers.labels import labels_of
from unseen.readers.ledger import Ledger, damaged, quote
from unseen.readers.tally import Tally
from unseen.readers.unpack import extract
from unseen.readers.values import checked

# An identifier, as a Python string, takes about this much memory.
STRING_BYTES = 50


def is_biom_json(document: Any) -> bool:
    return isinstance(document, dict) and {"rows", "columns", "data", "matrix_type"} <= document.keys()


def read_biom_json(document: dict[str, Any], ledger: Ledger) -> Tally:
    ledger.recognise("BIOM 1.0", "reads", "OTUs")
    with damaged("BIOM file"):
        features, samples = ([str(entry["id"]) for entry in document[axis]] for axis in ("rows", "columns"))
        metadata = [
            {key.lower(): value for key, value in (row.get("metadata") or {}).items()} for row in document["rows"]
        ]
        taxonomy = [about.get("taxonomy") or about.get("consensus lineage") or "" for about in metadata]
        data = np.array(document["data"], dtype=np.float64)
        if document["matrix_type"] == "dense":
            matrix = data.reshape(len(features), len(samples))
            data = np.column_stack([np.argwhere(matrix), matrix[matrix != 0]])
        rows, columns, values = data.reshape(len(data), 3).T
        return _tally(features, samples, (rows, columns, values), taxonomy, ledger)


def read_biom_hdf5(content: bytes, ledger: Ledger) -> Tally:
    import h5py

    ledger.recognise("BIOM 2.1", "reads", "OTUs")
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
            if node.external or node.is_virtual:
                return None
            is_text = h5py.check_string_dtype(node.dtype) is not None
            unpacked += node.size * (node.dtype.itemsize + STRING_BYTES * is_text)
            ledger.check_unpacked(unpacked)
            return node.asstr("utf-8", "replace")[()].tolist() if is_text else node[()]

        paths = ["observation/ids", "sample/ids", *(f"sample/matrix/{part}" for part in ("data", "indices", "indptr"))]
        features, samples, values, rows, bounds = parts = [load(path) for path in paths]
        if missing := [path for path, part in zip(paths, parts, strict=True) if part is None]:
            raise InputError(f"This HDF5 file is not a BIOM table: it has no '{missing[0]}'. Export the counts as TSV.")
        if bounds[0] != 0 or bounds[-1] != len(values):
            raise ValueError("its index does not match its counts")
        columns = np.repeat(np.arange(len(samples), dtype=np.int32), np.diff(bounds))
        taxonomy = load("observation/metadata/taxonomy")
        return _tally(
            list(features),
            list(samples),
            (rows, columns, values),
            taxonomy if isinstance(taxonomy, list) else [],
            ledger,
        )


def _tally(
    features: list[str], samples: list[str], entries: tuple[Any, Any, Any], taxonomy: list[Any], ledger: Ledger
) -> Tally:
    rows, columns, values = entries
    for indices, size in ((rows, len(features)), (columns, len(samples))):
        if len(indices) != len(values) or not ((indices >= 0) & (indices < size)).all():
            raise ValueError("a count lies outside the table")
    ledger.check_cells(len(values))
    rows, columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    counts, fraction = checked(
        values, lambda i: f"feature {quote(features[rows[i]])} of sample {quote(samples[columns[i]])}"
    )
    paths = [path if isinstance(path, str) else ";".join(str(rank or "") for rank in path) for path in taxonomy]
    ledger.describe("Each observation is a category.")
    return Tally.of_entries(
        [str(sample) for sample in samples],
        len(features),
        (columns, rows, counts),
        ledger,
        labels=labels_of(features),
        parents=labels_of(paths) if any(paths) and len(paths) == len(features) else None,
        fraction=fraction,
    )


def artifact_root(archive: zipfile.ZipFile) -> str | None:
    """The folder of a QIIME 2 artifact, if the archive is one."""
    names = archive.namelist()
    root = names[0].split("/")[0] if names else ""
    return root if f"{root}/metadata.yaml" in names and f"{root}/VERSION" in names else None


def read_artifact(archive: zipfile.ZipFile, root: str, ledger: Ledger) -> Tally:
    table = f"{root}/data/feature-table.biom"
    stated = re.search(rb"^type: *(.+)", extract(archive, f"{root}/metadata.yaml"), re.MULTILINE)
    kind = stated[1].decode(errors="replace").strip() if stated else "no stated type"
    if table not in archive.namelist():
        raise InputError(
            f"This QIIME 2 file holds {quote(kind)}, not counts. Give the FeatureTable[Frequency], often 'table.qza'."
        )
    tally = read_biom_hdf5(extract(archive, table), ledger)
    ledger.recognise("QIIME 2 artifact", "reads", "features")
    return tally
