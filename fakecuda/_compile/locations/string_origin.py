"""Finds where the lines of a source string were written, by matching their text.

The string may have been formatted, concatenated or read from a file, so no offset is known. Lines that appear
unchanged in a file vote for an alignment with it; a line that formatting changed takes its neighbours' alignment.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.locations import user_files
from fakecuda._compile.locations.callers import SourceLocation
from fakecuda._compile.locations.user_files import UserFile

_NEIGHBOURS = 4  # lines on each side that count as context
_MIN_EVIDENCE = 8  # characters; shorter matches, such as "i++;", occur everywhere
_MIN_SIMILARITY_IN_CONTEXT = 0.5
_MIN_SIMILARITY_ALONE = 0.75


class _Alignment(NamedTuple):
    file: UserFile
    offset: int  # line `i` of the string is piece `i + offset` of the file
    votes: int


class _Match(NamedTuple):
    rank: tuple[float, ...]
    location: SourceLocation


class StringOrigin:
    def __init__(self, lines: Sequence[str], callers: Sequence[tuple[str, int]]) -> None:
        self._keys = [user_files.match_key(line) for line in lines]
        self._callers = callers
        self._calling_files = [user_files.load(path) for path in dict.fromkeys(path for path, _ in callers)]
        self._alignments = [alignment for file in self._calling_files for alignment in self._align(file)]
        if not self._is_mostly_found():
            self._search_further()

    def find(self, line: int) -> SourceLocation | None:
        index = line - 1
        matches = list(self._aligned_matches(index)) or list(self._lone_matches(index))
        return max(matches, key=lambda match: match.rank).location if matches else None

    def _is_mostly_found(self) -> bool:
        size = sum(map(len, self._keys)) - len(user_files.match_key('extern "C" {}'))
        return any(alignment.votes >= 0.9 * size for alignment in self._alignments)

    def _search_further(self) -> None:
        """The string may come from an imported module or a .cu file. Chance matches with those must not count."""
        known = {file.path for file in self._calling_files}
        needed = max(_MIN_EVIDENCE, sum(map(len, self._keys)) // 10)
        for path in user_files.nearby_paths([os.path.dirname(path) for path, _ in self._callers]):
            if path not in known:
                alignments = self._align(user_files.load(path))
                if any(alignment.votes >= min(needed, 200) for alignment in alignments):
                    self._alignments += alignments
                    if self._is_mostly_found():  # a build folder further on can take many seconds
                        return

    def _align(self, file: UserFile) -> list[_Alignment]:
        votes: Counter[int] = Counter()
        for index, key in enumerate(self._keys):
            if len(key) > 2:
                for piece in file.pieces_by_key.get(key, ()):
                    votes[piece - index] += len(key)
        return [_Alignment(file, offset, count) for offset, count in votes.items() if count >= _MIN_EVIDENCE]

    def _aligned_matches(self, index: int) -> Iterator[_Match]:
        context = range(max(index - _NEIGHBOURS, 0), min(index + _NEIGHBOURS + 1, len(self._keys)))
        for file, offset, votes in self._alignments:
            evidence = sum(len(self._keys[near]) for near in context if self._keys[near] == file.key(near + offset))
            if evidence < _MIN_EVIDENCE:
                evidence = 0
                if file not in self._calling_files or votes < 4 * _MIN_EVIDENCE:
                    continue
            similarity = _similarity(self._keys[index], file.key(index + offset))
            if similarity >= (_MIN_SIMILARITY_IN_CONTEXT if evidence else _MIN_SIMILARITY_ALONE):
                yield self._match(file, index + offset, evidence, similarity, votes)

    def _lone_matches(self, index: int) -> Iterator[_Match]:
        """For templates so short that formatting changed every line."""
        key = self._keys[index]
        for file in self._calling_files if len(key) >= _MIN_EVIDENCE else ():
            for piece in range(len(file.pieces)):
                similarity = _similarity(key, file.key(piece), _MIN_SIMILARITY_ALONE)
                if similarity >= _MIN_SIMILARITY_ALONE:
                    yield self._match(file, piece, similarity)

    def _match(self, file: UserFile, piece: int, *rank: float) -> _Match:
        line = file.pieces[piece].line
        # Of equal strings, the one nearest to a call is most likely the one that was passed.
        distance = min((abs(line - call) for path, call in self._callers if path == file.path), default=float("inf"))
        return _Match((*rank, -distance), SourceLocation(file.path, line, text.printable(file.lines[line - 1].strip())))


def _similarity(key: str, other: str, of_interest: float = 0.0) -> float:
    if key == other:
        return 1.0
    matcher = SequenceMatcher(None, key, other, autojunk=False)
    is_possible = matcher.real_quick_ratio() >= of_interest and matcher.quick_ratio() >= of_interest
    return matcher.ratio() if is_possible else 0.0
