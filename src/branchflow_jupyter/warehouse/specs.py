"""A dataset's partitions as Iceberg's partition spec."""

import re

from pyiceberg import transforms
from pyiceberg.partitioning import PARTITION_FIELD_ID_START, PartitionField, PartitionSpec
from pyiceberg.table.metadata import TableMetadataV2

from ..model.partitions import Partitioning, Transform


def with_spec(table: TableMetadataV2, partitioning: Partitioning) -> TableMetadataV2:
    """A table that goes back to an earlier spec, or to a field of one, gets its id again."""
    wanted = [(each.column.id, str(each.transform)) for each in partitioning]
    for spec in table.partition_specs:
        if [(field.source_id, str(field.transform)) for field in spec.fields] == wanted:
            return table.model_copy(update={"default_spec_id": spec.spec_id})
    known = {
        (each.source_id, str(each.transform)): each for spec in table.partition_specs for each in spec.fields
    }
    taken = {each.name.lower() for each in table.schema().fields} | {
        each.name.lower() for each in known.values()
    }
    last = max(table.last_partition_id or 0, PARTITION_FIELD_ID_START - 1)
    for key, each in zip(wanted, partitioning, strict=True):
        if key not in known:
            last += 1
            name = _name(each.column.name, each.transform, taken)
            taken.add(name.lower())
            known[key] = PartitionField(each.column.id, last, transforms.parse_transform(key[1]), name)
    spec = PartitionSpec(*(known[key] for key in wanted), spec_id=max(table.specs()) + 1)
    return table.model_copy(
        update={
            "partition_specs": [*table.partition_specs, spec],
            "default_spec_id": spec.spec_id,
            "last_partition_id": last,
        }
    )


def _name(column: str, transform: Transform, taken: set[str]) -> str:
    """It names a field of Avro too. Only an identity may bear a column's name."""
    name = re.sub(r"^(?=\d)|\W", "_", column, flags=re.ASCII)
    if transform is Transform.IDENTITY and name == column:
        return name
    name = f"{name}_{transform}"
    while name.lower() in taken:
        name += "_"
    return name
