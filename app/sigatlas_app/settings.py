"""Settings, each read from the environment variable SIGATLAS_<NAME>."""

import re
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sigatlas.errors import OptionError
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.reference.packs import Packs
from sigatlas.storage import FileStore


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SIGATLAS_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("sigatlas"))
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None
    mirror: str | None = None
    allowed_hosts: str = ""
    access_key: str | None = Field(None, pattern=r"^[\w.~+/=-]+$", min_length=8)
    open_access: bool = False
    operator_token: str | None = Field(None, pattern=r"^[\w.~-]+$", min_length=16)
    max_upload_mb: int = Field(4096, gt=0)
    lease_seconds: float = Field(20, ge=1)
    retention_days: float | None = Field(None, gt=0, le=36_500)
    log_level: Literal["info", "warning", "error"] = "warning"

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _with_driver(cls, url: str | None) -> str | None:
        return url and re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", url)

    def make_home(self) -> None:
        # It holds patient data.
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)

    def file_store(self) -> FileStore:
        return FileStore(self.storage_url or str(self.home / "files"), cache=self.home / "cache")

    def genomes(self) -> Genomes:
        return Genomes(self.file_store(), self.mirror)

    def packs(self) -> Packs:
        return Packs(self.file_store(), self.mirror)

    def signatures(self) -> WithPacks:
        """The bundled sets and the installed packs', with no database."""
        return WithPacks.of(Bundled(), self.packs())


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = [
            f"SIGATLAS_{each['loc'][0]}".upper() + f": {each['msg']}" for each in error.errors()
        ]
        raise OptionError("; ".join(problems)) from None
