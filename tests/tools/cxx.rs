//! C++ functions as target, reference and repair: `init`, crashes and state.

use crate::support::{Folder, Outcome, repository};

/// A folder with `a.cpp`, and the file that `init` writes to hold its `mine` against its `golden`.
pub fn initialised(source: &str) -> (Folder, Outcome) {
    let folder = Folder::default();
    folder.write("a.cpp", format!("#include <cstdint>\n#include <cstdlib>\n{source}"));
    let outcome = folder.lockstep("init --top mine --reference golden --cxx a.cpp --out a.toml");
    (folder, outcome)
}

#[test]
fn every_kind_of_parameter_needs_no_edit_and_a_finding_names_the_member() {
    let (folder, source) = (Folder::default(), repository("tests/tools/cxx/kinds.cpp"));
    let init = format!(
        "init --top kinds --reference golden --cxx '{source}' -D FAULT=0 --out check/a.toml"
    );
    folder.lockstep(&init).exits(0).says("count is its length");
    let file = folder.read("check/a.toml");
    for line in [
        r#"fields.energy = { bits = "11:0", signed = true, scale = 256.0 }"#,
        r#"{ output = "grid_out", starts_as = "grid", room = 6, name = "grid", shape = [2, 3] }"#,
        r#"{ length32 = "extra", name = "count" }"#,
        r#"words = "1..66000", last = "last""#,
        r#"{ output = "best", room = 1 }"#,
        r#"{ returns = "result" }"#,
    ] {
        assert!(file.contains(line), "no {line} in\n{file}");
    }
    folder.lockstep("fuzz check/a.toml --events 2000").exits(0);
    folder.write("check/a.toml", file.replace("FAULT=0", "FAULT=1"));
    folder.lockstep("fuzz check/a.toml --events 2000").exits(1).says("position[1]");
    assert_eq!(folder.read("lockstep-failure/extra.hex"), "00000000\n");
    folder.lockstep(&init).exits(2).complains("may hold your edits");
}

#[test]
fn the_example_has_its_rounding_found_and_matches_once_mended() {
    let (folder, example) = (Folder::default(), repository("examples/smooth-hls/smooth"));
    let init = format!("init --top smooth --cxx '{example}.cpp' --rtl '{example}.v' --out a.toml");
    folder.lockstep(&init).exits(0);
    folder.lockstep("fuzz a.toml --events 1000").exits(1).says("cycle").says("wave.vcd");
    let samples = folder.read("lockstep-failure/samples.hex");
    assert_eq!(Vec::from_iter(samples.lines().filter(|word| *word != "0000")), ["ffff"]);
    assert_eq!(folder.read("lockstep-failure/rtl-stalls.hex"), "00000000\n");
    for flags in ["", "--out again"] {
        folder
            .lockstep(&format!("run a.toml lockstep-failure {flags}"))
            .exits(1)
            .says("ffff   cycle ");
    }

    let verilog = std::fs::read_to_string(format!("{example}.v")).unwrap();
    folder.write("mended.v", verilog.replace("= sum >>> 2", "= (sum < 0 ? sum + 3 : sum) >>> 2"));
    folder.lockstep("fuzz a.toml --rtl mended.v --events 1000").exits(0);
}

#[test]
fn a_crash_an_overrun_and_a_hang_are_shrunk_findings() {
    let (folder, init) = initialised(
        "void golden(const uint8_t in[2], uint8_t out[2]) { out[0] = in[0], out[1] = in[1]; }
         void mine(const uint8_t in[2], uint8_t out[2]) {
             golden(in, out);
             if (in[0] == 200) abort();
             if (in[0] == 201) out[in[0] - 199] = 0;
             for (volatile int spin = in[0] == 202; spin;) {}
         }",
    );
    init.exits(0);
    let file = folder.read("a.toml");
    for (values, finding, shrunk) in [
        ("0..200", "SIGABRT", "c8"),
        ("0, 201", "it used out[2]", "c9"),
        ("0, 202", "did not end", "ca"),
    ] {
        folder.write(
            "b.toml",
            file.replace("words = 2", &format!("words = 2, values.word = {values:?}")),
        );
        folder.lockstep("fuzz b.toml --events 2000 --timeout 2 --jobs 1").exits(1).says(finding);
        assert_eq!(folder.read("lockstep-failure/in.hex"), format!("{shrunk}\n00\n"));
    }
}

#[test]
fn a_function_with_long_calls_is_searched_in_small_batches() {
    let (folder, init) = initialised(
        "int golden(int x) { return x; }
         int mine(int x) { for (volatile int i = 0; i < 3000000; i++) {} return x; }",
    );
    init.exits(0);
    let report = folder.lockstep("fuzz a.toml --events 2 --shard 0/1 --json").exits(0).json();
    assert!((30..64).contains(&report["shard"]["batch"].as_u64().unwrap()), "{report}");
}

#[test]
fn a_failure_that_needs_an_earlier_call_is_saved_with_it() {
    let (folder, init) = initialised(
        "int golden(uint32_t x) { return x >> 1; }
         int mine(uint32_t x) { static bool armed; bool was = armed; armed = x == 0x5eed1e55; return x >> 1 ^ was; }",
    );
    init.exits(0);
    folder.lockstep("fuzz a.toml --events 100000").exits(1);
    assert_eq!(folder.read("lockstep-failure/x.hex"), "5eed1e55\n00000000\n");
}

#[test]
fn of_a_long_sequence_all_calls_are_saved_and_the_last_are_shown() {
    let (folder, init) = initialised(
        "int golden(int x) { return x; }
         int mine(int x) { static int calls; return x ^ (++calls == 20); }",
    );
    init.exits(0);
    let outcome = folder.lockstep("fuzz a.toml --events 100").exits(1).says("19 other events");
    let shown = outcome.stdout.lines().filter(|line| line.starts_with("event "));
    assert!(
        shown.eq((15..=20).map(|number| format!("event {number} of 20"))),
        "{}",
        outcome.stdout
    );
    assert_eq!(folder.read("lockstep-failure/x.hex").lines().count(), 20);
}

#[test]
fn init_finds_a_legal_range_and_leaves_blank_what_it_cannot_know() {
    let (folder, init) = initialised(
        "int golden(const int table[64], int row, uint32_t loops, uint32_t mode) {
             for (volatile bool hangs = mode > 100; hangs;) {}
             for (volatile uint32_t i = 0; i < loops; i++) {}
             return table[row];
         }
         int mine(const int table[64], int row, uint32_t loops, uint32_t mode) { return 0; }",
    );
    init.exits(0)
        .says(r#"values.value = "0..63""#)
        .says("Fill in its legal values")
        .says("calls grow too long");
    folder.lockstep("fuzz a.toml").exits(2).complains("fill in the \"?\" on this line");
}

#[test]
fn init_finds_the_limits_of_a_divisor_a_local_array_and_a_product() {
    let (_, init) = initialised(
        "int golden(int divisor, int row, uint16_t width, uint16_t height, const uint8_t image[1024]) {
             int squares[50], sum = 0;
             for (int i = 0; i < 50; i++) squares[i] = i * i;
             for (int i = 0; i < width * height; i++) sum += image[i];
             return sum / divisor + squares[row];
         }
         int mine(int, int, uint16_t, uint16_t, const uint8_t *) { return 0; }",
    );
    init.exits(0)
        .says(r#""1..2147483647""#)
        .says(r#""0..49" }  # Check: outside this range, index 50 out of bounds"#)
        .says(r#"width = { width = 16, words = 1, values.word = "0..33""#)
        .says(r#"height = { width = 16, words = 1, values.word = "0..31""#);
}

#[test]
fn init_finds_a_limit_that_only_one_mode_has_and_asks_for_a_length_that_it_never_saw() {
    let (_, init) = initialised(
        "int golden(const int table[100], uint16_t row, uint8_t mode) { return mode % 8 == 2 ? table[row] : 0; }
         int mine(const int table[100], uint16_t row, uint8_t mode) { return 0; }",
    );
    init.exits(0).says(r#"values.word = "0..99""#);
    let (_, init) = initialised(
        "void golden(int x, int *peaks) { static int calls; if (++calls == 25000) peaks[0] = x; }
         void mine(int x, int *peaks) {}",
    );
    init.exits(0).says("Fill in how many words peaks has");
}

#[test]
fn code_that_only_hls_would_compile_is_taken() {
    let (folder, init) = initialised(
        "#include <cstddef>
         using namespace std;
         typedef uint8_t byte;
         const char masks[] = {0x0f, 0xf0};
         byte golden(byte stale);
         byte golden(byte x, bool is_high) { return x & masks[is_high]; }
         byte mine(byte x, bool is_high) { return is_high ? x >> 4 << 4 : x % 16; }",
    );
    init.exits(0);
    assert!(folder.read("a.toml").contains("flags = [\"-std=gnu++14\"]"));
    folder.lockstep("fuzz a.toml --events 100").exits(0);
}

#[test]
fn the_maths_library_of_vitis_is_linked_or_asked_for() {
    let folder = Folder::default();
    folder.write("f.cpp", "namespace hls { int abs(int); }\nint f(int x) { return hls::abs(x); }");
    let init = || folder.command("init --top f --cxx f.cpp --out f.toml");
    Outcome::of(&mut init()).exits(2).complains("hls_math.h").complains("set XILINX_HLS");

    std::fs::create_dir_all(folder.path("vitis/lnx64/lib/csim")).unwrap();
    folder.write("abs.cpp", "namespace hls { int abs(int x) { return x < 0 ? -x : x; } }");
    let library = ["-shared", "-fPIC", "abs.cpp", "-o", "vitis/lnx64/lib/csim/libhlsmc++-GCC46.so"];
    Outcome::of(folder.program("g++").args(library)).exits(0);
    Outcome::of(init().env("XILINX_HLS", folder.path("vitis"))).exits(0);
}

#[test]
fn sources_that_cannot_be_used_are_refused_with_their_cause() {
    for (source, cause) in [
        ("int golden(int x) { return y; }", "a.cpp:3:28: error:"),
        ("int gilded(int x) { return x; }", "no function golden is defined in a.cpp"),
        ("int golden(int **x) { return **x; }", "`x` of type int **, which is not supported"),
        ("template <class T> T golden(T x) { return x; }", "golden is a template"),
        ("#include \"ap_no_such.h\"", "hls-utilities"),
    ] {
        let (folder, init) = initialised(source);
        init.exits(2).complains(cause);
        assert!(!folder.path("a.toml").exists());
    }
    let folder = Folder::default();
    folder.write("b.c", "int f(int x) { return x; }");
    let init = || folder.command("init --top f --cxx b.c --out b.toml");
    Outcome::of(init().env("CXX", "no-compiler").env("XDG_CACHE_HOME", folder.path("cache")))
        .exits(2)
        .complains("install the package g++");
    Outcome::of(
        init().env("LIBCLANG_PATH", folder.path("")).env("XDG_CACHE_HOME", folder.path("cache")),
    )
    .exits(2)
    .complains("install the package libclang1");
    // A function alone is never held against itself.
    Outcome::of(&mut init()).exits(0).says("no reference yet");
    folder.lockstep("fuzz b.toml --cxx ./b.c").exits(2).complains("has no model");
}

#[test]
fn a_repair_function_is_obeyed_while_shrinking() {
    let (folder, init) = initialised(
        "int golden(const uint8_t in[3]) { return in[0] + in[1] == in[2] && in[0] != 0 ? 0 : (abort(), 0); }
         int lenient(const uint8_t in[3]) { return 0; }
         int mine(const uint8_t in[3]) { return in[1] >= 40; }
         bool physical(uint8_t *in) { in[2] = in[0] + in[1]; return in[0] != 0 && in[0] + in[1] < 256; }
         bool never(uint8_t *in) { return false; }",
    );
    init.exits(2).complains("fails even when all its inputs are zero");
    folder.lockstep("init --top mine --reference lenient --cxx a.cpp --out a.toml").exits(0);
    let file = folder.read("a.toml");
    let with = |repair| {
        folder.write(
            "a.toml",
            file.replace("\"lenient\"", &format!("\"golden\"\nrepair = {repair:?}")),
        )
    };
    with("physical");
    folder.lockstep("fuzz a.toml --events 1000").exits(1);
    assert_eq!(folder.read("lockstep-failure/in.hex"), "01\n28\n29\n");
    with("never");
    folder.lockstep("fuzz a.toml --events 1000").exits(2).complains("accepted 0 of 10,000 events");
}

#[test]
fn shards_that_saw_another_header_are_not_merged() {
    let folder = Folder::default();
    folder.write(
        "a.c",
        "#include \"a.h\"\nint golden(int x) { return x; }\nint mine(int x) { return SAME; }",
    );
    folder.write("a.h", "#define SAME x");
    folder.lockstep("init --top mine --reference golden --cxx a.c --out a.toml").exits(0);
    let shard = |index| {
        let flags = format!("--shard {index}/2 --report shards/shard-{index}.json");
        folder.lockstep(&format!("run a.toml --events 4 --batch 1 {flags}")).exits(0);
    };
    (0..2).for_each(shard);
    folder.lockstep("merge shards").exits(0);
    folder.write("a.h", "#define SAME (x + 0)");
    shard(1);
    folder.lockstep("merge shards").exits(2);
}

#[test]
fn a_sanitizer_names_an_overrun_that_changes_no_output() {
    let (folder, init) = initialised(
        "int golden(uint8_t x) { return x; }
         int mine(uint8_t x) { char local[200], *volatile at = local; at[x > 200 ? 0 : x] = 1; return x; }",
    );
    init.exits(0);
    folder.lockstep("fuzz a.toml --sanitize --events 3000").exits(1).says("stack-buffer-overflow");
    assert_eq!(folder.read("lockstep-failure/x.hex"), "c8\n");
}
