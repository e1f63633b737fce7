"""Text with a marker on each line: its lines in batches, and their calls as small numbers."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

from reducts.formats.paths import MAX_LINE
from reducts.kernels.jit import kernel
from reducts.support.arrays import Codes, Matrix, ReadOnly
from reducts.support.errors import InputError

_BATCH = 1 << 22  # bytes
_MOST_PREFIXES = 1 << 16  # of the different calls in a batch
_TAB, _LINE_FEED, _COLON, _SPACE, _LAST_LETTER = 9, 10, 58, 32, 127


def batches_of_lines(stream: IO[bytes]) -> Iterator[list[bytes]]:
    """The lines that are not blank, without their ends."""
    rest = b""
    while piece := stream.read(_BATCH):
        lines = (rest + piece).splitlines()
        rest = b"" if piece.endswith((b"\n", b"\r")) else lines.pop()
        if len(rest) > MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE >> 20} MiB")
        yield [line for line in lines if line.strip(b' \t,;"')]
    if rest.strip(b' \t,;"'):
        yield [rest]


class WrongCount(Exception):
    """Its argument is the place of a line with more or fewer calls than there are samples."""


def numbered_calls(lines: Sequence[bytes], samples: int) -> tuple[Codes, list[bytes]]:
    """Lines of calls between tabs as numbers, and the text of each number. A call ends at a colon."""
    text = np.frombuffer(b"\n".join([*lines, b""]), np.uint8)
    if short := [at for at, line in enumerate(lines) if len(line) < samples - 1]:  # before room is made
        raise WrongCount(short[0])
    calls = np.empty((len(lines), samples), np.uint16)
    children = np.zeros((_MOST_PREFIXES, _LAST_LETTER + 1), np.uint16)
    done, prefixes = _number_calls(text, children, calls)
    if prefixes == _MOST_PREFIXES:
        raise InputError("the samples' cells are too various to be genotypes")
    if done < len(lines):
        raise WrongCount(done)
    texts = [b""] * prefixes
    for parent, letter in np.argwhere(children[:prefixes]).tolist():  # A parent comes before its children.
        texts[children[parent, letter]] = texts[parent] + bytes([letter])
    return calls, texts


@kernel
def _number_calls(
    text: ReadOnly[NDArray[np.uint8]], children: Matrix[np.uint16], calls: Matrix[np.uint16]
) -> tuple[int, int]:
    """Fill `calls` until a line has the wrong count. Returns the lines done, and the nodes of the trie.

    `children` is a trie of all calls so far, and `node` stands for the letters read of the present one.
    """
    line = sample = node = 0
    nodes, is_over = 1, False
    for letter in text:
        if letter in (_TAB, _LINE_FEED):
            if (sample == calls.shape[1] - 1) != (letter == _LINE_FEED):
                break
            calls[line, sample] = node
            line, sample = (line + 1, 0) if letter == _LINE_FEED else (line, sample + 1)
            node, is_over = 0, False
        elif is_over or letter == _COLON:
            is_over = True
        elif letter != _SPACE:
            branch = min(letter, _LAST_LETTER)
            if not children[node, branch]:
                children[node, branch], nodes = nodes, nodes + 1
                if nodes == len(children):
                    break
            node = children[node, branch]
    return line, nodes
