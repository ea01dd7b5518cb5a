// Written by tools/fit_device_math.py. Do not edit.
#pragma once

#include "pair.h"

// Static, or clang takes them for __constant__ variables that the host may change.
template <class Real>
static constexpr Pair<Real> kPi = constant<Real>(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53);
template <class Real>
static constexpr Pair<Real> kTwoOverPi = constant<Real>(0x1.45f306dc9c883p-1, -0x1.6b01ec5417056p-55);
template <class Real>
static constexpr Pair<Real> kLnPi = constant<Real>(0x1.250d048e7a1bdp+0, 0x1.7abf2ad8d5088p-57);
template <class Real>
static constexpr Pair<Real> kHalfLnTwoPi = constant<Real>(0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55);
template <class Real>
static constexpr Pair<Real> kRsqrtPi = constant<Real>(0x1.20dd750429b6dp-1, 0x1.1ae3a914fed8p-57);
template <class Real>
static constexpr Pair<Real> kSqrt2 = constant<Real>(0x1.6a09e667f3bcdp+0, -0x1.bdd3413b26456p-54);
template <class Real>
static constexpr Pair<Real> kLn2 = constant<Real>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56);
template <class Real>
static constexpr Pair<Real> kLog2E = constant<Real>(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56);
template <class Real>
static constexpr Pair<Real> kLog10E = constant<Real>(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);
template <class Real>
static constexpr Pair<Real> kLog2Of10 = constant<Real>(0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53);
template <class Real>
static constexpr Pair<Real> kLog10Of2 = constant<Real>(0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59);
template <class Real>
static constexpr Pair<Real> kThird = constant<Real>(0x1.5555555555555p-2, 0x1.5555555555555p-56);
template <class Real>
static constexpr Pair<Real> kEulerGamma = constant<Real>(0x1.2788cfc6fb619p-1, -0x1.6cb90701fbfabp-58);

// What kPi<double> leaves out.
constexpr double kPiRest = -0x1.f1976b7ed8fbcp-109;

// The binary digits of 2 / pi, 64 to a word. Word 0 is the whole part.
INLINE uint64 two_over_pi_word(int index) {
  return nth<uint64>(index, 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                     0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
                     0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
                     0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
                     0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab);
}

// (exp(x) - 1) / x, on [-0.3468, 0.3468].
INLINE float exp_tail(float x) {
  return horner(x, 0x1p+0f, 0x1.fffff8p-2f, 0x1.55548ep-3f, 0x1.555b98p-5f, 0x1.123be4p-7f, 0x1.6851cp-10f);
}

// (exp(x) - 1) / x, on [-0.3468, 0.3468].
INLINE double exp_tail(double x) {
  return horner(x, 0x1p+0, 0x1.000000000000cp-1, 0x1.5555555555516p-3, 0x1.555555554fe51p-5,
                0x1.1111111120de3p-7, 0x1.6c16c185f16ebp-10, 0x1.a01a014ee6a7bp-13, 0x1.a01995f8c07dep-16,
                0x1.71ded4bc6e081p-19, 0x1.28b0be7ef3ce5p-22, 0x1.adfdbc16dc36cp-26);
}

// (exp2(x) - 1) / x, on [-0.5003, 0.5003].
INLINE float exp2_tail(float x) {
  return horner(x, 0x1.62e43p-1f, 0x1.ebfbd8p-3f, 0x1.c6af76p-5f, 0x1.3b30a6p-7f, 0x1.5f0bap-10f,
                0x1.3f9c3ep-13f);
}

// (exp2(x) - 1) / x, on [-0.5003, 0.5003].
INLINE double exp2_tail(double x) {
  return horner(x, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a5p-3, 0x1.c6b08d704a12p-5, 0x1.3b2ab6fb9ff95p-7,
                0x1.5d87fe78a1883p-10, 0x1.4309130f1db29p-13, 0x1.ffcbfc57115d9p-17, 0x1.62bfc6fd6eed3p-20,
                0x1.b5254403b0c72p-24, 0x1.e61c54d5c8e67p-28, 0x1.e940813725faap-32);
}

// (exp10(x) - 1) / x, on [-0.1506, 0.1506].
INLINE float exp10_tail(float x) {
  return horner(x, 0x1.26bb1cp+1f, 0x1.535248p+1f, 0x1.046f9ap+1f, 0x1.2bdbep+0f, 0x1.156bcp-1f,
                0x1.a48f74p-3f);
}

// (exp10(x) - 1) / x, on [-0.1506, 0.1506].
INLINE double exp10_tail(double x) {
  return horner(x, 0x1.26bb1bbb55516p+1, 0x1.53524c73cea78p+1, 0x1.0470591de2b48p+1, 0x1.2bd7609fd4d81p+0,
                0x1.1429ffd21f9f6p-1, 0x1.a7ed70a252c24p-3, 0x1.16e4deeb51501p-4, 0x1.41165db2f3ebdp-6,
                0x1.4899e0d4a2b13p-8, 0x1.2f75299797afap-10, 0x1.f7689337a2bdp-13);
}

// (exp(x) - 1 - x) / x^2, on [-0.3468, 0.3468].
INLINE float expm1_tail(float x) {
  return horner(x, 0x1.fffffep-2f, 0x1.5554aep-3f, 0x1.555724p-5f, 0x1.1228d8p-7f, 0x1.6b6316p-10f);
}

// (exp(x) - 1 - x) / x^2, on [-0.3468, 0.3468].
INLINE double expm1_tail(double x) {
  return horner(x, 0x1.0000000000005p-1, 0x1.555555555553dp-3, 0x1.5555555552103p-5, 0x1.111111111820ep-7,
                0x1.6c16c17f33bc7p-10, 0x1.a01a017988f9ep-13, 0x1.a019a68d6dd63p-16, 0x1.71de7e52b69e3p-19,
                0x1.28a2a84ca3591p-22, 0x1.ae7ac1edffaebp-26);
}

// (log(1 + x) - x) / x^2, on [-0.293, 0.4143].
INLINE float log1p_tail(float x) {
  return horner(x, -0x1.fffff8p-2f, 0x1.555558p-2f, -0x1.000434p-2f, 0x1.99a01ep-3f, -0x1.542234p-3f,
                0x1.22b784p-3f, -0x1.0fa6b2p-3f, 0x1.06c004p-3f, -0x1.326758p-4f);
}

// (atanh(r) - r) / r^3, for x = r^2, on [0, 0.02945].
INLINE float atanh_tail(float x) { return horner(x, 0x1.55557ap-2f, 0x1.995ed8p-3f, 0x1.31e04ap-3f); }

// (atanh(r) - r) / r^3, for x = r^2, on [0, 0.02945].
INLINE double atanh_tail(double x) {
  return horner(x, 0x1.5555555555594p-2, 0x1.999999997f741p-3, 0x1.249249423b27ep-3, 0x1.c71c51d5f4d3p-4,
                0x1.746648427014dp-4, 0x1.39a0df19325afp-4, 0x1.2f0d692ee9cd8p-4);
}

// (atanh(r) - r - r^3 / 3) / r^5, for x = r^2, on [0, 0.02945].
INLINE double atanh_fine_tail(double x) {
  return horner(x, 0x1.9999999999995p-3, 0x1.249249249315p-3, 0x1.c71c71c5643f4p-4, 0x1.745d183df299ap-4,
                0x1.3b135ffcec51ep-4, 0x1.1121132e69badp-4, 0x1.de2606d2d7fa5p-5, 0x1.eb77276c70aefp-5);
}

// (sin(r) - r) / r^3, for x = r^2, on [0, 0.6288].
INLINE float sin_tail(float x) { return horner(x, -0x1.555544p-3f, 0x1.1106cap-7f, -0x1.991e2p-13f); }

// (sin(r) - r) / r^3, for x = r^2, on [0, 0.6288].
INLINE double sin_tail(double x) {
  return horner(x, -0x1.5555555555546p-3, 0x1.111111110f45bp-7, -0x1.a01a019b92c0bp-13, 0x1.71de350c4d2e6p-19,
                -0x1.ae5e1367cb33fp-26, 0x1.5d7b3c599b11bp-33);
}

// (cos(r) - 1) / r^2, for x = r^2, on [0, 0.6288].
INLINE float cos_tail(float x) {
  return horner(x, -0x1p-1f, 0x1.55554ap-5f, -0x1.6c0c16p-10f, 0x1.99df5p-16f);
}

// (cos(r) - 1) / r^2, for x = r^2, on [0, 0.6288].
INLINE double cos_tail(double x) {
  return horner(x, -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14bf7p-10, 0x1.a01a019c2b83dp-16,
                -0x1.27e4f7ab19688p-22, 0x1.1ee9ac9549dc1p-29, -0x1.8f8e4c8316151p-37);
}

// (tan(r) - r) / r^3, for x = r^2, on [0, 0.6288].
INLINE float tan_tail(float x) {
  return horner(x, 0x1.5554dp-2f, 0x1.1130aap-3f, 0x1.b529a8p-5f, 0x1.930992p-6f, 0x1.74a8e2p-9f,
                0x1.3902f2p-7f);
}

// (tan(r) - r) / r^3, for x = r^2, on [0, 0.6288].
INLINE double tan_tail(double x) {
  return horner(x, 0x1.55555555554d1p-2, 0x1.111111111a4e6p-3, 0x1.ba1ba1b2dbff1p-5, 0x1.664f49f26ac92p-6,
                0x1.226e0a44ae573p-7, 0x1.d6da55f4f98b6p-9, 0x1.7d4da4f489178p-10, 0x1.386d93214c751p-11,
                0x1.cd27cce944d8p-13, 0x1.29061a96777b7p-13, -0x1.199f1f7982bd9p-15, 0x1.92d852925c138p-14,
                -0x1.964289cf88874p-15, 0x1.6c56cb7b4cadfp-16);
}

// (sinpi(r) - its tangent) / r^3, for x = r^2, on [0, 0.0625].
INLINE float sinpi_tail(float x) { return horner(x, -0x1.4abbbep+2f, 0x1.465fc4p+1f, -0x1.2dbd92p-1f); }

// (sinpi(r) - its tangent) / r^3, for x = r^2, on [0, 0.0625].
INLINE double sinpi_tail(double x) {
  return horner(x, -0x1.4abbce625be46p+2, 0x1.466bc67758c68p+1, -0x1.32d2cce31f6d6p-1, 0x1.507830080307cp-4,
                -0x1.e30094fc65f49p-8, 0x1.e3fdffa9ff67bp-12);
}

// (cospi(r) - 1) / r^2, for x = r^2, on [0, 0.0625].
INLINE float cospi_tail(float x) {
  return horner(x, -0x1.3bd3ccp+2f, 0x1.03c1b8p+2f, -0x1.55b7cep+0f, 0x1.d684a8p-3f);
}

// (cospi(r) - 1) / r^2, for x = r^2, on [0, 0.0625].
INLINE double cospi_tail(double x) {
  return horner(x, -0x1.3bd3cc9be45dep+2, 0x1.03c1f081b5a66p+2, -0x1.55d3c7e3c301bp+0, 0x1.e1f5067b5447ap-3,
                -0x1.a6d1e6f94b3efp-6, 0x1.f9c87823cd57ep-10, -0x1.b15c7caf9f5eep-14);
}

// (sin_turns(r) - its tangent) / r^3, for x = r^2, on [0, 0.0625].
INLINE float sin_turns_tail(float x) {
  return horner(x, -0x1.4abbc4p+5f, 0x1.4668ecp+6f, -0x1.325132p+6f, 0x1.3de8aep+5f);
}

// (cos_turns(r) - 1) / r^2, for x = r^2, on [0, 0.0625].
INLINE float cos_turns_tail(float x) {
  return horner(x, -0x1.3bd3bp+4f, 0x1.03bd9ep+6f, -0x1.5502d2p+6f, 0x1.c2a53p+5f);
}

// (asin(r) - r) / r^3, for x = r^2, on [0, 0.25].
INLINE float asin_tail(float x) {
  return horner(x, 0x1.5555c8p-3f, 0x1.330246p-4f, 0x1.747212p-5f, 0x1.8caecep-6f, 0x1.58f46p-5f);
}

// (asin(r) - r) / r^3, for x = r^2, on [0, 0.25].
INLINE double asin_tail(double x) {
  return horner(x, 0x1.5555555555399p-3, 0x1.333333336d0c6p-4, 0x1.6db6db438bf1dp-5, 0x1.f1c72bdb3836fp-6,
                0x1.6e89fd4d337c6p-6, 0x1.1c6b575742861p-6, 0x1.c70876a6feda2p-7, 0x1.8e7ce740fc94ep-7,
                0x1.ae2946e15bc09p-8, 0x1.3e5cdb40af60fp-6, -0x1.075a90079030dp-6, 0x1.04975b2137fa3p-5);
}

// (atan(r) - r) / r^3, for x = r^2, on [0, 1].
INLINE float atan_tail(float x) {
  return horner(x, -0x1.5554cap-2f, 0x1.99759cp-3f, -0x1.22ef6ap-3f, 0x1.b40856p-4f, -0x1.338896p-4f,
                0x1.5dbd24p-5f, -0x1.06f59p-6f, 0x1.747062p-9f);
}

// (atan(r) - r) / r^3, for x = r^2, on [0, 1].
INLINE double atan_tail(double x) {
  return horner(x, -0x1.555555555541ap-2, 0x1.9999999980c54p-3, -0x1.2492491f00d45p-3, 0x1.c71c707e39cbdp-4,
                -0x1.745d00489bd71p-4, 0x1.3b129f8d3ac9fp-4, -0x1.1108135f59fabp-4, 0x1.e17286e0dc9d3p-5,
                -0x1.ad1d3c54bf2d9p-5, 0x1.7ea4ed9c4deffp-5, -0x1.4eb75e17df564p-5, 0x1.16206c65d806dp-5,
                -0x1.a499fbade7921p-6, 0x1.1397e6863be52p-6, -0x1.291161f6fd573p-7, 0x1.f0e78059cda5ep-9,
                -0x1.2aced437a67e3p-10, 0x1.c824eb3657937p-13, -0x1.4a2bb05843febp-16);
}

// (sinh(r) - r) / r^3, for x = r^2, on [0, 1].
INLINE float sinh_tail(float x) {
  return horner(x, 0x1.555556p-3f, 0x1.1110eap-7f, 0x1.a01c22p-13f, 0x1.76771ep-19f);
}

// (sinh(r) - r) / r^3, for x = r^2, on [0, 1].
INLINE double sinh_tail(double x) {
  return horner(x, 0x1.5555555555556p-3, 0x1.111111111104p-7, 0x1.a01a01a0318d3p-13, 0x1.71de3a4056daap-19,
                0x1.ae646b4cd4e38p-26, 0x1.6118dfb2fe615p-33, 0x1.b52ea7510497dp-41);
}

// (tanh(r) - r) / r^3, for x = r^2, on [0, 0.64].
INLINE float tanh_tail(float x) {
  return horner(x, -0x1.55553cp-2f, 0x1.110b0ap-3f, -0x1.b92312p-5f, 0x1.5ce5c4p-6f, -0x1.e4dc6p-8f,
                0x1.9de75p-10f);
}

// (tanh(r) - r) / r^3, for x = r^2, on [0, 0.64].
INLINE double tanh_tail(double x) {
  return horner(x, -0x1.555555555551dp-2, 0x1.111111110db76p-3, -0x1.ba1ba1b7dbcfcp-5, 0x1.664f4820caff3p-6,
                -0x1.226e2b7bfd0f7p-7, 0x1.d6d286d109c94p-9, -0x1.7d94bf858c896p-10, 0x1.34e3809a12745p-11,
                -0x1.f05138b98334ep-13, 0x1.817746db43a52p-14, -0x1.0c9a331c27f8fp-15, 0x1.1e304952f0ae1p-17,
                -0x1.49d95de93206cp-20);
}

// x^(-1/3), on [0.35, 2.83].
INLINE float rcbrt_guess(float x) {
  return horner(x, 0x1.fd4726p+0f, -0x1.215e14p+1f, 0x1.0c648ap+1f, -0x1.151cfap+0f, 0x1.227aa2p-2f,
                -0x1.e1fabap-6f);
}

// erf(r) / r - 1, for x = r^2, on [0, 1].
INLINE float erf_tail(float x) {
  return horner(x, 0x1.06eba8p-3f, -0x1.81274p-2f, 0x1.ce2d5p-4f, -0x1.b7fe8ep-6f, 0x1.542deep-8f,
                -0x1.a5099ep-11f, 0x1.4c2f4cp-14f);
}

// erf(r) / r - 1, for x = r^2, on [0, 1].
INLINE double erf_tail(double x) {
  return horner(x, 0x1.06eba8214db68p-3, -0x1.812746b0379b4p-2, 0x1.ce2f21a040a5ep-4, -0x1.b82ce311f49a9p-6,
                0x1.565bccf8bd912p-8, -0x1.c02db035571f1p-11, 0x1.f9a2ba5a675fap-14, -0x1.f4ca4de40ff53p-17,
                0x1.b97ffcd589cc3p-20, -0x1.5c08c58c8dedp-23, 0x1.d7298f0290a9p-27, -0x1.abe1004c263f1p-31);
}

// log2(erfc(1 + x)), on [0, 3].
INLINE float erfc_log2(float x) {
  return horner(x, -0x1.558eaep+1f, -0x1.e75314p+1f, -0x1.3764ap+0f, -0x1.e9eba4p-5f, 0x1.cf9432p-7f,
                -0x1.4cb5dap-9f, 0x1.f8e7dcp-13f);
}

// log2(erfc(1 + x)), on [0, 5].
INLINE double erfc_log2(double x) {
  return horner(x, -0x1.558eada6637f3p+1, -0x1.e75328fe78c26p+1, -0x1.37627e9b5dc0bp+0, -0x1.eb3136854b78ap-5,
                0x1.da5763f46b0d2p-7, -0x1.7603d70be967cp-9, 0x1.670157c207a44p-12, 0x1.3e4553fbc9313p-15,
                -0x1.493898f18e994p-15, 0x1.d47b324772bc7p-17, -0x1.9e0ced724eac8p-19, 0x1.44a0f8909b432p-22,
                0x1.5774603a9d14dp-24, -0x1.914ed0c9602dbp-25, 0x1.98a915ff814a1p-27, -0x1.f77dff04c46bfp-30,
                0x1.69d151e29c4b3p-33, -0x1.d4499c6222441p-38);
}

// (a + 1/2) erfcx(a) - 1/2, for x = (a - 2) / (a + 2), on [-1, 1].
INLINE float erfcx_tail(float x) {
  return horner(x, 0x1.1ba03ap-3f, -0x1.7bf5dap-5f, -0x1.54083cp-4f, 0x1.4ff922p-4f, -0x1.bc17fcp-6f,
                -0x1.06c1e4p-8f, 0x1.1ca12p-8f, 0x1.3f01dep-11f, -0x1.6d1a7ep-11f, -0x1.76d4e2p-13f,
                0x1.4efcf8p-14f, 0x1.0924bep-15f);
}

// (a + 1/2) erfcx(a) - 1/2, for x = (a - 4) / (a + 4), on [-1, 1].
INLINE double erfcx_tail(double x) {
  return horner(x, 0x1.dd2c8b74febf7p-4, -0x1.1df1ad154a282p-4, 0x1.f7f5df66fc5b9p-8, 0x1.16ecefcfa4a35p-5,
                -0x1.9ddb23c3e1ce1p-5, 0x1.7fee004e2388p-5, -0x1.0fb06dfed5fdfp-5, 0x1.3079edf4aa2d5p-6,
                -0x1.0962386f51d1ep-7, 0x1.49c672f87f84fp-9, -0x1.8d4aa9a0a6fe5p-12, -0x1.a1df6a2d74031p-14,
                0x1.3be121332a3f8p-14, -0x1.995280854f4c1p-17, -0x1.78a6079a7642ep-18, 0x1.7eefb4aab2c64p-19,
                0x1.3fdd320dea862p-23, -0x1.b8937ddbf76e8p-22, 0x1.31f797170e292p-25, 0x1.c7575ba6759bcp-25,
                -0x1.19de95969d492p-27, -0x1.a3d059f1fb716p-28, 0x1.b2576b4aec529p-31, 0x1.f398c13faabe2p-32);
}

// erfinv(y) / y - 7/8, for x = -log(1 - y^2), on [0, 6].
INLINE float erfinv_tail(float x) {
  return horner(x, 0x1.6fe254p-7f, 0x1.db29d4p-3f, 0x1.7a85fep-7f, -0x1.32f8a6p-9f, -0x1.ec024p-14f,
                0x1.35369cp-15f, 0x1.f90f66p-18f, -0x1.9053aap-19f, 0x1.a66aap-22f, -0x1.af715p-26f,
                0x1.689c8p-31f);
}

// erfinv(y) / y, for x = -log(1 - y^2) - 2, on [-2, 4].
INLINE double erfinv_centred(double x) {
  return horner(x, 0x1.60912d150286bp+0, 0x1.ff8666bb1461dp-3, -0x1.01f7f04aa2df9p-9, -0x1.bb9627a1f684bp-10,
                0x1.c4dab7c59150cp-13, 0x1.fcca0b4120814p-18, -0x1.471ec4bc19c81p-18, 0x1.5450969ded4e5p-22,
                0x1.289e9beedd9b7p-24, -0x1.bb1a8a5e7fbe9p-27, -0x1.19d335266cd4bp-32, 0x1.4325571924fa4p-32,
                -0x1.75950fe1f1338p-36, -0x1.303b9299f80e2p-38, 0x1.db6c690ff6029p-41, 0x1.15b9cb23e8758p-46,
                -0x1.5ba359924b75bp-46, 0x1.b27b01c2f0062p-50, 0x1.072ffaf7588f1p-52, -0x1.d368ecf5fb869p-55,
                0x1.7ee453863961fp-59, 0x1.37048ab35b0dbp-63, -0x1.0195a1471ea0cp-66);
}

// lgamma(2 + x) / (x (x + 1)), on [-1, 1].
INLINE double lgamma_ratio(double x) {
  return horner(x, 0x1.b0ee6072093cep-2, -0x1.9ae6509ea10b5p-4, 0x1.0e0c9df2935dap-5, -0x1.95ce223a97997p-7,
                0x1.4797485396f8bp-8, -0x1.145121fc7a55bp-9, 0x1.dfebcf9d3aa6p-11, -0x1.a96a3e9554d97p-12,
                0x1.7ed730a5a566dp-13, -0x1.5c86ed7f7ff51p-14, 0x1.402f707e11db4p-15, -0x1.284b5902879abp-16,
                0x1.13dc67a98bb42p-17, -0x1.027c38e93096dp-18, 0x1.e630819a08e16p-20, -0x1.c3cfad5368ep-21,
                0x1.a985606f3a4d1p-22, -0x1.c71f96166b2f5p-23, 0x1.bd1a9285da88ap-24, -0x1.437933f34bebep-26,
                0x1.bb56c16950f06p-28, -0x1.00cde0aafa871p-25, 0x1.108f8c75e3e76p-26, 0x1.05e73455c0c68p-27,
                -0x1.205c5ae749ed1p-28, -0x1.a42d381b57f4ap-29, 0x1.abdb94731f64dp-30);
}
