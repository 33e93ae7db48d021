"""Run the web application."""

import resource
import socket
import threading
from contextlib import suppress

import uvicorn
from starlette.formparsers import MultiPartParser

from sigatlas import limits
from sigatlas.analysis.warming import warm
from sigatlas.errors import SigAtlasError
from sigatlas_app.access import Access
from sigatlas_app.store import Store
from sigatlas_app.web import create_app


def listen(host: str, port: int) -> socket.socket:
    """Take the port first, so that a clash is one clear line and starts nothing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise SigAtlasError(f"cannot listen on {host}:{port}: {reason}. Try --port") from None
    # Connections inherit this. Without it each response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _make_room_for_uploads() -> None:
    """An upload of thousands of files waits on the disk, each file open, and not in memory."""
    MultiPartParser.spool_max_size = 32 << 10
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 3 * limits.FILES if hard == resource.RLIM_INFINITY else min(3 * limits.FILES, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def run_web(store: Store, listener: socket.socket, host: str) -> None:
    _make_room_for_uploads()
    access = Access.of(store.settings, host)
    app = create_app(store, access)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = f"http://{shown}:{listener.getsockname()[1]}"
    lines = [f"SigAtlas is at {url}"]
    # Secrets that the operator chose are theirs already, and stay out of the log.
    token = "SIGATLAS_OPERATOR_TOKEN" if store.settings.operator_token else access.operator_token
    lines.append(f"The operator's link, for installing genomes: {url}/operator?token={token}")
    if access.key and not store.settings.access_key:
        lines.append(f"Access key: {access.key} (set SIGATLAS_ACCESS_KEY to keep one for good)")
    print("\n".join(lines), flush=True)
    # A result page draws a sample's replicates again, with the same kernels as the workers.
    threading.Thread(target=warm, args=[store.genomes()], daemon=True).start()
    # The access log is off because paths hold analysis ids.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])
