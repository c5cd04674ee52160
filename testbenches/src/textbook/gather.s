// Each thread adds up words of memory. Neighbouring threads read words that are `stride` bytes apart.
// A thread moves on by `step` bytes in each round, and goes back to its first word after `span` bytes.
.kernel gather
.param u64 words
.param u64 sums
.param u32 stride
.param u32 step
.param u32 span
.param u32 rounds

    s2r r0, %tid.x
    mul r1, r0, c[stride]
    mov r2, c[rounds]
    mov r3, 0
    mov r4, 0
again:
    add r5, r1, r3
    ld.b32 r5, [r5 + c[words]]
    add r3, r3, c[step]
    setp.eq.u32 p1, r3, c[span]
    @p1 mov r3, 0
    sub r2, r2, 1
    setp.ne.u32 p0, r2, 0
    add r4, r4, r5
    @p0 bra again
    shl r0, r0, 2
    st.b32 [r0 + c[sums]], r4
    exit
