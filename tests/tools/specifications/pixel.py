"""A pixel decoder that follows docs/pixel-specification.md section by section."""

from typing import NamedTuple

import ports

STANDALONE, PATATRACK, CMSSW_GPU, CMSSW_CPU = range(4)
NONE = 0xFFFFFFFF

CABLING = ports.numbers("cabling.hex")
[DIALECT], [QUALITY], [RECORD_ERRORS] = (
    ports.numbers(f"{name}.hex") for name in ("dialect", "quality", "record_errors")
)
MARKER = 9999 if DIALECT in (STANDALONE, PATATRACK) else 65534


class Row(NamedTuple):
    x: int = 0
    y: int = 0
    adc: int = 0
    module: int = MARKER
    digi: int = 0
    raw_id: int = 0


class Error(NamedTuple):
    type: int
    raw_id: int


DROP = Row()


def bits(word: int, high: int, low: int) -> int:
    return word >> low & (2 << high - low) - 1


class Slot:
    def __init__(self, fed: int, link: int, roc: int) -> None:
        self.index = (384 * fed + 8 * (link - 1) + roc) % 2**32
        word = CABLING[self.index] if self.index < 57600 else 1 << 61 | 1 << 60 | 9999
        self.listed, self.skip, self.bad = (bits(word, bit, bit) for bit in (62, 61, 60))
        self.link, self.roc = bits(word, 57, 52), bits(word, 51, 48)
        self.roc_in_det, self.module = bits(word, 47, 44), bits(word, 43, 32)
        self.raw_id = bits(word, 31, 0)
        if self.raw_id == 9999:
            self.raw_id = self.module = self.roc_in_det = MARKER


def id_of_link(fed: int, link: int) -> int:
    raw_id = Slot(fed, link, 1).raw_id
    return NONE if raw_id == MARKER else raw_id


def is_mislisted(fed: int, link: int) -> bool:
    slot = Slot(fed, link, 1)
    return slot.index > 1 and slot.listed == 1 and (slot.link, slot.roc) != (link, 1)


def exists(fed: int, link: int, roc: int) -> bool:
    slot = Slot(fed, link, roc)
    return 1 <= link <= 48 and 1 <= roc <= 8 and slot.listed == 1 and slot.raw_id != MARKER


def standalone(word: int, fed: int, link: int, roc: int) -> Row | Error:
    if not RECORD_ERRORS or roc < 25 or (roc == 25 and is_mislisted(fed, link)):
        return hit(word, Slot(fed, link, roc))
    if roc in (26, 27, 28):
        return Error(roc, NONE)
    if roc == 29:
        block = bits(word, 10, 8)
        c = 9 * (block // 2) + 4 * (block % 2) + sum(n + 1 for n in range(5) if word >> n & 1)
        return Error(29, id_of_link(fed, c) if 1 <= c <= 36 else NONE)
    return Error(40 if roc == 30 and bits(word, 11, 8) == 1 else roc, id_of_link(fed, link))


def cmssw_error(word: int, fed: int, link: int, code: int, raw_id: int) -> Row | Error:
    is_cpu = DIALECT == CMSSW_CPU
    types = {
        25: 25 * (exists(fed, link, 1) if is_cpu else not is_mislisted(fed, link)),
        28: 28 * is_cpu,
        29: 29 * bits(word, 20, 20),
        30: {1: 40, 8: 30}.get(bits(word, 11, 8), 0),
        31: 31,
    }
    return Error(types[code], raw_id) if types.get(code) else DROP


def cmssw_gpu(word: int, fed: int, link: int, roc: int) -> Row | Error:
    if roc >= 25:
        raw_id = id_of_link(fed, link)
        is_kept = RECORD_ERRORS and raw_id != NONE
        return cmssw_error(word, fed, link, roc, raw_id) if is_kept else DROP
    if roc >= 9:
        return Error(36, Slot(fed, link, 1).raw_id)
    return DROP if link > 48 else hit(word, Slot(fed, link, roc))


def cmssw_cpu(word: int, fed: int, link: int, roc: int, continues_run: bool) -> Row | Error:
    if exists(fed, link, roc):
        return hit(word, Slot(fed, link, roc))
    if not RECORD_ERRORS or continues_run:
        return DROP
    raw_id = id_of_link(fed, link) if exists(fed, link, 1) else NONE
    return cmssw_error(word, fed, link, roc, raw_id) if roc >= 25 else Error(36, raw_id)


def hit(word: int, slot: Slot) -> Row | Error:
    if (QUALITY and slot.bad) or (DIALECT != STANDALONE and slot.skip):
        return DROP
    in_barrel = bits(slot.raw_id, 27, 25) == 1
    in_layer1 = in_barrel and bits(slot.raw_id, 23, 20) == 1
    if in_layer1:
        row, col = bits(word, 14, 8), bits(word, 20, 15)
    else:
        pxid = bits(word, 15, 8)
        row, col = (80 - pxid // 2) % 2**32, 2 * bits(word, 20, 16) + pxid % 2
    if row > 79 or col > 51:
        if RECORD_ERRORS:
            return Error(37, slot.raw_id)
        if DIALECT == CMSSW_CPU:
            return DROP
    d, adc = slot.roc_in_det, bits(word, 7, 0)
    if in_layer1 or (in_barrel and bits(slot.raw_id, 11, 2) >= 5):
        x, y = (159 - row, 52 * d + col) if d < 8 else (row, 52 * (16 - d) - 1 - col)
    else:
        x, y = (row, 52 * (8 - d) - 1 - col) if d < 8 else (159 - row, 52 * (d - 8) + col)
    digi = (x | y << 11 | adc << 22) % 2**32
    return Row(x % 2**16, y % 2**16, adc, slot.module, digi, slot.raw_id)


def decode(words: list[int], feds: list[int]) -> tuple[list[Row], list[int]]:
    rows, errors = [], []
    before = None
    for index, word in enumerate(words):
        fed, link, roc = feds[index // 2], bits(word, 31, 26), bits(word, 25, 21)
        if index > 0 and fed != feds[(index - 1) // 2]:
            before = None
        if word == 0:
            rows.append(DROP)
            continue
        if DIALECT == CMSSW_CPU:
            result = cmssw_cpu(word, fed, link, roc, before == (link, roc))
        else:
            result = (cmssw_gpu if DIALECT == CMSSW_GPU else standalone)(word, fed, link, roc)
        before = (link, roc)
        if isinstance(result, Error):
            errors.append(fed << 72 | result.type << 64 | word << 32 | result.raw_id)
            result = DROP
        rows.append(result)
    return rows, errors


def stream(rows: list[Row]) -> list[int]:
    return [row.module << 32 | row.digi for row in rows if (row.module, row.digi) != (MARKER, 0)]


decoded = list(map(decode, ports.events("words"), ports.events("feds")))
for port, width in zip(Row._fields, (16, 16, 16, 16, 32, 32), strict=True):
    ports.write(port, width, ([getattr(row, port) for row in rows] for rows, _ in decoded))
ports.write("errors", 96, (errors for _, errors in decoded))
ports.write("digis", 48, (stream(rows) for rows, _ in decoded))
