/* Walks a model's node array, and sums the scores of the leaves that a row reaches. */
#ifndef TREELET_TREES_H
#define TREELET_TREES_H

#include "treelet_input.h"
#include "treelet_link.h"
#include "treelet_sloped.h"

TREELET_INLINE int treelet_is_marked_missing(const treelet_model *m, const void *row, size_t input) {
    return treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, marker_count), TREELET_GET(m, input_type), row, input);
}

/* Whether a weighted sum is above its threshold. `at` is its record in the side table. */
TREELET_FOLDED int treelet_sum_goes_right(const treelet_model *m, const uint8_t *at, const void *row, int missing_right) {
    int32_t sum = 0, threshold = (int32_t)(treelet_read(at, 3) ^ UINT32_C(0x800000)) - INT32_C(0x800000);
    size_t term = 0;
    /* The low bit of a term marks the last. */
    for (at += 3; !(term & 1u); at += TREELET_GET(m, test_width) + 1u) {
        size_t input;
        int32_t fixed;
        const uint8_t *scale = TREELET_GET(m, scales);
        term = (size_t)treelet_read(at, TREELET_GET(m, test_width));
        input = term >> 1;
        if (!TREELET_GET(m, has_one_scale)) scale += input;
        if (treelet_is_marked_missing(m, row, input)) return missing_right;
        if (TREELET_GET(m, input_type) == TREELET_F32) {
            if (!treelet_float_is_known(treelet_float_at(row, input))) return missing_right;
            fixed = treelet_float_fixed(treelet_float_at(row, input), treelet_read_signed_byte(scale));
        } else {
            fixed = treelet_integer_fixed(treelet_integer_at(TREELET_GET(m, input_type), row, input), treelet_read_signed_byte(scale));
        }
        sum += fixed * treelet_read_signed_byte(at + TREELET_GET(m, test_width));
    }
    return sum > threshold;
}

/* Whether an input is in a set of categories. `at` is the set's record in the side table. */
TREELET_INLINE int treelet_is_in_set(const treelet_model *m, const uint8_t *at, const void *row, size_t input) {
    uint32_t code = treelet_code_at(TREELET_GET(m, input_type), row, input);
    if (TREELET_GET(m, test_width) > 1 && code > UINT16_MAX) return 0;
    return code >> 3 < treelet_read(at, TREELET_GET(m, test_width)) &&
           (TREELET_BYTE(at + TREELET_GET(m, test_width) + (size_t)(code >> 3)) >> (code & 7u) & 1);
}

/* Whether a key is above a threshold that is `width` bytes at `at`: the top bytes of a key.
 * The highest byte often decides, so the others are read only after a tie. */
TREELET_INLINE int treelet_key_is_above(uint32_t key, const uint8_t *at, size_t width) {
    int32_t whole = treelet_signed(key), top = whole < 0 ? ~(~whole >> 24) : whole >> 24;
    int32_t stored = treelet_read_signed_byte(at + (width - 1u));
    if (top < stored) return 0;
    if (top > stored) return 1;
    if (width > 1) {
        uint8_t second = (uint8_t)(key >> 16);
        if (second > TREELET_BYTE(at + (width - 2u))) return 1;
        if (second < TREELET_BYTE(at + (width - 2u))) return 0;
    }
    return key > treelet_read(at, width) << (32u - 8u * width);
}

/* Whether an input is above the threshold that the operand at `at` holds or points to. */
TREELET_INLINE int treelet_is_above(const treelet_model *m, const uint8_t *at, const void *row, size_t input, int missing_right) {
    size_t width = TREELET_GET(m, operand_width);
    uint32_t threshold, sign;
    if (TREELET_GET(m, shared_width)) {
        at = TREELET_GET(m, thresholds) + (size_t)treelet_read_short(at, width) * TREELET_GET(m, shared_width);
        width = TREELET_GET(m, shared_width);
    }
    if (TREELET_GET(m, input_type) == TREELET_F32) {
        /* The key is an integer that orders as the float does. */
        uint32_t key = treelet_bits(treelet_float_at(row, input));
        if (key > UINT32_C(0x7f800000)) {
            key &= UINT32_C(0x7fffffff);
            if (key > UINT32_C(0x7f800000)) return missing_right;
            key = 0u - key;
        }
        return treelet_key_is_above(key, at, width);
    }
    threshold = treelet_read(at, width);
    sign = TREELET_GET(m, input_type) == TREELET_U8 ? 0u : UINT32_C(1) << (8u * width - 1u);
    return treelet_integer_at(TREELET_GET(m, input_type), row, input) > treelet_signed((threshold ^ sign) - sign);
}

TREELET_INLINE int treelet_goes_right(const treelet_model *m, const uint8_t *node, const void *row) {
    uint32_t test = treelet_read(node, TREELET_GET(m, test_width));
    const uint8_t *operand = node + TREELET_GET(m, test_width);
    size_t subject = (size_t)(test >> 1);
    int missing_right = (int)(test & 1u);
    if (TREELET_OBLIQUE && TREELET_GET(m, has_sums) && subject == TREELET_GET(m, inputs)) {
        const uint8_t *sum = TREELET_GET(m, side) + (size_t)treelet_read(operand, TREELET_GET(m, operand_width));
        return treelet_sum_goes_right(m, sum, row, missing_right);
    }
    if (TREELET_CATEGORIES && TREELET_GET(m, has_sets) && subject > TREELET_GET(m, inputs)) {
        const uint8_t *set = TREELET_GET(m, side) + (size_t)treelet_read(operand, TREELET_GET(m, operand_width));
        return missing_right != treelet_is_in_set(m, set, row, subject - ((size_t)TREELET_GET(m, inputs) + 1u));
    }
    if (TREELET_GET(m, marker_count) && treelet_is_marked_missing(m, row, subject)) return missing_right;
    return treelet_is_above(m, operand, row, subject, missing_right);
}

/* The number of the leaf that a row reaches from `node`. */
TREELET_INLINE uint32_t treelet_leaf(const treelet_model *m, const uint8_t *node, const void *row) {
    uint32_t link = 0;
    do {
        const uint8_t *links;
        size_t width = TREELET_GET(m, child_width);
        node += (size_t)link * TREELET_GET(m, node_size);
        links = node + TREELET_GET(m, test_width) + TREELET_GET(m, operand_width);
        link = treelet_goes_right(m, node, row) ? treelet_read(links + width, width) : treelet_read(links, width);
        node += TREELET_GET(m, node_size);
    } while (link < TREELET_GET(m, span));
    return link - TREELET_GET(m, span);
}

/* The same as a function of its own, where the loop has all the registers to itself. */
TREELET_OUTLINE uint32_t treelet_walk(const treelet_model *m, const uint8_t *node, const void *row) {
    return treelet_leaf(m, node, row);
}

/* The loader defines this, to choose among several copies of treelet_leaf. */
#ifndef TREELET_WALK
#define TREELET_WALK(m, node, row) (TREELET_GET(m, trees) > 1 ? treelet_walk(m, node, row) : treelet_leaf(m, node, row))
#endif

/* Sets a score for each class, or the one of regression, to 0. */
TREELET_INLINE void treelet_clear(int32_t *scores, size_t classes) {
    size_t place = 0;
    do {
        /* A compiler would make a long loop a call to the library's large memset, unless it is volatile. */
        if (classes > 2) ((volatile int32_t *)scores)[place] = 0;
        else scores[place] = 0;
    } while (++place < classes);
}

/* The score that scalar leaves add to, in this turn of a round. */
TREELET_INLINE size_t treelet_class_of_turn(const treelet_model *m, size_t turn) {
    return TREELET_GET(m, classes) == 2 ? 1u : turn;
}

/* Where the first entry of a leaf lies. `base` is the entry that its tree's leaves count from. */
TREELET_INLINE const uint8_t *treelet_entry(const treelet_model *m, size_t base, uint32_t leaf) {
    return TREELET_GET(m, leaves) + (base + (size_t)leaf) * TREELET_GET(m, entry_size);
}

/* Adds a leaf's scores. In regression, the caller takes `zero` off. */
TREELET_INLINE void treelet_add_leaf(const treelet_model *m, size_t base, uint32_t leaf, size_t turn, int32_t *scores) {
    uint32_t whole_votes = TREELET_GET(m, whole_votes);
    if (TREELET_GET(m, leaf_kind) == TREELET_SCALAR) {
        if (TREELET_GET(m, score_width)) leaf = treelet_read(treelet_entry(m, base, leaf), TREELET_GET(m, score_width));
        treelet_add(scores + treelet_class_of_turn(m, turn), leaf - (TREELET_GET(m, classes) ? TREELET_GET(m, zero) : 0u));
    } else if (leaf < whole_votes || !TREELET_GET(m, has_leaf_table)) {
        treelet_add(scores + leaf, TREELET_GET(m, margin_step));
    } else {
        const uint8_t *at = treelet_entry(m, base, leaf - whole_votes);
        size_t entry;
        do {
            entry = (size_t)treelet_read_short(at, TREELET_GET(m, class_width));
            treelet_add(scores + (entry >> 1), treelet_read_short(at + TREELET_GET(m, class_width), TREELET_GET(m, score_width)) - TREELET_GET(m, zero));
            at += TREELET_GET(m, entry_size);
        } while (!(entry & 1u));
    }
}

/* The most that the rounds after the first `done` can change the margin between two classes. */
TREELET_INLINE uint32_t treelet_margin_to_come(const treelet_model *m, size_t done) {
    const uint8_t *bounds = TREELET_GET(m, roots_end);
    if (TREELET_GET(m, has_bounds)) return (uint32_t)TREELET_BYTE(bounds + done) << TREELET_BYTE(bounds);
    return TREELET_GET(m, margin_step) * (uint32_t)(TREELET_GET(m, rounds) - done);
}

/* Fills `scores`, which has a place for each class, or one in regression. With `stop_early`, it
 * stops once the remaining trees cannot change the class. */
static inline void treelet_sum_scores(const treelet_model *m, const void *row, int32_t *scores, int stop_early) {
    const uint8_t *node = TREELET_GET(m, nodes), *root = TREELET_GET(m, roots);
    size_t base = 0, rounds_done = 0, turn = 0;
    /* An upper bound on the leader's margin, which saves looking for the leader after every round. */
    uint32_t margin = 0, margin_to_come;
    int is_sloped = 0;
    treelet_clear(scores, (size_t)TREELET_GET(m, classes));
#if TREELET_SLOPED
    if (TREELET_IS_CONSTANT || m->slopes) {
        int is_routed = !TREELET_IS_CONSTANT || TREELET_GET(m, sloped_leaves) > 1;
        treelet_add_sloped(m, row, is_routed ? TREELET_WALK(m, node, row) : 0u, scores);
        margin = UINT32_MAX;
        is_sloped = 1;
    }
#endif
    for (turn = 0; TREELET_GET(m, has_bias) && turn < TREELET_GET(m, trees_per_round); turn++) {
        treelet_add(scores + treelet_class_of_turn(m, turn), treelet_read(TREELET_GET(m, bias) + 4u * turn, 4));
        margin = UINT32_MAX;
    }
    /* In regression every tree adds to the one score, so `zero` is taken off for them all at once. */
    if (!TREELET_GET(m, classes)) treelet_add(scores, 0u - TREELET_GET(m, zero) * ((uint32_t)TREELET_GET(m, trees) - (uint32_t)is_sloped));
    for (turn = 0;;) {
        if (!is_sloped) treelet_add_leaf(m, base, TREELET_WALK(m, node, row), turn, scores);
        if (TREELET_GET(m, trees) == 1 || root == TREELET_GET(m, roots_end)) return;
        node += (size_t)treelet_read_short(root, TREELET_GET(m, child_width)) * TREELET_GET(m, node_size);
        root += TREELET_GET(m, child_width);
        if (TREELET_GET(m, has_leaf_table)) {
            base += (size_t)treelet_read_short(root, TREELET_GET(m, child_width));
            root += TREELET_GET(m, child_width);
        }
        if (is_sloped) {
            is_sloped = 0;
            rounds_done = 1;
            continue;
        }
        if (++turn < TREELET_GET(m, trees_per_round)) continue;
        turn = 0;
        if (!stop_early || TREELET_GET(m, margin_step) == 0) continue;
        margin_to_come = treelet_margin_to_come(m, ++rounds_done);
        if (margin <= margin_to_come && TREELET_GET(m, margin_step) <= margin_to_come - margin) {
            margin += TREELET_GET(m, margin_step);
        } else {
            treelet_leader(m, scores, &margin);
            if (margin > margin_to_come) return;
        }
    }
}

/* A classifier's class. `scores` is room for a score for each class. */
TREELET_INLINE int treelet_classify(const treelet_model *m, const void *row, int32_t *scores) {
    uint32_t margin;
    if (TREELET_GET(m, trees) == 1 && TREELET_GET(m, whole_votes)) {
        /* One tree of votes needs no sums, since each leaf lists its winning class first. */
        uint32_t leaf = TREELET_WALK(m, TREELET_GET(m, nodes), row), whole_votes = TREELET_GET(m, whole_votes);
        if (leaf >= whole_votes && TREELET_GET(m, has_leaf_table)) {
            leaf = treelet_read(treelet_entry(m, 0, leaf - whole_votes), TREELET_GET(m, class_width)) >> 1;
        }
        return (int)leaf;
    }
    treelet_sum_scores(m, row, scores, 1);
    return treelet_leader(m, scores, &margin);
}

#endif
