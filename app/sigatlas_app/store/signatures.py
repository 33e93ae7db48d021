"""Published signatures in the database: seeding them, and reading them back."""

import hashlib
from dataclasses import asdict, fields

import numpy as np
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from sigatlas.channels import CLASSES, ClassId
from sigatlas.paths import SEED_DATA
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import SetInfo, Signature, SignatureSet
from sigatlas_app.store.database import Database
from sigatlas_app.store.models import AtlasTable, SetRow, SignatureRow


def seed_signatures(session: Session) -> None:
    """Load each bundled set that is missing or has changed, and touch no other."""
    bundled = Bundled()
    seeded = {row.id: row.digest for row in session.scalars(select(SetRow))}
    for position, info in enumerate(bundled.sets()):
        digest = hashlib.sha256(repr((position, info)).encode())
        for type_id in info.types:
            for path in sorted(SEED_DATA.glob(f"signatures/{info.id}.{type_id}.*")):
                digest.update(path.read_bytes())
        if seeded.get(info.id) == digest.hexdigest():
            continue
        session.execute(delete(SetRow).where(SetRow.id == info.id))
        row = asdict(info) | {"position": position, "digest": digest.hexdigest()}
        session.execute(insert(SetRow), [row])
        for type_id in info.types:
            found = bundled.load(info, type_id)
            rows = [
                asdict(member)
                | {"set_id": info.id, "type": type_id, "position": index}
                | {"profile": found.profiles[index].tolist()}
                for index, member in enumerate(found.members)
            ]
            session.execute(insert(SignatureRow), rows)


def seed_atlas(session: Session) -> None:
    seeded = {row.name: row.digest for row in session.scalars(select(AtlasTable))}
    for path in sorted(SEED_DATA.glob("atlas/*.tsv")):
        content = path.read_bytes()
        if seeded.get(path.stem) != (digest := hashlib.sha256(content).hexdigest()):
            session.merge(AtlasTable(name=path.stem, digest=digest, content=content.decode()))


class StoredSignatures:
    """The bundled sets, as seeded. They change only in an upgrade, which restarts every process."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._sets: list[SetInfo] = []

    def sets(self) -> list[SetInfo]:
        columns = [getattr(SetRow, field.name) for field in fields(SetInfo)]
        if not self._sets:
            with self._database.read() as session:
                rows = session.execute(select(*columns).order_by(SetRow.position))
                self._sets = [SetInfo(*row) for row in rows]
        return self._sets

    def load(self, info: SetInfo, type_id: ClassId) -> SignatureSet:
        query = select(SignatureRow).filter_by(set_id=info.id, type=type_id)
        with self._database.read() as session:
            rows = session.scalars(query.order_by(SignatureRow.position)).all()
        members = [Signature(row.name, row.organ, row.conversion) for row in rows]
        return SignatureSet(info, CLASSES[type_id], members, np.array([r.profile for r in rows]))

    def atlas_table(self, name: str) -> bytes:
        with self._database.read() as session:
            return session.get_one(AtlasTable, name).content.encode()
