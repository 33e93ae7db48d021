"""A real SigAtlas in its own processes, on loopback."""

import os
import re
import signal
import subprocess
import sys
import time

import httpx2
import psutil

SIGATLAS = [sys.executable, "-m", "sigatlas_app"]


def environment(settings):
    """Ours alone: none of the caller's own SIGATLAS_ variables."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("SIGATLAS_")}
    return inherited | {f"SIGATLAS_{key.upper()}": str(value) for key, value in settings.items()}


def sigatlas(settings, *arguments, **options):
    command = [*SIGATLAS, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 300} | options
    return subprocess.run(command, env=environment(settings), **options)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.05)
    return value


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def result_of(client, response):
    """The state in which an accepted analysis ends."""
    assert response.status_code == 202, response.text
    return client.get(f"/api/v1/analyses/{response.json()['id']}?wait=180").json()


def result_files(client, state):
    assert state["status"] == "done", state
    path = f"/api/v1/analyses/{state['id']}/files"
    return {name: client.get(f"{path}/{name}").content for name in state["files"]}


class Server:
    def __init__(self, settings, log, commands=(("serve", "--port", "0"),), program=SIGATLAS):
        self.settings, self.log, self.commands, self.program = settings, log, commands, program

    def __enter__(self):
        with self.log.open("w") as out:
            options = {"env": environment(self.settings), "stdout": out, "stderr": out}
            self.processes = [
                subprocess.Popen([*self.program, *command], cwd=self.log.parent, **options)
                for command in self.commands
            ]
        try:
            self.url = until(self._announced)[1]
            self.client = httpx2.Client(base_url=self.url, timeout=200, trust_env=False)
            assert self.client.get("/healthz").status_code == 200
        except BaseException:
            self.stop()
            raise
        return self

    def _announced(self):
        assert all(process.poll() is None for process in self.processes), self.log.read_text()
        return re.search(r"SigAtlas is at (\S+)\n", self.log.read_text())

    def descendants(self):
        alive = [process for process in self.processes if process.poll() is None]
        return [child for each in alive for child in psutil.Process(each.pid).children(True)]

    def slots(self):
        """The processes that run steps."""
        return [child for child in self.descendants() if "--billiard-fork" in child.cmdline()]

    def stop(self, how=signal.SIGTERM):
        for process in self.processes:
            process.send_signal(how)
        for process in self.processes:
            process.wait(30)

    def __exit__(self, *error):
        self.client.close()
        self.stop()
