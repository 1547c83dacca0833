/* Link functions: they turn summed scores into a class, a value or probabilities. */
#ifndef TREELET_LINK_H
#define TREELET_LINK_H

#include "treelet_base.h"

/* 2^-x in units of 2^-30, by Taylor's series. x is below 1, in units of 2^-24. */
static inline uint32_t treelet_exp2_negative(uint32_t x) {
    uint64_t natural = ((uint64_t)x * UINT32_C(744261118)) >> 24;
    uint32_t rest = UINT32_C(1) << 30, term;
    for (term = 9; term > 0; term--) rest = (UINT32_C(1) << 30) - (uint32_t)((rest * natural) >> 30) / term;
    return rest;
}

/* The first class with the highest score. `margin` gets how far that is above the next highest. */
static inline int treelet_leader(const treelet_model *m, const int32_t *scores, uint32_t *margin) {
    int32_t best = scores[0], second = INT32_MIN;
    int leader = 0, number;
    for (number = 1; number < (int)TREELET_GET(m, classes); number++) {
        if (scores[number] > best) {
            second = best;
            best = scores[number];
            leader = number;
        } else if (scores[number] > second) {
            second = scores[number];
        }
    }
    *margin = (uint32_t)best - (uint32_t)second;
    return leader;
}

/* score * 2^exponent for a score that is not 0, with no floating-point multiplication. */
TREELET_INLINE float treelet_scaled(int32_t score, int exponent) {
    return treelet_float(treelet_bits((float)score) + ((uint32_t)(int32_t)exponent << 23));
}

/* 2^(score * 2^exponent), held between 2^-125 and 2^125. */
TREELET_INLINE float treelet_exponential(int32_t score, int exponent) {
    uint32_t top = UINT32_C(125) << 24;
    uint32_t power = treelet_saturating_shift(score < 0 ? 0u - (uint32_t)score : (uint32_t)score, exponent + 24, top);
    /* The result is 2^125 * 2^-below_top. */
    uint32_t below_top = score < 0 ? top + power : top - power;
    return treelet_scaled((int32_t)treelet_exp2_negative(below_top & UINT32_C(0xffffff)), 95 - (int)(below_top >> 24));
}

/* The value that a regression model's score stands for. */
TREELET_INLINE float treelet_value(const treelet_model *m, int32_t score) {
    switch (TREELET_GET(m, link)) {
    case TREELET_FLOAT: return treelet_float((uint32_t)score);
    case TREELET_EXPONENTIAL: return treelet_exponential(score, TREELET_GET(m, exponent));
    case TREELET_LINEAR: return score == 0 ? 0.0f : treelet_scaled(score, TREELET_GET(m, exponent));
    case TREELET_VOTE:
    case TREELET_SOFTMAX: break;
    }
    return 0.0f;
}

/* A class's weight. Its probability is its share of all the weights. */
TREELET_INLINE uint32_t treelet_weight(const treelet_model *m, const int32_t *scores, int number, uint32_t best) {
    if (TREELET_GET(m, link) == TREELET_SOFTMAX) {
        uint32_t gap = best - (uint32_t)scores[number];
        uint32_t power = treelet_saturating_shift(gap, TREELET_GET(m, exponent) + 24, UINT32_C(0x7fffffff));
        return power >> 29 ? 0u : treelet_exp2_negative(power & UINT32_C(0xffffff)) >> (power >> 24);
    }
    if (TREELET_GET(m, classes) == 2 && TREELET_GET(m, leaf_kind) == TREELET_SCALAR) {
        /* The one score is the second class's margin over the first. */
        uint32_t all_votes = TREELET_GET(m, margin_step) * (uint32_t)TREELET_GET(m, trees);
        return all_votes + (number ? (uint32_t)scores[1] : 0u - (uint32_t)scores[1]);
    }
    return (uint32_t)scores[number];
}

/* Fills `out` with each class's probability. */
TREELET_INLINE void treelet_shares(const treelet_model *m, const int32_t *scores, float *out) {
    uint32_t best = 0, margin;
    float total = 0.0f;
    int number;
    if (TREELET_GET(m, link) == TREELET_SOFTMAX) best = (uint32_t)scores[treelet_leader(m, scores, &margin)];
    for (number = 0; number < (int)TREELET_GET(m, classes); number++) {
        out[number] = (float)treelet_weight(m, scores, number, best);
        total += out[number];
    }
    for (number = 0; number < (int)TREELET_GET(m, classes); number++) out[number] /= total;
}

#endif
