"""Format 0001 masked only whole secrets, and so left their fragments in errors and logs."""

from dataclasses import replace

import sqlalchemy as sa

from ...model.codec import decode, encode
from ...model.errors import Problem
from ...model.masking import Masker
from ..database import Tx, is_id
from ..records import StepRecord


def mask_fragments(tx: Tx) -> None:
    """Of the secrets that are still set. No other is known."""
    home = tx.database.path.parent
    secrets = [path.read_bytes().decode() for path in (home / "secrets").glob("*") if is_id(path.name)]
    if not secrets:
        return
    mask = Masker(secrets)
    for key, body in tx.execute(sa.text("select id, problem from runs where problem is not null")).all():
        masked = encode(mask.problem(decode(Problem, body))).decode()
        tx.execute(sa.text("update runs set problem = :body where id = :key"), {"body": masked, "key": key})
    for key, body in tx.execute(sa.text("select rowid, body from steps")).all():
        if problem := (step := decode(StepRecord, body)).problem:
            masked = encode(replace(step, problem=mask.problem(problem))).decode()
            tx.execute(
                sa.text("update steps set body = :body where rowid = :key"), {"body": masked, "key": key}
            )
    for path in (home / "logs").glob("*.log"):
        text = path.read_bytes().decode(errors="replace")
        if (masked := mask(text)) != text:
            path.write_bytes(masked.encode())
