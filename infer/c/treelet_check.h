/* Checks every index of a model once, so that predicting needs no checks. Only treelet_load.c
 * includes this file. The rules are those under "Checking" in treelet's docs/format.md. */
#ifndef TREELET_CHECK_H
#define TREELET_CHECK_H

#include "treelet.h"
#include "treelet_sloped.h"

#define TREELET_MAX_TERMS 64
#define TREELET_MAX_BASIC_WINDOW 4096u
#define TREELET_MAX_WINDOW 16384u
/* The number of the one measure whose argument is a signal. */
#define TREELET_PAIR 13

/* A file's tables, in its order. Each has its length in bytes at this place in `sizes`. */
enum treelet_table {
    TREELET_NODES, TREELET_ROOTS, TREELET_THRESHOLDS, TREELET_SIDE, TREELET_SCALES, TREELET_LEAVES, TREELET_BIAS,
    TREELET_FEATURES, TREELET_MARKERS, TREELET_SLOPES, TREELET_PLAN, TREELET_TABLES
};

/* Checks a set or a sum. `subject` is its node's test without the low bit. */
static treelet_status treelet_check_side(treelet_model *m, const size_t *sizes, uint32_t subject, uint32_t operand) {
    size_t width = m->test_width, at = (size_t)operand, terms;
    int is_sum = subject == m->inputs;
    if (is_sum ? !TREELET_OBLIQUE : !TREELET_CATEGORIES) return TREELET_ERROR_UNSUPPORTED;
    if (operand > sizes[TREELET_SIDE]) return TREELET_ERROR_MALFORMED;
    if (!is_sum) {
        m->has_sets = 1;
        if (subject > 2u * m->inputs || sizes[TREELET_SIDE] - at < width) return TREELET_ERROR_MALFORMED;
        /* A length of 0 wraps round to one that is too large. */
        return treelet_read(m->side + at, width) - 1u < sizes[TREELET_SIDE] - at - width ? TREELET_OK : TREELET_ERROR_MALFORMED;
    }
    m->has_sums = 1;
    m->has_one_scale = sizes[TREELET_SCALES] == 1;
    if (!m->has_one_scale && sizes[TREELET_SCALES] != m->inputs) return TREELET_ERROR_MALFORMED;
    for (at += 3, terms = 0; terms < TREELET_MAX_TERMS && at + width < sizes[TREELET_SIDE]; at += width + 1u, terms++) {
        uint32_t term = treelet_read(m->side + at, width);
        if (term >> 1 >= m->inputs) break;
        if (term & 1u) return TREELET_OK;
    }
    return TREELET_ERROR_MALFORMED;
}

/* How many entries the leaf table has. It is SIZE_MAX unless they are whole, their classes exist,
 * and the last one ends its list. */
TREELET_OUTLINE size_t treelet_count_leaves(const treelet_model *m, size_t size) {
    size_t at, count = 0;
    uint32_t entry = 1;
    for (at = 0; m->score_width > 0 && size - at >= m->entry_size; at += m->entry_size, count++) {
        if (m->class_width == 0) continue;
        entry = treelet_read_short(m->leaves + at, m->class_width);
        if (entry >> 1 >= m->classes) break;
    }
    return at == size && (entry & 1u) ? count : SIZE_MAX;
}

/* Reads the header of the section of sloped leaves, and counts them. It gives 0 if that is malformed. */
TREELET_OUTLINE size_t treelet_count_sloped_leaves(treelet_model *m, size_t size) {
    size_t at, terms = 0;
    uint32_t input = 0, bits, stumps;
    /* What the latest number needs. Before any run has given a scale, that is a flag that none has. */
    unsigned flags = 256;
    if (size < TREELET_SLOPE_HEADER) return 0;
    for (at = 0; at < 10; at++) ((volatile uint8_t *)m)[offsetof(treelet_model, weight_bits) + at] = TREELET_BYTE(m->slopes + at);
    m->stumps = (uint16_t)treelet_read(m->slopes + 10, 2);
    stumps = (uint32_t)m->sloped_leaves * m->stumps;
    bits = treelet_stump_bits(m);
    if (((m->weight_bits - 1u) | (m->threshold_bits - 1u) | (m->score_bits - 1u)) >> 4 | (stumps - 1u) >> 16) return 0;
    if ((unsigned)(m->threshold_shift | m->margin_shift | m->score_shift) >> 5 | (m->terms - 1u) >> 7 | (bits & 7u) | bits >> 19) return 0;
    if (m->trees_per_round > 1 || (m->link != TREELET_LINK_SOFTMAX && m->link != TREELET_LINK_LINEAR)) return 0;
    /* The runs take three bytes or more, so that a group of weights may be read past the last stump. */
    bits = bits / 8u * stumps + TREELET_SLOPE_HEADER;
    if (bits + 3u > size) return 0;
    for (at = (size_t)bits; terms < m->terms;) {
        unsigned run, count;
        if (at >= size) return 0;
        run = TREELET_BYTE(m->slopes + at++);
        count = run >> 2;
        if (run == 0) {
            if (at == size || input >= m->inputs || !(m->slope_flags & TREELET_HAS_CATEGORIES)) return 0;
            at += 1u + TREELET_BYTE(m->slopes + at);
            terms++;
        } else if ((run & 3u) == TREELET_RUN_SKIP) {
            input += count;
        } else {
            if ((run & 3u) != TREELET_RUN_AGAIN) flags = (run & 1u) * TREELET_HAS_LOGARITHMS, at += treelet_scale_size(m);
            for (; count > 0 && terms < m->terms; count--, terms++) {
                if (input++ >= m->inputs || (flags & ~(unsigned)m->slope_flags)) return 0;
            }
        }
    }
    return at == size ? m->sloped_leaves : 0u;
}

/* Checks each tree, counts the rounds, and finds where the entries of `roots` end. There are `nodes` nodes in all. */
TREELET_OUTLINE treelet_status treelet_check_trees(treelet_model *m, const size_t *sizes, size_t nodes) {
    const uint8_t *node = m->nodes;
    size_t entries = treelet_count_leaves(m, sizes[TREELET_LEAVES]);
    size_t width = m->child_width, roots_left = sizes[TREELET_ROOTS];
    uint32_t trees = m->trees, turns_left = 0;
    if (entries == SIZE_MAX) return TREELET_ERROR_MALFORMED;
    for (m->roots_end = m->roots; trees-- > 0;) {
        /* Where a leaf's number is its score, any number will do. */
        uint32_t last_leaf = m->whole_votes + (uint32_t)entries - 1u, left = (uint32_t)nodes;
        int is_sloped = TREELET_SLOPED && m->slopes && node == m->nodes;
        if (is_sloped) last_leaf = (uint32_t)treelet_count_sloped_leaves(m, sizes[TREELET_SLOPES]) - 1u;
        if (last_leaf == UINT32_MAX && (is_sloped || m->entry_size > 0)) return TREELET_ERROR_MALFORMED;
        if (turns_left-- == 0) turns_left = m->trees_per_round - 1u, m->rounds++;
        if (trees > 0) {
            size_t root_size = width << m->has_leaf_table;
            uint32_t advance;
            if (roots_left < root_size) return TREELET_ERROR_MALFORMED;
            left = treelet_read(m->roots_end, width);
            advance = treelet_read(m->roots_end + width, root_size - width);
            entries = advance < entries ? entries - (size_t)advance : 0u;
            m->roots_end += root_size;
            roots_left -= root_size;
        }
        if (left - 1u >= nodes) return TREELET_ERROR_MALFORMED;
        nodes -= (size_t)left;
        while (left-- > 0) {
            uint32_t subject = treelet_read_short(node, m->test_width) >> 1;
            const uint8_t *at = node + m->test_width;
            node += m->node_size;
            if (subject >= m->inputs) {
                treelet_status status = treelet_check_side(m, sizes, subject, treelet_read(at, m->operand_width));
                if (status != TREELET_OK) return status;
            } else if (m->shared_width) {
                uint32_t place = treelet_read_short(at, m->operand_width);
                if (place >> 24 || (place + 1u) * m->shared_width > sizes[TREELET_THRESHOLDS]) return TREELET_ERROR_MALFORMED;
            }
            at += m->operand_width;
            do {
                uint32_t link = treelet_read_short(at, width);
                if (link < m->span ? link >= left : link - m->span > last_leaf) return TREELET_ERROR_MALFORMED;
            } while ((at += width) != node);
        }
    }
    if (roots_left > 0) {
        if (roots_left != m->rounds || TREELET_BYTE(m->roots_end) >= 24) return TREELET_ERROR_MALFORMED;
        m->has_bounds = 1;
    } else if (m->trees_per_round > 1) {
        /* Rust's loader does not stop such a model early. The two must agree even if the file's step is false. */
        m->margin_step = 0;
    }
    return turns_left == 0 ? TREELET_OK : TREELET_ERROR_MALFORMED;
}

/* Whether `count` records of five bytes, from these channels on, each name one to three channels that exist. */
static int treelet_channels_are_valid(const treelet_model *m, const uint8_t *channels, size_t count) {
    for (; count > 0; count--, channels += TREELET_SIGNAL_SIZE) {
        int place;
        for (place = 0; place < 3; place++) {
            uint8_t channel = TREELET_BYTE(channels + place);
            if (channel >= m->channels && (place == 0 || channel != TREELET_NO_CHANNEL)) return 0;
        }
    }
    return 1;
}

/* Whether a plan of this size has a feature for each input of the trees, in the order of signals that exist. */
TREELET_INLINE int treelet_plan_is_valid(treelet_model *m, size_t size) {
    const uint8_t *feature;
    uint8_t signals = TREELET_BYTE(m->plan), last = 0;
    if (size != 2u + TREELET_SIGNAL_SIZE * (size_t)signals + TREELET_SHAPE_SIZE * m->inputs) return 0;
    m->peers = TREELET_BYTE(m->plan + 1);
    m->features = m->plan + 2 + TREELET_SIGNAL_SIZE * signals;
    for (feature = m->features; feature != m->plan + size; feature += TREELET_SHAPE_SIZE) {
        if (TREELET_BYTE(feature) < last || (last = TREELET_BYTE(feature)) >= signals) return 0;
        if (TREELET_BYTE(feature + 1) == TREELET_PAIR && TREELET_BYTE(feature + 2) >= signals) return 0;
    }
    return m->peers <= signals && treelet_channels_are_valid(m, m->plan + 3, signals);
}

/* Whether a window's settings are in range, and it has one valid feature for each input of the trees. */
static int treelet_window_is_valid(treelet_model *m, const size_t *sizes) {
    size_t size = sizes[TREELET_FEATURES], at;
    m->has_magnitudes = 1;
    if (m->input_type != TREELET_I32 || m->window_length - 2u > TREELET_MAX_WINDOW - 2u || m->hop == 0 || m->vote == 0) return 0;
    if (TREELET_SHAPE_FEATURES && m->plan) return size == 0 && treelet_plan_is_valid(m, sizes[TREELET_PLAN]);
    if (m->window_length > TREELET_MAX_BASIC_WINDOW || size != TREELET_FEATURE_SIZE * m->inputs) return 0;
    for (at = 0; at < size; at += TREELET_FEATURE_SIZE) {
        if (TREELET_BYTE(m->features + at) >= TREELET_STATISTICS) return 0;
    }
    return treelet_channels_are_valid(m, m->features + 2, (size_t)m->inputs);
}

/* Checks a model whose one-byte fields are not too large, and fills in the fields that follow from the
 * others. `nodes` is the count that the file gives. */
static treelet_status treelet_check(treelet_model *m, const size_t *sizes, uint32_t nodes) {
    m->trees_per_round = 1;
    if (m->leaf_kind == TREELET_SPARSE) {
        m->class_width = m->classes > 128 ? 2 : 1;
        if (m->link == TREELET_LINK_VOTE) m->whole_votes = m->classes;
    } else if (m->classes > 2) {
        m->trees_per_round = m->classes;
    }
    m->node_size = (uint8_t)(m->test_width + m->operand_width + 2 * m->child_width);
    m->entry_size = (uint8_t)(m->class_width + m->score_width);
    m->has_leaf_table = sizes[TREELET_LEAVES] > 0;
    m->has_bias = sizes[TREELET_BIAS] > 0;

    if (m->test_width * m->operand_width * m->child_width == 0) return TREELET_ERROR_MALFORMED;
    if (m->inputs >> 16 || m->classes > 0x8000u || (m->link <= TREELET_LINK_SOFTMAX) != (m->classes > 0)) return TREELET_ERROR_MALFORMED;
    if (m->classes == 0 && (m->has_probabilities | m->leaf_kind)) return TREELET_ERROR_MALFORMED;
    if (nodes >> 28 || nodes * m->node_size != sizes[TREELET_NODES] || m->trees == 0) return TREELET_ERROR_MALFORMED;
    if (sizes[TREELET_MARKERS] % 4u || (m->has_bias && sizes[TREELET_BIAS] != 4u * m->trees_per_round)) return TREELET_ERROR_MALFORMED;
    if (!TREELET_SHAPE_FEATURES && m->plan) return TREELET_ERROR_UNSUPPORTED;
    if (TREELET_WINDOWS && m->has_window && !treelet_window_is_valid(m, sizes)) return TREELET_ERROR_MALFORMED;

    if (m->classes > TREELET_MAX_CLASSES || (!TREELET_MISSING_MARKERS && sizes[TREELET_MARKERS])) return TREELET_ERROR_UNSUPPORTED;
    if (!TREELET_SLOPED && m->slopes) return TREELET_ERROR_UNSUPPORTED;
    if ((!TREELET_EXPONENTIAL && m->link == TREELET_LINK_EXPONENTIAL) || (!TREELET_WINDOWS && m->has_window)) return TREELET_ERROR_UNSUPPORTED;

    if (TREELET_MISSING_MARKERS) *(m->has_window ? &m->sample_marker_count : &m->marker_count) = sizes[TREELET_MARKERS] / 4u;
    if (TREELET_FAST_WALKS && (m->test_width | m->child_width) == 1 && (m->input_type | sizes[TREELET_SIDE] | sizes[TREELET_MARKERS]) == 0) {
        /* Only the walk for operands of one byte reads shared thresholds. */
        if (m->operand_width == 1 || m->shared_width == 0) m->compact_width = m->operand_width;
    }
    return treelet_check_trees(m, sizes, (size_t)nodes);
}

#endif
