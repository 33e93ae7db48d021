"""What a fault run holds a deployment to. Each breach is a line in `Audit.breaches`."""

import hashlib
import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

from benchmarks.operations.jobs import ACTIVE, ANALYSES
from tests.support.server import result_files

# The database itself notes every write that ends a row, or that touches one which has ended.
_ENDS = "NEW.status NOT IN ('queued', 'running') OR OLD.status NOT IN ('queued', 'running')"
_TABLES = ("analyses", "steps")
_NOTE = "INSERT INTO endings VALUES (CAST(NEW.id AS TEXT));"


@dataclass(frozen=True)
class Outcome:
    error: str | None
    hashes: dict[str, str]

    @classmethod
    def of(cls, client, state):
        files = result_files(client, state) if state["status"] == "done" else {}
        return cls(state["error"], {name: _hash(content) for name, content in files.items()})


def _hash(content):
    return hashlib.sha256(content).hexdigest()


@contextmanager
def noting_endings(engine):
    statements, action = ["CREATE TABLE endings (id TEXT)"], f"BEGIN {_NOTE} END"
    undo = [f"DROP TRIGGER {table}_end" for table in _TABLES]
    if engine.name == "postgresql":
        body = f"$$ BEGIN {_NOTE} RETURN NEW; END $$"
        statements.append(f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS {body}")
        action, undo = "EXECUTE FUNCTION note()", ["DROP FUNCTION note CASCADE"]
    statements += [
        f"CREATE TRIGGER {table}_end AFTER UPDATE ON {table} FOR EACH ROW WHEN ({_ENDS}) {action}"
        for table in _TABLES
    ]
    _execute(engine, statements)
    try:
        yield
    finally:
        _execute(engine, [*undo, "DROP TABLE endings"])


def _execute(engine, statements):
    with engine.begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


class Audit:
    """Follows one workspace. An analysis's name is its job's place in `expected`."""

    def __init__(self, client, expected):
        self.client, self.expected = client, expected
        self.accepted, self.states, self.verified = set(), {}, set()
        self.breaches, self.downloads, self.refusals = [], 0, Counter()
        self._rng = random.Random(0)

    def request(self, send, *allowed):
        """None if the server is down, or says that it cannot serve just now."""
        try:
            response = send()
        except httpx2.TransportError:
            self.refusals["no answer"] += 1
            return None
        if response.status_code in (503, 507):
            self.refusals[str(response.status_code)] += 1
        elif response.status_code in allowed:
            return response
        else:
            self.breaches.append(f"a request got {response.status_code}: {response.text[:200]}")
        return None

    def _get(self, path, *allowed):
        return self.request(lambda: self.client.get(f"{ANALYSES}{path}"), 200, *allowed)

    def _fetch(self, state, name):
        """Whether it was served. If so, it must be the whole and right file."""
        early = [409] * (state["status"] != "done")
        response = self._get(f"/{state['id']}/files/{name}", *early)
        if not response or response.status_code != 200:
            return False
        self.downloads += 1
        if _hash(response.content) != self.expected[int(state["name"])].hashes.get(name):
            self.breaches.append(f"job {state['name']} served a partial or different {name}")
        return True

    def look(self):
        """Fetch every file of what has just ended, and try some of everything else."""
        listing = self._get("?limit=1000")
        for state in listing.json()["items"] if listing else ():
            if not state["name"].isdigit():
                continue
            self.states[state["id"]] = state
            names = sorted(self.expected[int(state["name"])].hashes)
            if state["status"] == "done" and state["id"] not in self.verified:
                if state["files"] != names:
                    self.breaches.append(f"job {state['name']} has other files: {state['files']}")
                if all(self._fetch(state, name) for name in state["files"]):
                    self.verified.add(state["id"])
            elif names and (state["status"] == "running" or self._rng.random() < 0.03):
                self._fetch(state, self._rng.choice(names))

    @property
    def unsettled(self):
        """Those whose upload's answer was lost count too."""
        failed = {key for key, state in self.states.items() if state["status"] == "failed"}
        return (self.accepted | self.states.keys()) - failed - self.verified

    def conclude(self, engine):
        """Gives the reasons of the failures that an undisturbed run does not have."""
        with engine.connect() as connection:
            endings = Counter(connection.exec_driver_sql("SELECT id FROM endings").scalars())
        if repeated := [key for key, times in endings.items() if times > 1]:
            self.breaches.append(f"{len(repeated)} analyses or steps ended more than once")
        if self.unsettled:
            self.breaches.append(f"{len(self.unsettled)} jobs were lost or never ended")
        reasons = Counter()
        for key, state in self.states.items():
            if state["status"] not in ACTIVE and not endings[key]:
                self.breaches.append(f"the database did not see job {state['name']} end")
            if state["status"] == "failed" and not state["error"]:
                self.breaches.append(f"job {state['name']} failed with no reason")
            elif state["error"] and state["error"] != self.expected[int(state["name"])].error:
                reasons[state["error"]] += 1
        return reasons
