"""Programs that a run starts on loopback, and may kill and start again."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
import redis

from tests.support.server import is_alive, until


class MissingError(Exception):
    """This machine lacks something that the run needs."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Service:
    """`probe` raises or is false until it is ready."""

    def __init__(self, command, log, probe=lambda: True, stop_with=signal.SIGTERM, **options):
        self.command, self.log, self.options = list(map(str, command)), log, options
        self.probe, self.stop_with, self.process = probe, stop_with, None

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        with self.log.open("a") as out:
            self.process = psutil.Popen(
                self.command, stdout=out, stderr=out, start_new_session=True, **self.options
            )

    def wait_until_ready(self):
        def is_ready():
            assert self.is_running, self.log.read_text()[-2_000:]
            with suppress(psycopg.OperationalError, redis.RedisError, httpx2.TransportError):
                return self.probe()

        until(is_ready)

    def family(self):
        """It, and all that it has started."""
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(True)] if self.is_running else []
        return []

    def kill(self):
        kill(self.family())
        self.process.wait()

    def stop(self, how=None):
        """Signal its group, as a terminal does. Gives the processes that outlived it."""
        if not (family := self.family()):
            return []
        os.killpg(self.process.pid, how or self.stop_with)
        with suppress(psutil.TimeoutExpired, TimeoutError):
            self.process.wait(15)
            until(lambda: not any(map(is_alive, family)), seconds=1)
        kill(left := list(filter(is_alive, family)))
        return left


def _program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if found := shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, debian))):
        return found
    raise MissingError(f"{name} is not on the path")


def postgresql(folder, log):
    """The service, and the variables that point SigAtlas at it. So do the next two."""
    options, port = {"cwd": folder}, free_port()
    initdb = [_program("initdb"), folder, "--username=sigatlas", "--auth=trust", "--no-sync"]
    folder.mkdir()
    if os.getuid() == 0:  # It refuses to run as root.
        options["user"] = "postgres"
        shutil.chown(folder, "postgres")
    subprocess.run([*initdb, "-EUTF8", "--no-locale"], check=True, capture_output=True, **options)
    url = f"postgresql://sigatlas@127.0.0.1:{port}/postgres"
    command = [_program("postgres"), "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", ""]
    service = Service(
        command, log, lambda: not psycopg.connect(url).close(), signal.SIGINT, **options
    )
    return service, {"SIGATLAS_DATABASE_URL": url}


def redis_server(folder, log):
    folder.mkdir()
    url = f"redis://127.0.0.1:{(port := free_port())}/0"
    command = [_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    service = Service(command, log, redis.Redis.from_url(url).ping, cwd=folder)
    return service, {"SIGATLAS_BROKER_URL": url}


def minio(folder, log):
    (folder / "data/sigatlas").mkdir(parents=True)  # A folder there is a bucket.
    address, key = f"127.0.0.1:{free_port()}", "not-a-secret"
    command = [_program("minio"), "server", "data", "--address", address, "--quiet"]
    own = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": key, "HOME": str(folder)}
    own |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}

    def probe():
        return httpx2.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    return Service(command, log, probe, signal.SIGKILL, cwd=folder, env=own), {
        "SIGATLAS_STORAGE_URL": "s3://sigatlas/files",
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_ENDPOINT_URL_S3": f"http://{address}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": key,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
