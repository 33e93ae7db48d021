"""A whole SigAtlas on either stack, with every service that it needs."""

import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
import sqlalchemy as sa

from benchmarks.operations import services
from benchmarks.operations.services import Service
from tests.support.server import SIGATLAS, environment

STACKS = ("embedded", "production")


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="sigatlas-") as folder:
        Path(folder).chmod(0o755)  # PostgreSQL runs as its own user.
        yield Path(folder)


class Deployment(ExitStack):
    """Embedded, it is `sigatlas serve`. In production each process has a home of its own, and they
    share PostgreSQL, Redis, and a folder or S3. Its state is under `disk`, and its logs are not."""

    def __init__(self, stack, logs, disk=None, *, workers=2, s3=False, variables=(), **settings):
        super().__init__()
        self.stack, self.logs, self.disk = stack, logs, disk or logs
        self.services, self._workers, self._s3 = {}, workers, s3
        settings = {"mirror": self.disk / "empty-mirror"} | settings
        self.variables = environment(settings) | dict(variables)
        self.url = f"http://127.0.0.1:{services.free_port()}"

    def __enter__(self):
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # Servers would inherit that.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        with ExitStack() as undo:
            undo.push(self)
            self._start()
            undo.pop_all()
        return self

    def _start(self):
        database = f"sqlite:///{self.disk}/web/sigatlas.db"
        if self.stack == "production":
            self._start_backends()
            database = self.variables["SIGATLAS_DATABASE_URL"].replace(":", "+psycopg:", 1)
            subprocess.run(
                [*SIGATLAS, "migrate"], env=self._at("web"), check=True, stdout=subprocess.DEVNULL
            )
            for _ in range(self._workers):
                self.add_worker()
        self.database = sa.create_engine(database, poolclass=sa.NullPool)
        self.client = self.enter_context(self.visitor())
        command = ["web" if self.stack == "production" else "serve", "--port"]
        command.append(self.url.rpartition(":")[2])
        web = self._sigatlas("web", command, lambda: self.client.get("/healthz").is_success)
        web.wait_until_ready()

    def _start_backends(self):
        self.variables["SIGATLAS_STORAGE_URL"] = str(self.disk / "files")
        makers = {"PostgreSQL": services.postgresql, "Redis": services.redis_server}
        for name, make in (makers | ({"S3": services.minio} if self._s3 else {})).items():
            service, variables = make(self.disk / name, self.logs / f"{name}.log")
            self.variables |= variables
            self._keep(name, service).wait_until_ready()

    def _at(self, home):
        return self.variables | {"SIGATLAS_HOME": str(self.disk / home)}

    def _keep(self, name, service):
        self.services[name] = service
        self.callback(service.stop)
        service.start()
        return service

    def _sigatlas(self, name, arguments, *probe):
        command, log = [*SIGATLAS, *arguments], self.logs / f"{name}.log"
        return self._keep(name, Service(command, log, *probe, env=self._at(name), cwd=self.logs))

    def add_worker(self, queue="all"):
        name = f"worker{len(self.workers) + 1}"
        return self._sigatlas(name, ["worker", "--queue", queue, "--slots", "1"])

    @property
    def workers(self):
        return [service for name, service in self.services.items() if name.startswith("worker")]

    def visitor(self, **headers):
        return httpx2.Client(base_url=self.url, timeout=200, trust_env=False, headers=headers)

    def processes(self):
        """SigAtlas's own, each with its role."""
        found = []
        for service in (self.services["web"], *self.workers):
            for process in service.family():
                with suppress(psutil.Error):
                    words = process.cmdline()
                    roles = {"--billiard-fork": "slot", "sigatlas_worker": "Celery"}
                    roles |= {"worker": "supervisor", "web": "web", "serve": "web"}
                    found += [(role, process) for word, role in roles.items() if word in words]
        return found

    def rows(self, query):
        with self.database.begin() as connection:
            result = connection.exec_driver_sql(query)
            return result.all() if result.returns_rows else []

    def wait_until_idle(self):
        """Until its processes have started and warmed up."""
        calm = 0
        while calm < 2:
            processes = [process for _, process in self.processes()]
            with suppress(psutil.Error):
                before = sum(sum(each.cpu_times()[:2]) for each in processes)
                time.sleep(0.4)
                busy = sum(sum(each.cpu_times()[:2]) for each in processes) - before
                calm = calm + 1 if busy < 0.06 else 0
            for service in self.services.values():
                assert service.is_running, service.log.read_text()[-2_000:]
