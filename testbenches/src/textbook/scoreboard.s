// The loop goes round twice, so that the second time the code is in the cache.
.kernel scoreboard
.param u64 data

    s2r r0, %tid.x
    lea r1, r0, 2, c[data]
    mov r7, 2
again:
    ld.b32 r2, [r1]
    add r5, r0, 1               // needs no load
    ld.b32 r3, [r1 + 128]
    ld.b32 r4, [r1 + 256]       // a third write in flight
    add r5, r5, r2              // needs the first load
    mad r5, r3, r4, r5
    st.b32 [r1], r5
    add r1, r1, 384             // so that every load misses
    sub r7, r7, 1
    setp.ne.u32 p0, r7, 0
    @p0 bra again
    exit
