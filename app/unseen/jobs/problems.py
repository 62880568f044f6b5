"""The one shape of every error, after RFC 9457."""

from http import HTTPStatus
from typing import Self

from pydantic import BaseModel, Field

from unseen.errors import InputError, Offer

RETRY_SOON = {"Retry-After": "10"}
NO_SUCH_ANALYSIS = "There is no such analysis. Check the link; if it is right, the analysis was deleted or has expired."
NO_SUCH_PART = "This analysis has no such sample, table or figure. Check the link."
UPLOAD_GONE = "The upload of this analysis is no longer kept. Upload the file again."


class Problem(BaseModel):
    title: str
    status: int
    detail: str = Field(description="The cause, the place and the remedy.")
    readings: list[Offer] = Field(default=[], description="Ways to read an ambiguous file: rerun with one of them.")
    needs: str | None = Field(default=None, description="An option whose value would let the file be read.")
    id: str | None = Field(default=None, description="The failed analysis, where the upload was stored.")
    delete_key: str | None = Field(default=None, description="Its key, to rerun or erase it.")

    @classmethod
    def of(cls, status: int, detail: str) -> Self:
        return cls(title=HTTPStatus(status).phrase, status=status, detail=detail)

    @classmethod
    def of_input(cls, error: InputError) -> Self:
        return cls.of(422, error.detail).model_copy(update={"readings": error.readings, "needs": error.needs})


class ProblemError(Exception):
    """A request that cannot be met, for a reason other than what its data hold."""

    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers
