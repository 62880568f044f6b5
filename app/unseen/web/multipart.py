"""A multipart form in little memory, however many files and fields it has."""

from fastapi import Request
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

from unseen.jobs.records import MOST_OPTION_BYTES


class FieldsTooLong(MultiPartException):
    """One field is over the limit, or all of them together are, with room for the options."""


class _Parser(MultiPartParser):
    # Each file is held in memory up to this size, and a form may have a thousand.
    spool_max_size = 2**14
    _field_bytes = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._current_part.file is None:
            self._field_bytes += end - start
            own = len(self._current_part.data) + end - start
            if max(own, self._field_bytes - MOST_OPTION_BYTES) > self.max_part_size:
                raise FieldsTooLong("The fields are too long.")
        super().on_part_data(data, start, end)


async def read_multipart(request: Request, most_files: int, most_fields: int, most_text_bytes: int) -> FormData:
    """Raises MultiPartException, whose `message` says what is wrong."""
    parser = _Parser(
        request.headers, request.stream(), max_files=most_files, max_fields=most_fields, max_part_size=most_text_bytes
    )
    return await parser.parse()
