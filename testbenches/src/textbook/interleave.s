// if (t < 4) { A; B; } else { X; Y; } Z; where A and X are loads, which B and Y need.
// Two blocks run one after the other, so that the second finds the code in the cache.
.kernel interleave
.param u64 data

    s2r r0, %tid.x
    s2r r1, %ctaid.x
    lea r1, r1, 8, c[data]
    lea r1, r0, 2, r1
    setp.lt.u32 p0, r0, 4
    nop
    @!p0 bra X
A:  ld.b32 r2, [r1]
B:  add r4, r2, 1
    bra meet
X:  ld.b32 r3, [r1 + 128]
Y:  add r4, r3, 2
meet:
    nop
Z:  st.b32 [r1], r4
    exit
