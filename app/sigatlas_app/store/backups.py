"""A backup is a folder laid out as an embedded server's home, whichever stack it came from.

`sigatlas.db` has the rows, `files/` the files, and `SHA256SUMS`, which is written last, the hash of
each. Bundled data is left out, as `sigatlas migrate` loads it.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.util import CommandError
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.storage import FileStore, replacing
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, analyses, leases, setup
from sigatlas_app.store.database import Database
from sigatlas_app.store.models import Analysis, Base, PrivateSet, Status, Step, Workspace

TABLES = [Base.metadata.tables[m.__tablename__] for m in (Workspace, PrivateSet, Analysis, Step)]
"""Those that hold users' work, each after those that it refers to."""

_DATABASE, _FILES, _SUMS = "sigatlas.db", "files", "SHA256SUMS"
# A genome's name is written after its sequence, so it is listed before it.
_REFERENCE_FOLDERS = ("genomes/names", "genomes", "packs")


@contextmanager
def _database_in(folder: Path) -> Iterator[Database]:
    """The SQLite database there, made or brought up to this version."""
    database, config = Database(Settings(home=folder, database_url=None)), setup.alembic_config()
    try:
        with database.write() as session:
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")
        yield database
    except CommandError:
        raise SigAtlasError("the backup was made by a later SigAtlas. Upgrade this one") from None
    finally:
        database.engine.dispose()


def _copy_rows(source: Session, target: Session) -> None:
    for table in TABLES:
        rows = source.execute(select(table).execution_options(yield_per=500)).mappings()
        for batch in rows.partitions():
            target.execute(insert(table), [dict(row) for row in batch])


def _keys(files: FileStore, folder: str) -> list[str]:
    """A hidden file is one that is still being written."""
    keys = [f"{folder}/{name}" for name in files.names(folder) if not name.startswith(".")]
    return [key for key in keys if key not in _REFERENCE_FOLDERS]


def _copy_files(source: FileStore, folders: list[str], target: FileStore) -> None:
    for key in [key for folder in folders for key in _keys(source, folder)]:
        with source.open(key) as stream:
            target.write(key, stream)


def _copy_analyses(store: Store, copy: Database, files: FileStore, progress: Progress) -> int:
    """Inputs and finished steps' outputs never change, so they still match the copied rows."""
    with copy.read() as session:
        found, steps = session.scalars(select(Analysis)).all(), defaultdict(list)
        for step in session.scalars(select(Step).filter_by(status=Status.done)):
            steps[step.analysis_id].append(step)
    kept = 0
    for done, analysis in enumerate(found):
        progress(done / len(found), "Copying analyses")
        outputs = [leases.output_folder(analysis, step) for step in steps[analysis.id]]
        try:
            _copy_files(store.files, [f"{analysis.folder}/inputs", *outputs], files)
        except FileNotFoundError:
            if analyses.find(store, analysis.id):
                raise
        # A deletion takes the row before the files. If the row is there now, so were they.
        if analyses.find(store, analysis.id):
            kept += 1
            continue
        files.remove(analysis.folder)
        with copy.write() as session:
            session.execute(delete(Analysis).filter_by(id=analysis.id))
    return kept


def back_up(store: Store, folder: Path, progress: Progress = no_progress) -> int:
    """Copy the store as it is at this moment, while it runs. It gives the number of analyses."""
    if folder.exists() and any(folder.iterdir()):
        raise SigAtlasError(f"{folder} is not empty. Give a new folder for each backup")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)  # It holds patient data.
    files = FileStore(str(folder.resolve() / _FILES), cache=folder)
    with _database_in(folder) as copy:
        with store.database.read() as source, copy.write() as target:
            if store.database.engine.name == "postgresql":  # SQLite always reads from one moment.
                source.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            _copy_rows(source, target)
        count = _copy_analyses(store, copy, files, progress)
    progress(1, "Copying genomes and packs")
    _copy_files(store.files, list(_REFERENCE_FOLDERS), files)
    progress(1, "Hashing the files")
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    with replacing(folder / _SUMS) as out:
        for path in paths:
            line = f"{InputFile.at(path).digest()}  {path.relative_to(folder).as_posix()}\n"
            out.write(line.encode())
    return count


def _checked_names(folder: Path, progress: Progress) -> list[str]:
    if not (folder / _SUMS).is_file():
        raise SigAtlasError(f"{folder} has no {_SUMS}, so it is no backup or an unfinished one")
    lines = (folder / _SUMS).read_text("utf-8", "replace").splitlines()
    sums = {line[66:]: line[:64] for line in lines}
    for done, name in enumerate(dict.fromkeys([*sums, _DATABASE])):
        progress(done / (len(sums) + 1), "Checking the backup")
        path = folder / name
        if ".." in path.parts[len(folder.parts) :] or not path.is_file():
            raise SigAtlasError(f"the backup is damaged: {name} is missing")
        if InputFile.at(path).digest() != sums.get(name):
            raise SigAtlasError(f"the backup is damaged: {name} does not match its hash")
    return list(sums)


def _require_unused(session: Session) -> None:
    if session.scalar(select(Workspace.id).limit(1)) is not None:
        raise SigAtlasError(
            "this server already has workspaces, and a restore overwrites nothing. "
            "Restore into a new home or database"
        )


def _is_stored(files: FileStore, key: str, source: InputFile) -> bool:
    """The example genome is there from the start, as is what an interrupted restore wrote."""
    try:
        digest = InputFile(key, 0, lambda: files.open(key)).digest()
    except FileNotFoundError:
        return False
    # A later version may bundle another example. Analyses pin theirs by hash, so they keep it.
    if digest != source.digest() and not key.startswith("genomes/names/example-"):
        raise SigAtlasError(f"the storage has another {key}, and a restore overwrites nothing")
    return True


def restore(store: Store, folder: Path, progress: Progress = no_progress) -> int:
    """Fill a migrated store that has no workspace. Its rows appear at once, after all the files."""
    with store.database.read() as session:
        _require_unused(session)
    sources = {
        name.removeprefix(f"{_FILES}/"): InputFile.at(folder / name)
        for name in _checked_names(folder, progress)
        if name.startswith(f"{_FILES}/")
    }
    missing = [key for key, file in sources.items() if not _is_stored(store.files, key, file)]
    # An older backup is upgraded, so that is done to a copy.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copyfile(folder / _DATABASE, Path(scratch, _DATABASE))
        with _database_in(Path(scratch)) as copy:
            for done, key in enumerate(missing):
                progress(done / len(missing), "Copying files")
                with sources[key].open() as stream:
                    store.files.write(key, stream)
            with copy.read() as source, store.database.write() as target:
                _require_unused(target)
                _copy_rows(source, target)
                if store.database.engine.name == "postgresql":
                    _continue_ids(target)
                return target.scalars(select(func.count(Analysis.id))).one()


def _continue_ids(session: Session) -> None:
    """A row that comes with its own id does not advance PostgreSQL's sequence."""
    for table in TABLES:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            session.execute(select(func.setval(sequence, func.max(column))))
