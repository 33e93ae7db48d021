"""Where the folders that ship beside the code lie, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_files" if (_PACKAGE / "_files").is_dir() else _PACKAGE.parents[1]

SEED_DATA = _ROOT / "seed_data"
FRONTEND = _ROOT / "frontend"
MIGRATIONS = _ROOT / "migrations"
