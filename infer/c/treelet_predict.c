/* Predicts for a row with a loaded model. */
#include "treelet.h"

typedef uint32_t treelet_walker(const treelet_model *m, const uint8_t *node, const void *row);
TREELET_INLINE treelet_walker *treelet_walker_of(const treelet_model *m);
#define TREELET_WALK(m, node, row) treelet_walker_of(m)(m, node, row)
#include "treelet_trees.h"

/* Most models are compact: they have float inputs, thresholds alone, and tests and links of one
 * byte. For those the same walk is compiled again with these facts as constants, which makes it faster. */
TREELET_INLINE uint32_t treelet_walk_compact(const treelet_model *m, uint8_t operand_width, uint8_t shared_width, const uint8_t *node, const void *row) {
    treelet_model compact;
    compact.input_type = TREELET_F32;
    compact.test_width = compact.child_width = 1;
    compact.operand_width = operand_width;
    compact.shared_width = shared_width;
    compact.node_size = (uint8_t)(operand_width + 3);
    compact.has_sets = compact.has_sums = compact.has_one_scale = 0;
    compact.side = compact.scales = compact.markers = NULL;
    compact.marker_count = 0;
    compact.inputs = m->inputs;
    compact.span = m->span;
    compact.thresholds = m->thresholds;
    return treelet_leaf(&compact, node, row);
}

static uint32_t treelet_walk_whole_floats(const treelet_model *m, const uint8_t *node, const void *row) {
    return treelet_walk_compact(m, 4, 0, node, row);
}

static uint32_t treelet_walk_half_floats(const treelet_model *m, const uint8_t *node, const void *row) {
    return treelet_walk_compact(m, 2, 0, node, row);
}

static uint32_t treelet_walk_byte_operands(const treelet_model *m, const uint8_t *node, const void *row) {
    return treelet_walk_compact(m, 1, m->shared_width, node, row);
}

TREELET_INLINE treelet_walker *treelet_walker_of(const treelet_model *m) {
    static treelet_walker *const walkers[] = {treelet_walk, treelet_walk_byte_operands, treelet_walk_half_floats, treelet_walk, treelet_walk_whole_floats};
    return TREELET_FAST_WALKS ? walkers[m->compact_width] : treelet_walk;
}

TREELET_INLINE void treelet_answer(const treelet_model *model, const void *row, treelet_prediction *answer) {
    int32_t scores[TREELET_MAX_CLASSES];
    if (model->classes > 0) {
        answer->class_number = treelet_classify(model, row, scores);
    } else {
        treelet_sum_scores(model, row, scores, 0);
        answer->value = treelet_value(model, scores[0]);
    }
}

void treelet_answer_(const treelet_model *model, const void *row, treelet_prediction *answer) {
    treelet_answer(model, row, answer);
}

/* Sums the scores of all the trees, and gives the class with the highest. */
int treelet_all_scores_(const treelet_model *model, const void *row, int32_t *scores) {
    uint32_t margin;
    treelet_sum_scores(model, row, scores, 0);
    return treelet_leader(model, scores, &margin);
}

treelet_status treelet_predict(const treelet_model *model, enum treelet_type type, const void *row, size_t count, treelet_prediction *answer) {
    treelet_status status = treelet_accepts_row_(model, type, count, 0);
    if (status == TREELET_OK) treelet_answer(model, row, answer);
    return status;
}

treelet_status treelet_predict_fixed(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int8_t fraction_bits, int32_t *value) {
    treelet_status status = treelet_accepts_row_(model, type, count, 0);
    int32_t score;
    if (status != TREELET_OK) return status;
    if (model->classes > 0) return TREELET_ERROR_NO_VALUE;
    treelet_sum_scores(model, row, &score, 0);
    *value = treelet_fixed_value(model, score, fraction_bits);
    return TREELET_OK;
}

treelet_status treelet_predict_with_confidence(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int *class_number, uint8_t *confidence) {
    treelet_status status = treelet_accepts_row_(model, type, count, 0);
    int32_t scores[TREELET_MAX_CLASSES];
    if (status != TREELET_OK) return status;
    if (!model->has_probabilities) return TREELET_ERROR_NO_PROBABILITIES;
    *class_number = treelet_all_scores_(model, row, scores);
    *confidence = treelet_confidence(model, scores, *class_number, *class_number);
    return TREELET_OK;
}

treelet_status treelet_probabilities(const treelet_model *model, enum treelet_type type, const void *row, size_t count, float *out, size_t classes) {
    treelet_status status = treelet_accepts_row_(model, type, count, TREELET_SCORED);
    int32_t scores[TREELET_MAX_CLASSES];
    if (status != TREELET_OK) return status;
    if (!model->has_probabilities) return TREELET_ERROR_NO_PROBABILITIES;
    if (classes != model->classes) return TREELET_ERROR_OUTPUT_COUNT;
    treelet_sum_scores(model, row, scores, 0);
    treelet_shares(model, scores, out);
    return TREELET_OK;
}
