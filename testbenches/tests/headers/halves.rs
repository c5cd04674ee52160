//! `cuda_fp16.h` and `cuda_bf16.h`. The numbers are small integers, since the tests of PTX cover rounding.

use crate::{Case, Thread, case, check};

fn cases(name: &str, pair: &str) -> Vec<Case> {
    type Reference = fn(i64, i64) -> i64;
    let table: [(&str, Reference); 16] = [
        ("float(x * y - T(3))", |x, y| x * y - 3),
        ("__NAME2int_rd(x / T(2))", |x, _| x.div_euclid(2)),
        ("__NAME2ll_ru(__hdiv(x, __int2NAME_rn(4)))", |x, _| {
            (x + 3).div_euclid(4)
        }),
        ("__NAME2float(__hmax(__habs(x), __hneg(y)))", |x, y| {
            x.abs().max(-y)
        }),
        ("float(__hfma_relu(x, y, x))", |x, y| (x * y + x).max(0)),
        ("float(hsqrt(x * x)) + float(hexp2(T(3)))", |x, _| {
            x.abs() + 8
        }),
        (
            "(x < y) + 2 * __hgeu(x, y) + 4 * __hisnan(T(0) / x)",
            |x, y| 1 + i64::from(x >= y) + 4 * i64::from(x == 0),
        ),
        ("__low2float(p * q) + 100 * __high2float(p - q)", |x, y| {
            x * y + 100 * (y - x)
        }),
        ("__PAIR2float2(__hfma2(p, p, q)).y", |x, y| y * y + x),
        ("float(__hlt2(p, q).x) + 2 * __hbeq2(p, q)", |x, y| {
            i64::from(x < y) + 2 * i64::from(x == y)
        }),
        ("__hgt2_mask(p, q)", |x, y| {
            0xffff * i64::from(x > y) + 0xffff_0000 * i64::from(y > x)
        }),
        ("float(__hcmadd(p, p, q).x)", |x, y| x * x - y * y + y),
        ("float(__highs2PAIR(p, q).y)", |x, _| x),
        (
            "float(__shfl_xor_sync(~0u, __shfl_xor_sync(~0u, p, 5), 5).y)",
            |_, y| y,
        ),
        ("__NAME_as_ushort(__ushort_as_NAME(0x8001))", |_, _| 0x8001),
        (
            "float(__floats2PAIR_rn(1, 2).y) + float(__double2NAME(3))",
            |_, _| 5,
        ),
    ];
    let one = |(expression, reference): (&str, Reference)| {
        let expression = expression.replace("NAME", name).replace("PAIR", pair);
        case(
            format!("(long long)({expression})"),
            move |Thread { a, b, .. }| {
                reference(i64::from(a % 15) - 7, i64::from(b % 15) - 7) as u64
            },
        )
    };
    table.map(one).into()
}

fn check_type(header: &str, ty: &str, name: &str) {
    let before = format!("#include <{header}>\ntypedef {ty} T;\n__device__ {ty}2 total;");
    let setup = format!(
        "T x = int(a % 15) - 7, y = int(b % 15) - 7; {ty}2 p = make_{name}2(x, y), q = __lowhigh2highlow(p);
        if (t < 50) atomicAdd(&total, {ty}2(T(1), T(2))), atomicAdd(&total.y, T(1));
        __syncthreads();"
    );
    let mut cases = cases(name, &format!("{name}2"));
    cases.push(case("float(total.x) + 1000 * float(total.y)", |_| 150_050));
    check(&before, &setup, &cases);
}

#[test]
fn f16() {
    check_type("cuda_fp16.h", "__half", "half");
}

#[test]
fn bf16() {
    check_type("cuda_bf16.h", "__nv_bfloat16", "bfloat16");
}
