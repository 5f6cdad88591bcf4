/* This file defines:
 *
 *     int acasxu_advise(int previous, double tau, const double input[5]);
 *     int acasxu_costs(int previous, double tau, const double input[5], double costs[5]);
 *
 * `input` is rho, theta, psi, v_own and v_int, in feet, radians and feet a second. `previous` is
 * the last advisory, and `tau` the seconds to loss of vertical separation. The result is 0 (COC),
 * 1 (WL), 2 (WR), 3 (SL) or 4 (SR). It is -1, and `costs` is left alone, for a region that has no
 * model or an input that is not finite. Neither function keeps any state or allocates.
 *
 * The costs are those of `acasxu predict`, so its verdicts hold for this file, provided that each
 * operation is rounded once, to nearest, as it is written. Any level of optimisation keeps that.
 * Do not use -ffast-math or any part of it, nor Clang's -ffp-contract=fast, and do not run it with
 * another rounding mode or with subnormal numbers flushed to zero.
 */

#include <float.h>
#include <math.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math and its parts change the rounding: compile this file without them"
#endif
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16 && FLT_EVAL_METHOD != 32
#error "excess precision changes the rounding: on 32-bit x86, add -msse2 -mfpmath=sse"
#endif
#if FLT_MANT_DIG != 24 || DBL_MANT_DIG != 53
#error "this file needs float and double to be IEEE 754's single and double precision"
#endif

/* GCC's -fsingle-precision-constant would round every threshold. */
typedef char constants_are_doubles[sizeof 1.0 == sizeof(double) ? 1 : -1];

/* A fused multiply-add rounds once where the model rounds twice. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

int acasxu_advise(int previous, double tau, const double input[5]);
int acasxu_costs(int previous, double tau, const double input[5], double costs[5]);

/* One input of a model. `from` counts the five inputs, then `previous` and `tau`. Its `count`
 * numbers in `doubles` are its thresholds in order, or else its limits, its mean and its range. */
enum { INPUT, CONSTANT, SINE, COSINE };
struct feature {
    double constant;
    uint32_t first, count;
    uint16_t kind, from;
    int32_t times;
};

/* What is done to the five sums. */
enum { MULTIPLY, DIVIDE, ADD, ROUND_TO_SINGLE };
struct step {
    double by[5];
    int64_t kind;
};

/* Its parts are trees or layers. `outputs` has each advisory's sum, or -1 if it is never given. */
enum { DOUBLE_TREES, SINGLE_TREES, NETWORK };
struct model {
    uint32_t first_feature, features, first_part, parts, first_step, steps, start;
    int16_t kind, outputs[5];
};

/* In an oblivious tree, branch i sets bit i of the leaf's number. In any other, the links from
 * `branches` on are leaves. The values are in `singles` wherever that loses nothing. */
struct tree {
    uint32_t first_branch, branches, first_group, first_value;
    uint8_t is_oblivious, has_singles, first_output, width;
};

/* 32 leaves. Most leaves of a deep tree are all zeros, so only those with a bit here are stored. */
struct group {
    uint32_t stored, stored_before;
};

/* It goes high where the feature is above the threshold with this number. */
struct branch {
    ACASXU_INDEX feature, threshold, low, high;
};

/* In `singles` it has its biases, and then the weights of one input after another. */
struct layer {
    uint32_t first_value, inputs, neurons, has_relu;
};

/* Some versions of GCC drop a cast to float and back when they vectorise it. */
static double to_single(double value)
{
    const volatile float single = (float)value;
    return (double)single;
}
