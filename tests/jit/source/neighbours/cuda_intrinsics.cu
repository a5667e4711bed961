#include "check.h"

__device__ float apply(float x) {
    const int n = x;
    const unsigned u = n;
    CHECK(__popc(u + 5) == 3 && __popcll(-1ll * n) == 63 && __ffs(n) == 2 && __ffsll(n - 2) == 0);
    CHECK(__clz(n) == 30 && __clz(n - 2) == 32 && __clzll(n) == 62 && __brev(u) == 1u << 30);
    CHECK(__byte_perm(0x44332211, 0x88776655, 0x7400 + u) == 0x88551133);
    CHECK(__funnelshift_l(1u << 31, u, 33) == 5 && __funnelshift_rc(1, u, 40) == 2);
    CHECK(__mulhi(-n, 1 << 30) == -1 && __umulhi(~0u, u) == 1 && __umul64hi(~0ull, u) == 1);
    CHECK(__mul24(0xffffff, n) == -2 && __umul24(0x1000003, u) == 6 && __sad(-n, 3, 1) == 6);
    CHECK(__rhadd(n, 3) == 3 && __uhadd(~0u, u) == 1u << 31 && __dp4a(0x01ff, 0x0300 + n, 1) == 2);

    CHECK(__float_as_int(x) == 0x40000000 && __uint_as_float(u << 29) == 2);
    CHECK(__double2hiint(x) == 0x40000000 && __hiloint2double(n << 29, 0) == 2);
    CHECK(__saturatef(x) == 1 && __saturatef(-x) == 0 && __saturatef(x / 8) == 0.25f);
    CHECK(__float2int_rn(x + 0.5f) == 2 && __float2int_ru(x + 0.1f) == 3);
    CHECK(__float2int_rd(-x - 0.1f) == -3 && __double2ll_rz(-x - 0.9) == -2);
    CHECK(__float2int_rz(x * 1e20f) == 0x7fffffff && __float2uint_rn(-x) == 0);
    CHECK(__int2float_ru(16777215 + n) == 16777218 && __int2float_rd(16777215 + n) == 16777216);

    const float above = nextafterf(x, 3);
    CHECK(__fadd_ru(x, 1e-20f) == above && __fadd_rn(x, 1e-20f) == x && __fsub_rz(x, 1e-20f) < x);
    CHECK(__fdiv_rd(x, 3) < __fdiv_ru(x, 3) && __dsqrt_rd(x) < __dsqrt_ru(x));
    CHECK(__double2float_ru(x + 1e-12) == above && __frcp_rn(x) == 0.5f);
    CHECK(__fmaf_rn(above, above, -__fmul_rn(above, above)) == 0x1p-44f);
    return x;
}
