"""Reading, writing and comparing."""

import numpy as np
import pytest

import lockstep


@pytest.mark.parametrize("width", [1, 12, 64, 100])
def test_events_and_unknown_words_survive_a_file(width):
    top = (1 << width) - 1
    events = [[top, 0], [], np.ma.masked_array([1, 1], [False, True])]
    lockstep.write("port.memb", events[0], width=width)
    assert lockstep.read("port.memb").width == width
    with pytest.warns(match="cannot hold event boundaries"):
        lockstep.write("flat.memb", events, width=width)
    lockstep.write("port.hex", events, width=width + -width % 4)
    file = lockstep.read("port.hex")
    assert [event.tolist() for event in file.events] == [[top, 0], [], [1, None]]
    assert file.unknown.tolist() == [0, 0, 0, (1 << file.width) - 1]


def test_a_file_keeps_its_links_and_single_unknown_bits(folder):
    (folder / "links.txt").write_text(
        "ID: x\nMetadata: (strobe,) start of orbit, start of packet, end of packet, valid\n\n"
        "      Link              003                    007\n"
        "Frame 0000    1101 00000000000000a1  1111 00000000000000b1\n"
        "Frame 0001    0011 00000000000000a2  0000 0000000000000000\n"
    )
    file = lockstep.read("links.txt")
    assert file.links[7].words.tolist() == [0xB1]
    assert lockstep.read("links.txt", link=3).words.tolist() == [0xA1, 0xA2]
    with pytest.raises(lockstep.Error, match="links 3, 7"):
        _ = file.words
    assert lockstep.diff(file, "links.txt")
    assert lockstep.diff("links.txt", [0xA1, 0xA2], link=3)

    (folder / "bits.memb").write_text("10x1\n")
    lockstep.write("copy.memb", lockstep.read("bits.memb"))
    assert (folder / "copy.memb").read_text() == "10x1\n"
    with pytest.raises(lockstep.Error, match="would replace"):
        lockstep.write("bits.memb", lockstep.read("bits.memb"))


def test_a_change_to_a_files_words_is_not_overlooked(folder):
    (folder / "a.hex").write_text("0a\n0b\n")
    file = lockstep.read("a.hex")
    file.words[1] ^= 1
    assert not lockstep.diff("a.hex", file.words)
    with pytest.raises(lockstep.Error, match="have been changed"):
        lockstep.diff("a.hex", file)


def test_an_unknown_word_never_matches(folder):
    (folder / "x.hex").write_text("0a\nxx\n")
    file = lockstep.read("x.hex")
    for actual in ("x.hex", file, file.words, list(file.words), file.events):
        assert lockstep.diff([10, 0], actual).findings[0]["kind"] == "unknown"
    assert not lockstep.diff({"a": [10, 0]}, {"a": file.words})


DIFFERENT = [
    (np.array([255], np.uint8), np.array([-1], np.int8)),
    (np.array([1], np.uint8), np.array([257])),
    ([1 << 70], [0]),
    ([1, 2], [1, 2, 0]),
    ([1, 2], []),
    ([[1], [2, 3]], [[1, 2], [3]]),
    ([[1], [2]], [[1]]),
    (np.array([0.1]), np.array([0.1], np.float32)),
    ({"a": [1]}, {"a": [1, 1]}),
    ([{"a": [1]}, {"a": [2]}], [{"a": [1]}, {"a": [2 + 256]}]),
]


@pytest.mark.parametrize(("expected", "actual"), DIFFERENT)
def test_arrays_that_differ_in_value_or_length_mismatch(expected, actual):
    assert lockstep.diff(expected, expected).verdict == "match"
    assert lockstep.diff(expected, actual).verdict == "mismatch"
    assert lockstep.diff(actual, expected).verdict == "mismatch"


@pytest.mark.parametrize(
    ("expected", "actual", "options", "message"),
    [
        ([], [], {}, "no words were compared"),
        ({}, {}, {}, "no words were compared"),
        ({"a": [1]}, {"a": [1], "b": [2]}, {}, "lack the port b"),
        ({"a": [1]}, [1], {}, "by port"),
        ([1], [256], {"width": 8}, "does not fit 8"),
        (np.array([-1]), np.array([2**64 - 1], np.uint64), {}, "does not fit 64 signed"),
        (np.array([1.0]), np.array([1]), {}, "float64 and int64"),
        ([1], [1], {"anyorder": True}, "anyorder: no such option"),
        ("a.hex", "b.hex", {"anyorder": True}, "not a reading option"),
        ("a.hex", "b.hex", {}, "a.hex"),
    ],
)
def test_a_diff_with_no_verdict_raises(expected, actual, options, message):
    with pytest.raises(lockstep.Error, match=message):
        lockstep.diff(expected, actual, **options)


def test_the_words_of_an_iterator_are_all_compared():
    assert not lockstep.diff({"a": iter([1]), "b": [1]}, {"a": iter([2]), "b": [1]})
    assert not lockstep.diff([iter([1]), [1]], [iter([2]), [1]])
    assert not lockstep.diff(iter([{"a": [1]}]), iter([{"a": [2]}]))
    assert lockstep.diff(iter([1, 2]), range(1, 3))


def test_rules_and_layouts_apply_to_arrays(pixel):
    assert lockstep.diff([1, 2], [2, 1], any_order=True)
    floats = np.array([1.0, -2.0]), np.array([1.25, -2.0])
    assert lockstep.diff(*floats, tolerance=0.25) and not lockstep.diff(*floats, tolerance=0.2)
    digi = lockstep.layout("pixel_digi")
    [finding] = lockstep.diff(digi.pack(y=[1, 2]), digi.pack(y=[1, 3]), layout=digi).findings
    assert "expected_at" not in finding
    assert (finding["index"], finding["fields"][0]["name"]) == (1, "y")

    words = np.array([0xFD00], np.uint16), np.array([0xFD01], np.uint16)
    assert "(-0.75)" in str(lockstep.diff(*words, type="ap_fixed<16,6>"))

    errors = {"errors": [1, 2]}, {"errors": [2, 1]}
    assert lockstep.diff(*errors, pipeline=pixel) and not lockstep.diff(*errors)


def test_two_paths_are_compared_as_by_the_command(command, folder):
    (folder / "a.hex").write_text("0a\n0b\n")
    (folder / "b.hex").write_text("0a\n0c\n")
    printed = command("diff", "a.hex", "b.hex", status=1).stdout
    assert (
        str(lockstep.diff("a.hex", folder.joinpath("b.hex").relative_to(folder))) == printed.strip()
    )


def test_an_array_of_objects_is_never_unpickled():
    np.save("objects.npy", np.array([{}], object))
    with pytest.raises(lockstep.Error, match="objects.npy.*object"):
        lockstep.read("objects.npy")
