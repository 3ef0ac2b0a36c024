//! Decimal values of fixed-point types: in rows, filter coefficients and AI Engine streams.

use super::*;

fn typed(name: &str) -> ReadOptions {
    set(&format!("type={name}"))
}

#[test]
fn with_no_mode_values_round_to_the_nearest_word() {
    let file = parse("0.25 -1.5 \n3.05176e-05 32768\n", &typed("ap_fixed<32,16>")).unwrap();
    assert_eq!(shown(&file), "00004000 fffe8000|00000002 7fffffff");
    assert!(file.notes[0].contains("rounded") && file.notes[1].contains("six printed digits"));
    assert!(
        notes("0.1 0.7", &typed("ap_fixed<16,6>")).contains("HLS would truncate, which changes 1")
    );
    assert_eq!(notes("0.25 31.5", &typed("ap_fixed<16,6>")), "");
    assert_eq!(words("18446744073709551614\n", &typed("ap_uint<64>")), "fffffffffffffffe");
    refused("0.25\n", &plain(), 0, "--type");
    refused("0.5\n2.5\n", &typed("ap_fixed<8,2,AP_RND>"), 2, "outside the range");
    refused("0.5\n-0.5\n", &typed("ap_ufixed<8,2>"), 2, "outside the range");
    refused("0.5\n0.5\n0.x5\n", &typed("ap_fixed<8,2>"), 3, "not a decimal number");
}

#[test]
fn each_quantisation_mode_takes_ties_its_own_way() {
    for (mode, expected) in [
        ("AP_RND", "2 3 f e 2 e"),
        ("AP_RND_ZERO", "1 2 f e 2 e"),
        ("AP_RND_MIN_INF", "1 2 e d 2 e"),
        ("AP_RND_INF", "2 3 e d 2 e"),
        ("AP_RND_CONV", "2 2 e e 2 e"),
        ("AP_TRN", "1 2 e d 1 e"),
        ("TRN_ZERO", "1 2 f e 1 f"),
    ] {
        let options = typed(&format!("ap_fixed<4,4,{mode}>"));
        assert_eq!(words("1.5 2.5 -1.5 -2.5 1.7 -1.7", &options), expected, "{mode}");
    }
}

#[test]
fn each_overflow_mode_takes_the_limits_its_own_way() {
    for (mode, expected) in [
        ("AP_SAT", "7 8 7 7"),
        ("AP_SAT_ZERO", "0 0 0 0"),
        ("AP_SAT_SYM", "7 9 7 7"),
        ("AP_WRAP", "9 7 3 0"),
        ("AP_WRAP,2", "5 b 7 4"),
        ("AP_WRAP_SM", "6 8 c 0"),
        ("AP_WRAP_SM,1", "6 8 3 0"),
    ] {
        let options = typed(&format!("ap_fixed<4,4,AP_TRN,{mode}>"));
        assert_eq!(words("9.0 -9 19 1e300", &options), expected, "{mode}");
        assert!(notes("9.0", &options).ends_with(&format!("ap_fixed<4,4,AP_TRN,{mode}>: 1")));
    }
    // As ap_fixed.h gives them: rounding carries past the top bit, and the top word is no float.
    assert_eq!(words("1.88115 -2.0625", &typed("ap_fixed<3,1,AP_RND_MIN_INF,AP_WRAP_SM>")), "0 0");
    assert_eq!(words("1048576.0", &typed("ap_ufixed<64,20,AP_TRN,AP_WRAP>")), "0".repeat(16));
    for name in [
        "ap_fixed<8,6,BANANA>",
        "ap_fixed<8,6,AP_SAT>",
        "ap_ufixed<8,6,AP_TRN,AP_WRAP_SM>",
        "ap_int<8,6>",
    ] {
        assert!(name.parse::<FixedPoint>().is_err(), "{name}");
    }
}

#[test]
fn a_words_own_six_digit_print_stays_that_word_under_any_mode() {
    let all =
        || (0..4096).map(|word| (word, "ap_fixed<12,2>".parse::<FixedPoint>().unwrap().real(word)));
    let printed: String = all().map(|(_, value)| format!("{value:.5e} ")).collect();
    let expected: Vec<_> = all().map(|(word, _)| format!("{word:03x}")).collect();
    for modes in ["AP_TRN,AP_WRAP", "AP_TRN_ZERO,AP_SAT_ZERO", "AP_RND,AP_SAT_SYM"] {
        assert!(words(&printed, &typed(&format!("ap_fixed<12,2,{modes}>"))) == expected.join(" "));
    }
    assert_eq!(words("0.00195312 0.001953124", &typed("ap_fixed<12,2,AP_TRN>")), "002 001");
}

#[test]
fn rows_may_have_commas_and_any_length_but_no_decimal_commas() {
    let options = typed("ap_fixed<8,4>");
    assert_eq!(words("0.5, 1,\n-1;2;3\n", &options), "08 10|f0 20 30");
    assert!(notes("0.5 1\n0.5\n", &options).contains("differ in length"));
    assert_eq!(words("\"0.5\",\" 1\"\n", &options), "08 10");
    refused("0.5\n\"0,5\",\"1,5\"\n", &options, 2, "decimal marks");
    refused("0.5 1.5\n#N/A 1.5\n", &options, 2, "\"#N/A\" is not a decimal number");
    refused("0.5,,1\n", &options, 1, "empty cell");
    refused("0,5 1,5\n", &options, 1, "decimal marks");
    refused("0,5;1,5\n", &options, 1, "decimal marks");
    refused("0,5\n1\n", &options, 0, "decimal marks");
}

#[test]
fn filter_coefficients_may_be_real() {
    let real = "radix=10; v1.0\ncoefdata=0.125,\n-0.25,0;";
    assert_eq!(words(real, &typed("ap_fixed<16,1>")), "1000 e000 0000");
    refused(real, &plain(), 0, "--type");
    assert_eq!(words("; v1.0\nradix=10;\ncoefdata=-2,3;", &typed("ap_fixed<8,1>")), "fe 03");
}

#[test]
fn an_ai_engine_stream_has_times_and_packets() {
    let stream = "T 800 ns\n-9 4 \nT 804 ns\nTLAST\n21 -6 \nT 1 us\n1 2\n";
    let file = parse(stream, &typed("ap_int<8>")).unwrap();
    assert_eq!(shown(&file), "f7 04 15 fa|01 02");
    assert_eq!(file.links[0].place(3).to_string(), "line 5, 804 ns, end of packet");
    assert_eq!(words("1 2\ntlast\n3 -4\n", &width(4)), "1 2 3 c");
    refused(stream, &plain(), 0, "--type");
    refused("T 800 ns\n1 2\nT 804 ns\n", &width(8), 3, "samples are due");
}
