"""Values into words and back: nothing is cut, wrapped or rounded."""

import random
import runpy

import numpy as np
import pytest
from cocotb.types import LogicArray

import lockstep

WORDS = [0x0420_2A05, 0x0420_2BC8]
SAME_WORDS = {
    "list": WORDS,
    "iterator": map(int, WORDS),
    "int64": np.array(WORDS),
    "big-endian": np.array(WORDS, ">u4"),
    "strided": np.array([WORDS[0], 7, WORDS[1], 7], np.uint32)[::2],
    "reversed": np.array(WORDS[::-1], np.uint32)[::-1],
    "unaligned": np.frombuffer(b"\0" + np.array(WORDS, np.uint32).tobytes(), np.uint32, offset=1),
    "object": np.array(WORDS, object),
    "scalars": [np.uint64(WORDS[0]), np.int32(WORDS[1])],
    "unmasked": np.ma.masked_array(WORDS, False),
    "logic": [LogicArray.from_unsigned(word, 32) for word in WORDS],
}
NO_WORDS = {
    "negative": ([1, -1], r"words\[1\] is -1, which does not fit 32 unsigned bits"),
    "int32": (np.array([1, -1], np.int32), r"words\[1\] is -1"),
    "too wide": (np.array([1, 1 << 32]), r"words\[1\] is 4294967296"),
    "big-endian": (np.array([1 << 40, 1], ">u8"), r"words\[0\] is 1099511627776"),
    "huge": ([1, 1 << 70], r"words\[1\] is 0x4000"),
    "float32": (np.array([1, 2], np.float32), "no integer"),
    "one float": ([1, 2.5], r"words\[1\] is 2.5"),
    "complex": (np.array([1, 2j]), "no integer"),
    "time": (np.array([1, 2], "m8[ns]"), "no integer"),
    "text": (["1", "2"], "no integer"),
    "object": (np.array([1, None]), r"words\[1\] is None"),
    "bytes": (b"12345678", "not bytes"),
    "set": ({1, 2}, "not set"),
    "table": (np.zeros((2, 2), np.uint32), "one row"),
    "wide logic": ([1, LogicArray("X" + "0" * 32)], "does not fit 32"),
}


@pytest.mark.parametrize("words", SAME_WORDS.values(), ids=SAME_WORDS)
def test_any_integer_type_gives_the_same_words(pixel, words):
    assert pixel.model({"words": words, "feds": [0]})["adc"].tolist() == [5, 200]


@pytest.mark.parametrize(("words", "message"), NO_WORDS.values(), ids=NO_WORDS)
def test_a_value_that_does_not_fit_raises(pixel, words, message):
    with pytest.raises(lockstep.WordError, match=message):
        pixel.model({"words": words, "feds": [0]})


def test_a_port_that_does_not_fill_its_type_is_checked(pipeline_file):
    with pytest.raises(lockstep.WordError, match="4096, which does not fit 12"):
        lockstep.open(pipeline_file()).model({"samples": np.array([4096], np.uint16)})


def test_booleans_are_one_and_zero():
    digi = lockstep.layout("pixel_digi")
    for flags in ([True, False], np.array([True, False]), list(np.array([True, False]))):
        assert digi.pack(x=flags).tolist() == [1, 0]


def test_pack_gives_the_word_that_the_command_does(command):
    expected = int(command("pack", "pixel_digi", "x=159", "y=415", "adc=200").stdout, 16)
    digi = lockstep.layout("pixel_digi")
    words = digi.pack(x=159, y=[0, 415], adc=np.uint8(200))
    assert (words.dtype, words[1]) == (np.uint32, expected)
    assert (digi.unpack(words)["y"] - 1).tolist() == [-1, 414]


@pytest.mark.parametrize("width", [3, 8, 13, 33, 64, 65, 96, 200, 1000])
def test_layouts_of_any_width_agree_with_python_integers(folder, width):
    rng, lines, fields, lsb = random.Random(width), [f"width = {width}"], {}, 0
    while lsb < width:
        bits, is_signed = min(rng.choice([1, 7, 31, 64]), width - lsb), rng.random() < 0.5
        signed = str(is_signed).lower()
        lines.append(f'fields.f{lsb} = {{ bits = "{lsb + bits - 1}:{lsb}", signed = {signed} }}')
        fields[f"f{lsb}"] = lsb, bits, is_signed
        lsb += bits
    (folder / "word.toml").write_text("\n".join(["format = 1", "[layouts.word]", *lines]))
    layout = lockstep.layout("word.toml")
    words = [0, (1 << width) - 1, *(rng.getrandbits(width) for _ in range(50))]
    unpacked = layout.unpack(words)
    for name, (lsb, bits, is_signed) in fields.items():
        raw = [word >> lsb & (1 << bits) - 1 for word in words]
        assert unpacked[name].tolist() == [
            it - (is_signed * (it >> bits - 1) << bits) for it in raw
        ]
    assert layout.pack(unpacked).tolist() == words
    assert layout.pack(layout.unpack([])).tolist() == []


def test_float_and_signed_fields(folder):
    fields = (
        'fields.e = { bits = "31:0", float = true }\nfields.z = { bits = "36:32", signed = true }'
    )
    (folder / "hit.toml").write_text(f"format = 1\n[layouts.hit]\nwidth = 40\n{fields}")
    hit = lockstep.layout("hit.toml")
    assert hit.pack(e=1.5, z=-1).tolist() == [0x1F_3FC0_0000]
    assert hit.unpack([0x10_BF80_0000]) == {"e": [-1.0], "z": [-16]}
    for wrong in (
        {"z": 16},
        {"z": -17},
        {"z": 0.5},
        {"e": 1e39},
        {"e": "1"},
        {"e": [1], "z": [1, 2]},
    ):
        with pytest.raises(lockstep.WordError):
            hit.pack(wrong)
    with pytest.raises(lockstep.Error, match="no field 'q'; it has"):
        hit.pack(q=1)


def test_unknown_words_stay_masked_through_a_layout():
    digi = lockstep.layout("pixel_digi")
    fields = digi.unpack([5, LogicArray("1X")])
    assert fields["x"].tolist() == digi.pack(fields).tolist() == [5, None]


def test_exported_python_agrees_for_numpy_integers(command, folder):
    (folder / "exported.py").write_text(command("export", "--lang", "python", "pixel_digi").stdout)
    exported = runpy.run_path("exported.py")["PixelDigi"]
    [word] = lockstep.layout("pixel_digi").pack(y=3, adc=200)
    assert exported(y=np.uint8(3), adc=np.uint16(200)).pack() == word
    assert exported.unpack(word).adc == 200
