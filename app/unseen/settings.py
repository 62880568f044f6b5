"""How a server is run. Each field is a flag of `unseen serve`, and a variable such as UNSEEN_DATA_DIR."""

import os
from pathlib import Path

from pydantic import Field, field_validator

from unseen.limits import Limits


class Settings(Limits):
    host: str = Field(default="127.0.0.1", description="Address to listen on.")
    port: int = Field(default=8000, ge=0, le=65535, description="Port to listen on.")
    data_dir: Path = Field(default=Path("unseen-data"), description="Folder of the store.")
    workers: int = Field(
        default=min(os.cpu_count() or 1, 4), ge=1, description="Tasks run at once. By default one a core, up to 4."
    )

    token: str | None = Field(
        default=None, min_length=1, repr=False, description="Secret that every request but /healthz must carry."
    )
    allowed_hosts: str | None = Field(
        default=None,
        description="Host names to answer to, with commas, besides localhost and IP addresses. "
        "By default none on loopback, and any elsewhere.",
    )
    root_path: str = Field(
        default="", pattern=r"^[A-Za-z0-9._~/-]*$", description="Path prefix behind a proxy, such as /unseen."
    )
    trusted_proxies: str = Field(
        default="127.0.0.1,::1", description="Addresses or networks whose X-Forwarded headers are believed."
    )

    expiry_days: float | None = Field(
        default=None, gt=0, description="Erase an analysis this long after it was submitted. By default, never."
    )
    failed_upload_hours: float = Field(
        default=24, gt=0, description="How long the upload of a failed analysis is kept, to be read another way."
    )

    max_upload_mb: int = Field(default=1000, ge=1, description="Size of the files of one upload, or of a JSON request.")
    max_paste_mb: int = Field(default=10, ge=1, description="Size of pasted text, or of any other field of a form.")
    max_receiving_mb: int = Field(default=3000, ge=1, description="Size of all the uploads not yet answered.")
    max_memory_mb: int = Field(default=2000, ge=500, description="Memory of the server and its local workers together.")
    max_task_seconds: float = Field(default=300, gt=0, description="Time for one task: a reading, or one part.")
    max_queued_analyses: int = Field(default=2000, ge=1, description="Analyses accepted and not yet finished.")
    max_requests_per_minute: int = Field(default=30_000, ge=1, description="Requests from one client address.")
    max_submissions_per_minute: int = Field(default=3000, ge=1, description="POST requests from one client address.")
    max_disk_mb: int = Field(default=20_000, ge=1, description="Size of the store past which new work is refused.")
    min_free_disk_mb: int = Field(default=100, ge=0, description="Free disk kept so that accepted work can finish.")

    scheduler: str | None = Field(default=None, description="Address of a Dask scheduler to run the tasks on.")
    scheduler_ca_file: Path | None = Field(default=None, description="For a tls:// scheduler: its authority.")
    scheduler_cert_file: Path | None = Field(default=None, description="For a tls:// scheduler: our certificate.")
    scheduler_key_file: Path | None = Field(default=None, description="For a tls:// scheduler: our private key.")

    @field_validator("root_path")
    @classmethod
    def _with_leading_slash_only(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    def limits(self) -> Limits:
        """The part that workers need, without the secrets."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    def cite(self, name: str) -> str:
        """A limit as a refusal names it."""
        return f"{name} = {getattr(self, name):.10g}"
