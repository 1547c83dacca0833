/* Tests of the C runtime by itself, with models that are described at run time.
 * The repository's tests/header.rs runs them, and also holds generated headers to Rust's answers. */
#include <math.h>
#include <stdio.h>

#include "treelet_basic.h"
#include "treelet_trees.h"
#include "treelet_window.h"

static int checks, failures;

#define CHECK(condition) (checks++, (condition) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #condition)))

static void inputs_are_read_by_their_bits(void) {
    static const float values[] = {-INFINITY, -2.5f, -1e-45f, -0.0f, 0.0f, 1e-45f, 2.5f, INFINITY, NAN, -NAN};
    static const float thresholds[] = {-INFINITY, -2.5f, 0.0f, 2.5f, INFINITY};
    size_t x, t;
    for (x = 0; x < sizeof values / sizeof *values; x++) {
        for (t = 0; t < sizeof thresholds / sizeof *thresholds; t++) {
            CHECK(treelet_float_at_most(values[x], treelet_bits(thresholds[t])) == (values[x] <= thresholds[t]));
            CHECK(treelet_float_above(values[x], treelet_bits(thresholds[t])) == (values[x] > thresholds[t]));
        }
    }
    CHECK(treelet_float_code(-0.0f) == 0 && treelet_float_code(65535.0f) == 65535);
    CHECK(treelet_float_code(2.5f) > 65535 && treelet_float_code(-1.0f) > 65535);
    CHECK(treelet_float_fixed(-2.75f, 1) == -5 && treelet_float_fixed(1e30f, 0) == TREELET_FIXED_MAX);
    CHECK(treelet_integer_fixed(INT32_MIN, 0) == -TREELET_FIXED_MAX && treelet_integer_fixed(7, -1) == 3);
}

static void powers_of_two_are_good_to_a_float(void) {
    const treelet_model m = {.link = TREELET_LINK_EXPONENTIAL, .exponent = -16};
    int32_t score;
    for (score = -4000000; score < 4000000; score += 99991) {
        CHECK(fabs(treelet_value(&m, score) / exp2(score / 65536.0) - 1.0) < 2e-7);
    }
}

/* The series of docs/format.md, with real divisions. */
static void the_series_needs_no_division(void) {
    uint32_t x, term;
    for (x = 0; x < UINT32_C(1) << 24; x += 997) {
        uint64_t natural = (uint64_t)x * 744261118 >> 24, rest = UINT64_C(1) << 30;
        for (term = 9; term > 0; term--) rest = (UINT64_C(1) << 30) - (rest * natural >> 30) / term;
        CHECK(treelet_exp2_negative(x) == rest);
    }
}

static void an_integer_becomes_the_nearest_float(void) {
    static const int32_t edges[] = {1, -1, INT32_MAX, INT32_MIN, 0x1000001, 0x1000003, -0x1000001, 0x1ffffff, 0x2000002, 0x2000003};
    uint32_t bits = 1;
    size_t index;
    for (index = 0; index < sizeof edges / sizeof *edges; index++) CHECK(treelet_nearest_float(edges[index]) == treelet_bits((float)edges[index]));
    for (index = 0; index < 100000; index++) {
        int32_t x = treelet_signed(bits = bits * 1664525u + 1013904223u) / (1 << index % 12);
        CHECK(x == 0 || treelet_nearest_float(x) == treelet_bits((float)x));
    }
}

/* The example of docs/format.md. */
static void a_tree_gives_classes_and_probabilities(void) {
    static const uint8_t nodes[] = {0x01, 0xc0, 0x3f, 0x01, 0x00, 0x00, 0x40, 0x40, 0x04, 0x03};
    static const uint8_t leaves[] = {0x02, 0xa0, 0x05, 0x50};
    const treelet_model m = {
        .input_type = TREELET_F32, .link = TREELET_LINK_VOTE, .leaf_kind = TREELET_SPARSE,
        .test_width = 1, .operand_width = 2, .child_width = 1, .score_width = 1,
        .node_size = 5, .entry_size = 2, .class_width = 1, .whole_votes = 3,
        .inputs = 1, .classes = 3, .trees = 1, .trees_per_round = 1, .span = 1, .margin_step = 240,
        .nodes = nodes, .leaves = leaves, .has_leaf_table = 1,
    };
    const float rows[] = {1.5f, 2.0f, 3.5f, NAN};
    int32_t scores[3];
    float shares[3];
    CHECK(treelet_classify(&m, rows, scores) == 0 && treelet_classify(&m, rows + 1, scores) == 1);
    CHECK(treelet_classify(&m, rows + 2, scores) == 2 && treelet_classify(&m, rows + 3, scores) == 1);
    treelet_sum_scores(&m, rows + 1, scores, 0);
    treelet_shares(&m, scores, shares);
    CHECK(shares[0] == 0.0f && shares[1] == 2.0f / 3.0f && shares[2] == 1.0f / 3.0f);
    CHECK(treelet_confidence(&m, scores, 1, 1) == 170 && treelet_confidence(&m, scores, 1, 0) == 0);
    treelet_sum_scores(&m, rows, scores, 0);
    CHECK(treelet_confidence(&m, scores, 0, 0) == 255);
}

/* Two stumps on a signed input: 100 + (x <= -3 ? -2 : 5) + (x <= 4 ? 0 : 1), in units of a half. */
static void an_ensemble_adds_its_leaves_to_its_bias(void) {
    static const uint8_t nodes[] = {0, 0xfd, 0, 7, 0, 4, 2, 3}, roots[] = {1}, bias[] = {100, 0, 0, 0};
    const treelet_model m = {
        .input_type = TREELET_I16, .link = TREELET_LINK_LINEAR, .leaf_kind = TREELET_SCALAR, .exponent = -1,
        .test_width = 1, .operand_width = 1, .child_width = 1, .node_size = 4,
        .inputs = 1, .trees = 2, .trees_per_round = 1, .zero = 2,
        .nodes = nodes, .roots = roots, .roots_end = roots + 1, .bias = bias, .has_bias = 1,
    };
    const int16_t rows[] = {-3, -2, 5};
    const float expected[] = {49.0f, 52.5f, 53.0f};
    int32_t score;
    int row;
    for (row = 0; row < 3; row++) {
        treelet_sum_scores(&m, rows + row, &score, 0);
        CHECK(treelet_value(&m, score) == expected[row]);
        CHECK(treelet_fixed_value(&m, score, 4) == (int32_t)(16 * expected[row]) && treelet_fixed_value(&m, score, 0) == (int32_t)expected[row]);
        CHECK(treelet_fixed_value(&m, -score, 30) == -INT32_MAX);
    }
}

static void a_stream_measures_a_known_signal(void) {
    static const uint8_t samples[] = {200, 200, 2, 4, 4, 9, 5, 5, 7, 4};
    static const int32_t expected[] = {5 * 8, 2 * 8, 43, 2, 9, 7, 4, 16};
    uint8_t features[8][TREELET_FEATURE_SIZE] = {{0}};
    const treelet_model m = {
        .inputs = 8, .sample_type = TREELET_U8, .channels = 1, .window_length = 8, .hop = 2,
        .features = (const uint8_t *)features,
    };
    struct {
        treelet_ring ring;
        uint8_t samples[8];
    } stream = {{0, 0, 0}, {0}};
    int32_t row[8];
    uint8_t index;
    for (index = 0; index < 8; index++) {
        features[index][0] = index;
        features[index][3] = features[index][4] = TREELET_NO_CHANNEL;
    }
    for (index = 0; index < 10; index++) CHECK(treelet_push_sample(&m, &stream.ring, samples + index, 1) == (index == 7 || index == 9));
    treelet_measure_basic(&m, &stream.ring, row);
    CHECK(memcmp(row, expected, sizeof row) == 0);
}

static void the_commonest_recent_class_wins_and_the_newest_breaks_a_tie(void) {
    static const int classes[] = {1, 2, 1, 0, 2, 2, 1}, expected[] = {1, 2, 1, 0, 2, 2, 2};
    const treelet_model m = {.vote = 3};
    int latest[3], count = 0, index;
    for (index = 0; index < 7; index++) CHECK(treelet_majority(&m, latest, &count, classes[index]) == expected[index]);
}

int main(void) {
    inputs_are_read_by_their_bits();
    powers_of_two_are_good_to_a_float();
    the_series_needs_no_division();
    an_integer_becomes_the_nearest_float();
    a_tree_gives_classes_and_probabilities();
    an_ensemble_adds_its_leaves_to_its_bias();
    a_stream_measures_a_known_signal();
    the_commonest_recent_class_wins_and_the_newest_breaks_a_tie();
    printf("%d checks, %d failures\n", checks, failures);
    return failures > 0;
}
