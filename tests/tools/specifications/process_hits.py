"""ATLAS's strip kernel, following the specification in docs/f150-process-hits.md."""

from itertools import groupby

import ports

CLOSES = 1 << 63 | 1 << 31


def clusters(payload: list[int], row: int) -> list[tuple[int, int, bool]]:
    """The first strip, length and `last` of each cluster in a row."""
    fired: set[int] = set()
    highest = 0
    for half in (half for word in payload for half in divmod(word, 2**32)):
        if half != 0 and half >> 26 & 1 == row:
            s = 128 * (half >> 27 & 15) + (half >> 19 & 127)
            named = {s} | {s + after for after in (1, 2, 3) if half >> 19 - after & 1}
            fired = fired - set(range(s, s + 5)) | named
            highest = max(highest, *named)
    runs = groupby(enumerate(sorted(fired)), lambda pair: pair[1] - pair[0])
    strips = [[strip for _, strip in run] for _, run in runs]
    return [(run[0], len(run), run[0] + len(run) >= highest) for run in strips]


def process_hits(words: list[int]) -> tuple[list[int], list[int]]:
    out, edm, at = [], [], 0
    while at < len(words):
        if words[at] >> 56 in (0xAB, 0xCD):
            out += words[at : at + 3]
            edm += words[at : at + 3]
            at += 3
            continue
        module = words[at]
        out.append(module)
        end = next((i + 1 for i in range(at + 1, len(words)) if words[i] & CLOSES), None)
        if end is None:
            break
        is_final = any(word >> 56 == 0xCD for word in words[end : end + 1])
        for row in (0, 1):
            found = clusters(words[at + 1 : end], row)
            halves = [last << 31 | row << 30 | n % 256 << 22 | f << 10 for f, n, last in found]
            out += [halves[i + 1] << 32 | halves[i] for i in range(0, len(halves) - 1, 2)]
            if len(halves) % 2 == 1 and halves[-1] >> 31:
                out.append(halves[-1] << 32)
            for f, n, last in found:
                first = 0x66 << 56 | (module >> 8) % 2**16 << 24
                identifier = (module >> 24) % 2**32 << 32 | f << 17
                lastword = (last and is_final) << 34
                edm += [first, identifier, 0, 0, 0, 0, n % 64 << 4, identifier, lastword]
        at = end
    return out, edm


outputs = list(map(process_hits, ports.events("strip_rdo")))
ports.write("strip_clusters", 64, (out for out, _ in outputs))
ports.write("strip_edm_local", 64, (edm for _, edm in outputs))
