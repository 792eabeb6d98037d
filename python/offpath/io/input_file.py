"""A file's bytes, text and lines."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

from offpath.errors import InputError
from offpath.io.origin import Origin
from offpath.io.settings import InputSettings

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16
LONGEST_ROW = 1 << 22
"""In bytes: of a line, a row with quoted line ends, a JSON object or an XML tag."""
WIDE = ("utf_16", "utf_32", "utf_16_le", "utf_16_be")


class InputFile(Origin):
    """A file to read, unpacked on the way if it is gzipped."""

    def __init__(
        self,
        path: Path,
        settings: InputSettings | None = None,
        given: Iterable[str] = (),
        name: str | None = None,
    ) -> None:
        super().__init__(name or str(path), settings or InputSettings(), given)
        self.path = path

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The bytes. A failure to read them becomes an `InputError`."""
        import zlib

        try:
            with self.path.open("rb") as file:
                if file.peek(2)[:2] != b"\x1f\x8b":
                    yield file
                    return
                import gzip

                with gzip.open(file) as unpacked:
                    yield cast(BinaryIO, unpacked)
        except (EOFError, zlib.error) as error:
            raise self.error(f"the gzip file is cut short or damaged ({error})") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None

    @cached_property
    def start(self) -> bytes:
        """The first bytes, up to 64 kB."""
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, without their ends: what a format is recognised by."""
        text = self.start.decode(self._encoding_of(self.start) or "latin_1", errors="replace")
        lines = re.split("\r\n|\r|\n", text.removeprefix("\ufeff"))
        return lines[:-1] if len(self.start) == HEAD_BYTES and len(lines) > 1 else lines

    def chunks(self) -> Iterator[bytes]:
        """The text as UTF-8, cut anywhere between characters."""
        decoder, encoding = None, None
        with self.open() as file:
            while chunk := file.read(BLOCK_BYTES):
                if decoder is None and "encoding" not in self.given and _is_plain(chunk):
                    yield chunk
                    continue
                first = decoder is None
                if decoder is None:
                    chunk += file.read(HEAD_BYTES)  # to finish a character at the very end
                    encoding = self._encoding_of(chunk) or "utf_8"
                    decoder = codecs.getincrementaldecoder(encoding)()
                    if encoding == "cp1252" and not self.settings.encoding:
                        self.note("read as Windows-1252. If names look wrong, give --encoding.")
                yield self._decode(decoder, chunk, encoding).removeprefix(codecs.BOM_UTF8 * first)
        if decoder:
            self._decode(decoder, b"", encoding)

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, in whole lines."""
        rest = b""
        for chunk in self.chunks():
            cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
            if cut:
                yield b"".join([rest, memoryview(chunk)[:cut]])
            rest = chunk[cut:] if cut else rest + chunk
            if len(rest) > LONGEST_ROW:
                raise self.error(f"a line is longer than the limit of {LONGEST_ROW >> 20} MB")
        if rest:
            yield rest + b"\n"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1, and without its end."""
        every = (line.decode() for block in self.blocks() for line in block.splitlines())
        return enumerate(every, 1)

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, name: str | None) -> bytes:
        try:
            return decoder.decode(chunk, final=not chunk).encode()
        except UnicodeError:
            raise self.error(
                f"the text is not all {name}. Give its --encoding, or save it as UTF-8."
            ) from None

    def _encoding_of(self, sample: bytes) -> str | None:
        legacy = self.settings.encoding or "cp1252"
        try:
            "".encode(legacy)
        except LookupError:
            raise InputError(
                f'there is no encoding "{legacy}". Give one such as cp1251 or shift_jis.'
            ) from None
        if "encoding" in self.given:
            return legacy
        if _is_plain(sample):
            return "utf_8"
        from charset_normalizer import from_bytes

        # The library needs whole characters, and a multiple of four bytes suits UTF-16 and UTF-32.
        if len(sample) >= HEAD_BYTES:
            whole = (n for n in range(len(sample) // 4 * 4, 0, -4) if sample[n - 1] < 0x80)
            sample = sample[: next(whole, None)]
        candidates = WIDE if sample.count(0) > len(sample) // 8 else ("utf_8", legacy)
        valid = from_bytes(
            sample, cp_isolation=list(candidates), threshold=10, preemptive_behaviour=False
        )
        # Its ranking is by how prose-like the text is, which a table of numbers is not.
        names = [match.encoding for match in valid]
        return "utf_8" if "utf_8" in names else next(iter(names), None)


def _is_plain(text: bytes) -> bool:
    return text.isascii() and b"\0" not in text
