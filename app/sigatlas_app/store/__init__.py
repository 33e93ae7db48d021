"""What a server keeps: the database, the file store and the queue that wakes its workers."""

from sigatlas.reference.builds import Installed
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.reference.packs import Packs
from sigatlas_app.settings import Settings
from sigatlas_app.store.database import Database
from sigatlas_app.store.queue import Queue
from sigatlas_app.store.signatures import StoredSignatures


class Store:
    """One for each process. It may be shared between threads."""

    def __init__(self, settings: Settings) -> None:
        settings.make_home()
        self.settings = settings
        self.database = Database(settings)
        self.files = settings.file_store()
        self.queue = Queue(settings)
        self.seeded = StoredSignatures(self.database)
        self._signatures = WithPacks(self.seeded, Packs(self.files), frozenset())

    @property
    def signatures(self) -> WithPacks:
        """The published sets. Any process may have installed a pack since the last call."""
        known = self._signatures
        if (installed := known.packs.installed()) != known.installed:
            self._signatures = WithPacks(self.seeded, known.packs, installed)
        return self._signatures

    def genomes(self, pinned: dict[str, Installed] | None = None) -> Genomes:
        """A fresh view, as one remembers each name that it has looked up."""
        return Genomes(self.files, self.settings.mirror, pinned or {})

    def close(self) -> None:
        self.queue.celery.close()
        self.database.engine.dispose()
