//! The checks of wanted kernels against an xclbin, and the choice of compute units.

use std::path::Path;

use lockstep_host::card::{Choice, Parameter, Passed, Signature, Xclbin, choose_units};

use super::packer::{Design, FIRST_STREAM, Kind};

const STREAMING: &str = "void load(int *a, s &out); void unload(s &in, int *b);";

/// The signatures in each stage's prototypes. Buffers of one name are shared, and take 6 GiB.
pub fn stages(listings: &[&str]) -> Vec<Vec<Signature>> {
    let parameter = |(name, kind): (String, Kind)| {
        let (identity, element) = (name.clone(), "int".to_owned());
        let passed = match kind {
            Kind::Buffer => Passed::Buffer { identity, element, least_bytes: 6 << 30 },
            Kind::Scalar(bytes) => Passed::Scalar(bytes),
            Kind::Stream => Passed::Stream,
        };
        Parameter::new(name, passed, "")
    };
    let stage = |listing: &&str| {
        let kernels = Design::of_listing(listing, 1).kernels.into_iter();
        kernels
            .map(|k| Signature::new(k.name, k.args.into_iter().map(parameter).collect()))
            .collect()
    };
    listings.iter().map(stage).collect()
}

fn choose(wanted: &[&str], design: &Design, renames: &[&str]) -> Choice {
    let file = Xclbin::parse(Path::new("a"), design.pack()).unwrap();
    let renames: Vec<_> = renames.iter().map(|rename| rename.parse().unwrap()).collect();
    choose_units(&stages(wanted), &file, &renames)
}

/// Each set's names to open, in the order of our kernels' names.
#[track_caller]
fn sets(choice: &Choice) -> Vec<String> {
    assert_eq!(choice.problems, [""; 0]);
    choice.sets.iter().map(|set| Vec::from_iter(set.values().cloned()).join(" ")).collect()
}

#[test]
fn every_problem_is_reported_at_once() {
    let wanted = "void decode(int *a); void count(int *a); void kind(int *a, uint32_t n);
                  void size(uint32_t n); void idle(int *a); void free(int *a); void loose(int *a);";
    let built = "void other(int *a); void Decoder(int *a); void count(int *a, uint32_t n);
                 void kind(s &a, int *n); void size(uint64_t n); void idle(int *a);
                 void free(int *a); void loose(int *a);";
    let mut design = Design::of_listing(built, 1);
    design.kernel("idle").units.clear();
    design.kernel("free").free_running = true;
    design.kernel("loose").units = vec![vec![]];
    let choice = choose(&[wanted], &design, &[]);
    let expected = [
        "no kernel decode; nearest: Decoder, ",
        "kernel count has an argument count of 2, but the host passes 1: a",
        "argument 0 of kernel kind (a) is a stream, but the host's (a) is a buffer",
        "argument 1 of kernel kind (n) is a buffer, but the host's (n) is a scalar of 4 bytes",
        "argument 0 of kernel size (n) is a scalar of 8 bytes, but the host's (n) is a scalar of 4",
        "kernel idle has no compute unit",
        "kernel free is free-running",
        "section CONNECTIVITY gives argument 0 (a) of loose:loose_1 no memory bank",
    ];
    assert_eq!(choice.problems.len(), expected.len(), "{:#?}", choice.problems);
    for (problem, start) in choice.problems.iter().zip(expected) {
        assert!(problem.starts_with(start), "{problem}");
    }
    assert!(choice.sets.is_empty());
}

#[test]
fn streams_after_the_last_argument_that_is_set_do_not_count() {
    let (short, long) = ("void k(int *a);", "void k(int *a, s &link);");
    for (wanted, built) in [(short, long), (long, short)] {
        assert_eq!(sets(&choose(&[wanted], &Design::of_listing(built, 1), &[])), ["k:{k_1}"]);
    }
    let wanted = "void k(int *a, s &link, uint32_t n);";
    assert_eq!(choose(&[wanted], &Design::of_listing(long, 1), &[]).problems.len(), 1);
}

#[test]
fn a_rename_finds_another_kernel_and_may_narrow_its_units() {
    let design = Design::of_listing("void top(int *a);", 3);
    let renamed = |rename| choose(&["void k(int *a);"], &design, &[rename]);
    assert_eq!(sets(&renamed("k=top")).len(), 3);
    assert_eq!(sets(&renamed("k=top:top_2")), ["top:{top_2}"]);
    assert_eq!(sets(&renamed("k=top:{top_1,top_3}")), ["top:{top_1}", "top:{top_3}"]);
    assert!(renamed("k=top:top_4").problems[0].contains("has no compute unit top_4"));
    assert!(renamed("k=tpo").problems[0].starts_with("no kernel tpo (for k); nearest: top"));
}

#[test]
fn every_unit_is_used_and_a_lone_one_is_shared() {
    let mut design = Design::of_listing("void a(int *x); void b(int *x);", 2);
    design.kernel("b").units.pop();
    let choice = choose(&["void a(int *x);", "void b(int *x);"], &design, &[]);
    assert_eq!(sets(&choice), ["a:{a_1} b:{b_1}", "a:{a_2} b:{b_1}"]);
}

#[test]
fn kernels_that_share_a_buffer_are_taken_from_one_bank() {
    let stage = "void a(int *x); void b(int *x);";
    let mut design = Design::of_listing(stage, 2);
    design.kernel("b").units.reverse();
    assert_eq!(sets(&choose(&[stage], &design, &[])), ["a:{a_1} b:{b_2}", "a:{a_2} b:{b_1}"]);
    design.kernel("b").units = vec![vec![(0, 2)]];
    assert_eq!(
        choose(&[stage], &design, &[]).problems,
        [
            "banks do not connect: a:a_1 has x in bank0, which argument 0 (x) of b:b_1 does not reach"
        ]
    );
}

#[test]
fn buffers_must_fit_their_bank() {
    let stage = "void k(int *a, int *b, int *c);";
    let mut design = Design::of_listing(stage, 1);
    assert_eq!(
        choose(&[stage], &design, &[]).problems,
        ["k:k_1 needs at least 19327352832 bytes in bank0, which has a limit of 17179869184"]
    );
    design.kernel("k").units[0][2] = (2, 1);
    assert_eq!(sets(&choose(&[stage], &design, &[])), ["k:{k_1}"]);
}

#[test]
fn the_ends_of_a_stream_go_together_even_through_a_free_running_core() {
    let mut design = Design::of_listing(&format!("{STREAMING} void core(s &in, s &out);"), 2);
    let [a, b, c, d] = [0, 1, 2, 3].map(|stream| FIRST_STREAM + stream);
    design.kernel("core").free_running = true;
    design.kernel("core").units = vec![vec![(0, a), (1, d)], vec![(0, b), (1, c)]];
    design.kernel("unload").units = vec![vec![(0, c), (1, 0)], vec![(0, d), (1, 0)]];
    let choice = choose(&[STREAMING], &design, &[]);
    assert_eq!(
        sets(&choice),
        ["load:{load_1} unload:{unload_2}", "load:{load_2} unload:{unload_1}"]
    );
    assert_eq!(choice.warnings, [""; 0]);
}

#[test]
fn a_stream_is_never_in_two_sets_and_idle_units_are_named() {
    let mut design = Design::of_listing(&format!("{STREAMING} void k(int *a);"), 1);
    design.kernel("k").units.push(vec![(0, 1)]);
    let choice = choose(&["void k(int *a);", STREAMING], &design, &[]);
    assert_eq!(sets(&choice), ["k:{k_1} load:{load_1} unload:{unload_1}"]);
    assert!(choice.warnings[0].starts_with("no event will reach k:k_2,"));
}

#[test]
fn streams_that_are_not_seen_to_meet_only_warn() {
    let mut design = Design::of_listing(STREAMING, 1);
    design.kernel("unload").units = vec![vec![(0, FIRST_STREAM + 1), (1, 0)]];
    let choice = choose(&[STREAMING], &design, &[]);
    assert_eq!(sets(&choice).len(), 1);
    assert!(choice.warnings[0].starts_with("no stream is listed"));
}
