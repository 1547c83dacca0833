/* Walks a model's node array, and sums the scores of the leaves that a row reaches. */
#ifndef TREELET_TREES_H
#define TREELET_TREES_H

#include "treelet_input.h"
#include "treelet_link.h"

TREELET_INLINE size_t treelet_node_size(const treelet_model *m) {
    return TREELET_GET(m, test_width) + TREELET_GET(m, operand_width) + 2u * TREELET_GET(m, child_width);
}

/* Bytes that name the class in an entry of the leaf table. */
TREELET_INLINE size_t treelet_class_width(const treelet_model *m) {
    if (TREELET_GET(m, leaf_kind) == TREELET_SCALAR) return 0;
    return TREELET_GET(m, classes) > 128 ? 2 : 1;
}

TREELET_INLINE size_t treelet_entry_size(const treelet_model *m) {
    return treelet_class_width(m) + TREELET_GET(m, score_width);
}

TREELET_INLINE int treelet_is_marked_missing(const treelet_model *m, const void *row, size_t input) {
    return treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, marker_count), TREELET_GET(m, input_type), row, input);
}

/* Whether a weighted sum is above its threshold. `at` is its record in the side table. */
TREELET_INLINE int treelet_sum_goes_right(const treelet_model *m, const uint8_t *at, const void *row, int missing_right) {
    int32_t sum = INT32_C(0x800000) - (int32_t)(treelet_read(at, 3) ^ UINT32_C(0x800000));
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
    return sum > 0;
}

/* Whether an input is in a set of categories. `at` is the set's record in the side table. */
TREELET_INLINE int treelet_is_in_set(const treelet_model *m, const uint8_t *at, const void *row, size_t input) {
    uint32_t code = TREELET_GET(m, input_type) == TREELET_F32
                        ? treelet_float_code(treelet_float_at(row, input))
                        : (uint32_t)treelet_integer_at(TREELET_GET(m, input_type), row, input);
    return code >> 3 < treelet_read(at, TREELET_GET(m, test_width)) &&
           (TREELET_BYTE(at + TREELET_GET(m, test_width) + (size_t)(code >> 3)) >> (code & 7u) & 1);
}

/* Whether an input is above the threshold that a node's operand holds or points to. */
TREELET_INLINE int treelet_is_above(const treelet_model *m, uint32_t operand, const void *row, size_t input, int missing_right) {
    size_t width = TREELET_GET(m, shared_width) ? TREELET_GET(m, shared_width) : TREELET_GET(m, operand_width);
    uint32_t sign = UINT32_C(1) << (8u * width - 1u);
    if (TREELET_GET(m, shared_width)) operand = treelet_read(TREELET_GET(m, thresholds) + (size_t)operand * width, width);
    if (TREELET_GET(m, input_type) == TREELET_F32) {
        /* The key is an integer that orders as the float does. A threshold is a key's top bytes. */
        uint32_t key = treelet_bits(treelet_float_at(row, input));
        if (key > UINT32_C(0x7f800000)) {
            if (!treelet_float_is_known(treelet_float_at(row, input))) return missing_right;
            key = UINT32_C(0x80000000) - key;
        }
        return treelet_signed(key) > treelet_signed(operand << (32u - 8u * width));
    }
    if (TREELET_GET(m, input_type) == TREELET_U8) return (uint32_t)treelet_integer_at(TREELET_U8, row, input) > operand;
    return treelet_integer_at(TREELET_GET(m, input_type), row, input) > treelet_signed((operand ^ sign) - sign);
}

TREELET_INLINE int treelet_goes_right(const treelet_model *m, const uint8_t *node, const void *row) {
    size_t test = (size_t)treelet_read(node, TREELET_GET(m, test_width)), subject = test >> 1;
    uint32_t operand = treelet_read(node + TREELET_GET(m, test_width), TREELET_GET(m, operand_width));
    int missing_right = (int)(test & 1u);
    if (TREELET_GET(m, has_sums) && subject == TREELET_GET(m, inputs)) {
        return treelet_sum_goes_right(m, TREELET_GET(m, side) + (size_t)operand, row, missing_right);
    }
    if (TREELET_GET(m, has_sets) && subject > TREELET_GET(m, inputs)) {
        size_t input = subject - (TREELET_GET(m, inputs) + 1u);
        return missing_right != treelet_is_in_set(m, TREELET_GET(m, side) + (size_t)operand, row, input);
    }
    if (treelet_is_marked_missing(m, row, subject)) return missing_right;
    return treelet_is_above(m, operand, row, subject, missing_right);
}

/* The number of the leaf that a row reaches from `node`. */
TREELET_INLINE uint32_t treelet_leaf(const treelet_model *m, const uint8_t *node, const void *row) {
    for (;;) {
        const uint8_t *links = node + TREELET_GET(m, test_width) + TREELET_GET(m, operand_width);
        size_t width = TREELET_GET(m, child_width);
        uint32_t link = treelet_goes_right(m, node, row) ? treelet_read(links + width, width) : treelet_read(links, width);
        if (link >= TREELET_GET(m, span)) return link - TREELET_GET(m, span);
        node += ((size_t)link + 1u) * treelet_node_size(m);
    }
}

/* The score that scalar leaves add to, in this turn of a round. */
TREELET_INLINE size_t treelet_class_of_turn(const treelet_model *m, size_t turn) {
    return TREELET_GET(m, classes) == 2 ? 1u : turn;
}

/* Adds a leaf's scores. `entries` is where its tree's part of the leaf table starts. */
TREELET_INLINE void treelet_add_leaf(const treelet_model *m, const uint8_t *entries, uint32_t leaf, size_t turn, int32_t *scores) {
    /* In a vote, the first leaf numbers are each a whole vote for one class. */
    uint32_t pure_leaves = TREELET_GET(m, link) == TREELET_VOTE ? (uint32_t)TREELET_GET(m, classes) : 0u;
    if (TREELET_GET(m, leaf_kind) == TREELET_SCALAR) {
        if (TREELET_GET(m, has_leaf_table)) leaf = treelet_read(entries + (size_t)leaf * treelet_entry_size(m), TREELET_GET(m, score_width));
        scores[treelet_class_of_turn(m, turn)] += treelet_signed(leaf - TREELET_GET(m, zero));
    } else if (!TREELET_GET(m, has_leaf_table) || leaf < pure_leaves) {
        scores[leaf] += (int32_t)TREELET_GET(m, margin_step);
    } else {
        const uint8_t *at = entries + (size_t)(leaf - pure_leaves) * treelet_entry_size(m);
        size_t entry;
        do {
            entry = (size_t)treelet_read(at, treelet_class_width(m));
            scores[entry >> 1] += treelet_signed(treelet_read(at + treelet_class_width(m), TREELET_GET(m, score_width)) - TREELET_GET(m, zero));
            at += treelet_entry_size(m);
        } while (!(entry & 1u));
    }
}

/* Fills `scores`, which has a place for each class, or one in regression. With `stop_early`, it
 * stops once the remaining trees cannot change the class. */
static inline void treelet_sum_scores(const treelet_model *m, const void *row, int32_t *scores, int stop_early) {
    const uint8_t *node = TREELET_GET(m, nodes), *entries = TREELET_GET(m, leaves), *root = TREELET_GET(m, roots);
    size_t root_size = TREELET_GET(m, child_width) * (TREELET_GET(m, has_leaf_table) ? 2u : 1u);
    size_t rounds = TREELET_GET(m, trees) / TREELET_GET(m, trees_per_round), turn;
    uint32_t margin_to_come = TREELET_GET(m, margin_step) * (uint32_t)rounds;
    /* An upper bound on the leader's margin, which saves looking for the leader after every round. */
    uint32_t margin = TREELET_GET(m, has_bias) ? UINT32_MAX : 0u;
    for (turn = 0; turn < (TREELET_GET(m, classes) ? TREELET_GET(m, classes) : 1u); turn++) scores[turn] = 0;
    for (turn = 0; TREELET_GET(m, has_bias) && turn < TREELET_GET(m, trees_per_round); turn++) {
        scores[treelet_class_of_turn(m, turn)] = treelet_signed(treelet_read(TREELET_GET(m, bias) + 4u * turn, 4));
    }
    for (turn = 0;;) {
        treelet_add_leaf(m, entries, treelet_leaf(m, node, row), turn, scores);
        if (TREELET_GET(m, trees) == 1 || root == TREELET_GET(m, roots) + (TREELET_GET(m, trees) - 1u) * root_size) return;
        node += (size_t)treelet_read(root, TREELET_GET(m, child_width)) * treelet_node_size(m);
        if (TREELET_GET(m, has_leaf_table)) {
            entries += (size_t)treelet_read(root + TREELET_GET(m, child_width), TREELET_GET(m, child_width)) * treelet_entry_size(m);
        }
        root += root_size;
        if (++turn < TREELET_GET(m, trees_per_round)) continue;
        turn = 0;
        if (TREELET_GET(m, margin_step) == 0 || rounds == 1) continue;
        margin_to_come -= TREELET_GET(m, margin_step);
        if (margin < margin_to_come) margin += TREELET_GET(m, margin_step);
        if (stop_early && margin >= margin_to_come && (treelet_leader(m, scores, &margin), margin > margin_to_come)) return;
    }
}

/* A classifier's class. `scores` is room for a score for each class. */
TREELET_INLINE int treelet_classify(const treelet_model *m, const void *row, int32_t *scores) {
    uint32_t margin;
    if (TREELET_GET(m, trees) == 1 && TREELET_GET(m, link) == TREELET_VOTE && TREELET_GET(m, leaf_kind) == TREELET_SPARSE) {
        /* One tree of votes needs no sums, since each leaf lists its winning class first. */
        uint32_t leaf = treelet_leaf(m, TREELET_GET(m, nodes), row), classes = (uint32_t)TREELET_GET(m, classes);
        if (TREELET_GET(m, has_leaf_table) && leaf >= classes) {
            leaf = treelet_read(TREELET_GET(m, leaves) + (size_t)(leaf - classes) * treelet_entry_size(m), treelet_class_width(m)) >> 1;
        }
        return (int)leaf;
    }
    treelet_sum_scores(m, row, scores, 1);
    return treelet_leader(m, scores, &margin);
}

#endif
