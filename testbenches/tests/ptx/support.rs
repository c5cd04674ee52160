//! Keeps the support table in docs/ptx.md true, in both directions.

use std::collections::BTreeSet;

use heddle_compiler::{Options, compile};

use crate::harness::kernel;

pub const DOCS: &str = include_str!("../../../docs/ptx.md");

/// Every opcode that the compiler has heard of is a word of this file, or is `call`.
const OPCODE_TABLE: &str = include_str!("../../../compiler/src/lower/table.rs");

/// A use of everything in the table. `h`, `r`, `d` and `p` are a half, a word, a pair and a predicate.
const SAMPLES: &str = "
    add.sat.s32 r, r, r; sub.u32 r, r, r; mul.lo.u32 r, r, r; mad.wide.u32 d, r, r, d; mul24.hi.u32 r, r, r;
    mad24.lo.u32 r, r, r, r; div.u32 r, r, r; rem.u32 r, r, r; abs.s32 r, r; neg.s32 r, r; min.relu.s32 r, r, r;
    max.u32 r, r, r; sad.u32 r, r, r, r; dp4a.u32.u32 r, r, r, r; dp2a.lo.u32.u32 r, r, r, r;
    add.cc.u32 r, r, r; addc.u32 r, r, r; sub.cc.u32 r, r, r; subc.u32 r, r, r; mad.lo.cc.u32 r, r, r, r;
    madc.hi.u32 r, r, r, r; and.b32 r, r, r; or.b32 r, r, r; xor.b32 r, r, r; not.pred p, p; cnot.b32 r, r;
    lop3.b32 r, r, r, r, 1; shl.b32 r, r, r; shr.b32 r, r, r; shf.l.wrap.b32 r, r, r, r; popc.b32 r, r;
    clz.b32 r, r; brev.b32 r, r; bfind.u32 r, r; fns.b32 r, r, r, r; bfe.u32 r, r, r, r; bfi.b32 r, r, r, r, r;
    bmsk.wrap.b32 r, r, r; szext.wrap.u32 r, r, r; prmt.b32 r, r, r, r; setp.eq.u32 p, r, r;
    set.eq.u32.u32 r, r, r; selp.b32 r, r, r, p; slct.b32.s32 r, r, r, r;
    add.rn.ftz.sat.f32 r, r, r; sub.rz.f32x2 d, d, d; mul.rm.f32 r, r, r; fma.rp.f32 r, r, r, r; mad.f32 r, r, r, r;
    div.full.f32 r, r, r; rcp.rn.f32 r, r; sqrt.rn.f32 r, r; rsqrt.approx.f32 r, r; sin.approx.f32 r, r;
    cos.approx.f32 r, r; lg2.approx.f32 r, r; ex2.approx.f32 r, r; tanh.approx.f32 r, r; copysign.f32 r, r, r;
    testp.normal.f32 p, r; min.NaN.xorsign.abs.f32 r, r, r; rcp.approx.ftz.f64 d, d; rsqrt.approx.f64 d, d;
    add.rn.f64 d, d, d; sub.rz.f64 d, d, d; mul.rm.f64 d, d, d; fma.rp.f64 d, d, d, d; mad.rn.f64 d, d, d, d;
    div.rn.f64 d, d, d; rcp.rn.f64 d, d; sqrt.rn.f64 d, d; abs.f64 d, d; neg.f64 d, d; copysign.f64 d, d, d;
    min.f64 d, d, d; max.f64 d, d, d; setp.nan.f64 p, d, d; set.lt.u32.f64 r, d, d; testp.finite.f64 p, d;
    cvt.f64.f32 d, r; mov.b32 r, r; cvt.sat.u8.u32 r, r; cvt.pack.sat.u16.s32 r, r, r; cvta.global.u64 d, d;
    ld.volatile.u32 r, [d]; ldu.global.u32 r, [d]; st.relaxed.gpu.u32 [d], r; ld.param.u32 r, [x];
    ld.global.cg.u32 r, [d]; ld.global.cv.u32 r, [d]; st.global.wt.u32 [d], r;
    st.param.u32 [x], r; bra L; brx.idx r, T; call f; ret; exit; trap;
    brkpt; add.u16x2 r, r, r; max.s16x2 r, r, r; mov.b128 _, {d, d}; ld.acquire.gpu.shared.u32 r, [d];
    st.release.gpu.local.u32 [d], r; ld.const.u32 r, [d]; isspacep.shared p, d; alloca.u64 d, 4; stacksave.u64 d;
    stackrestore.u64 d; cp.async.wait_all; atom.cas.b32 r, [d], r, r; red.add.f32 [d], r; bar.sync 0; bar.arrive 1, 32;
    bar.red.or.pred p, 0, p; barrier.sync 0; bar.warp.sync r; membar.gl; fence.gpu; shfl.sync.up.b32 r, r, r, r, r;
    vote.any.pred p, p; activemask.b32 r; match.any.sync.b32 r, r, r; redux.sync.add.u32 r, r, r; elect.sync r|p, r;
    vadd.u32.u32.u32 r, r, r; vsub.u32.u32.u32 r, r, r; vabsdiff.u32.u32.u32 r, r, r; vmin.u32.u32.u32 r, r, r;
    vmax.u32.u32.u32 r, r, r; vshl.u32.u32.u32.wrap r, r, r; vshr.u32.u32.u32.wrap r, r, r; vset.u32.u32.eq r, r, r;
    vmad.u32.u32.u32 r, r, r, r; vadd2.u32.u32.u32 r, r, r, r; vsub2.u32.u32.u32 r, r, r, r; vavrg2.u32.u32.u32 r, r, r, r;
    vabsdiff2.u32.u32.u32 r, r, r, r; vmin2.u32.u32.u32 r, r, r, r; vmax2.u32.u32.u32 r, r, r, r; vset2.u32.u32.eq r, r, r, r;
    vadd4.u32.u32.u32 r, r, r, r; vsub4.u32.u32.u32 r, r, r, r; vavrg4.u32.u32.u32 r, r, r, r; vset4.u32.u32.eq r, r, r, r;
    vabsdiff4.u32.u32.u32 r, r, r, r; vmin4.u32.u32.u32 r, r, r, r; vmax4.u32.u32.u32 r, r, r, r;
    prefetch.L1 [d]; prefetchu.L1 [d]; nanosleep.u32 r; createpolicy.fractional.L2::evict_last.b64 d, 0.5;
    applypriority.global.L2::evict_normal [d], 128; discard.global.L2 [d], 128; griddepcontrol.wait; pmevent 1;
    setmaxnreg.inc.sync.aligned.u32 64; clmad.lo.u64 d, d, d, d; sub.u8x4 r, r, r; neg.s8x4 r, r;
    add.rn.f16x2 r, r, r; sub.sat.f16 h, h, h; mul.ftz.f16 h, h, h; fma.rn.relu.bf16x2 r, r, r, r; abs.bf16 h, h;
    ex2.approx.f16 h, h; cvt.rna.tf32.f32 r, r; mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {r, r}, {r}, {r}, {r, r};
    wmma.load.a.sync.aligned.row.m8n32k16.s8 {r}, [d]; ldmatrix.sync.aligned.m8n8.x1.b16 {r}, [d];
    stmatrix.sync.aligned.m8n8.x1.b16 [d], {r}; movmatrix.sync.aligned.m8n8.trans.b16 r, r;
    tex.1d.v4.f32.f32 {r, r, r, r}, [d, {r}]; tld4.r.2d.v4.f32.f32 {r, r, r, r}, [d, {r, r}]; txq.width.b32 r, [d];
    suld.b.1d.b32.trap {r}, [d, {r}]; sust.b.1d.b32.zero [d, {r}], {r}; suq.height.b32 r, [d];
    sured.b.add.1d.u32.trap [d, {r}], r;
    atom.add.noftz.f32 r, [d], r";

fn refusal(instruction: &str) -> Option<String> {
    let names = ".reg .b16 h; .reg .b32 r; .reg .b64 d; .reg .pred p; .param .b32 x; T: .branchtargets L; L:";
    let ptx = kernel(&format!("{names} {instruction};")) + ".func f() { }";
    let error = compile("k.ptx", ptx, &Options::default()).err()?;
    Some(error.to_string())
}

/// Each word in backquotes, with the kind that heads its row.
fn entries() -> Vec<(&'static str, &'static str)> {
    let table = DOCS
        .lines()
        .skip_while(|line| !line.starts_with("| Kind |"));
    let rows = table.take_while(|line| line.starts_with('|')).map(|line| {
        let kind = line.split('|').nth(1).unwrap().trim();
        line.split('`')
            .skip(1)
            .step_by(2)
            .map(move |word| (kind, word))
    });
    rows.flatten().collect()
}

/// `cvt.sat` gives `cvt` and `sat`.
fn words(instruction: &str) -> impl Iterator<Item = &str> {
    let spelling = instruction.split_whitespace().next().unwrap();
    spelling.split('.').filter(|word| !word.is_empty())
}

#[test]
fn what_the_table_lists_compiles() {
    for sample in SAMPLES.split(';') {
        assert_eq!(refusal(sample), None);
    }
    for (kind, entry) in entries() {
        if kind == "Special registers" {
            let mut names = [entry.replace('*', "eq"), format!("{entry}.x")].into_iter();
            assert!(
                names.any(|name| refusal(&format!("mov.u32 r, {name}")).is_none()),
                "{entry}"
            );
        } else if ![".pragma", "\"nounroll\""].contains(&entry) {
            let shows = |sample: &str| {
                let has = |wanted| words(sample).any(|word| word == wanted);
                words(entry).all(has) && has("f64") == (kind == "Double precision")
            };
            assert!(
                SAMPLES.split(';').any(shows),
                "no sample shows `{entry}` ({kind})"
            );
        }
    }
}

#[test]
fn the_table_lists_every_opcode_that_compiles() {
    // Without its modifiers and operands, a supported opcode is refused for want of those.
    let is_taken = |opcode: &&str| {
        refusal(opcode)
            .is_none_or(|error| !error.contains("Heddle has no") && !error.contains("not a known"))
    };
    let taken: BTreeSet<&str> = OPCODE_TABLE
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| word.starts_with(char::is_lowercase))
        .chain(["call"])
        .filter(is_taken)
        .collect();
    let listed: BTreeSet<&str> = entries()
        .into_iter()
        .filter(|(_, entry)| entry.starts_with(char::is_lowercase))
        .flat_map(|(_, entry)| words(entry).next())
        .collect();
    assert_eq!(taken, listed);
}
