/* Predicts for a row with a loaded model. */
#include "treelet.h"

TREELET_OUTLINE uint32_t treelet_walk_any(const treelet_model *m, const uint8_t *node, const void *row);
TREELET_OUTLINE uint32_t treelet_walk_compact(const treelet_model *m, const uint8_t *node, const void *row);
#define TREELET_WALK(m, node, row) ((m)->is_compact ? treelet_walk_compact(m, node, row) : treelet_walk_any(m, node, row))
#include "treelet_trees.h"

/* The walk for any model. */
TREELET_OUTLINE uint32_t treelet_walk_any(const treelet_model *m, const uint8_t *node, const void *row) {
    return treelet_leaf(m, node, row);
}

/* Most models have float inputs, thresholds alone, and tests and links of one byte. For those the
 * same walk is compiled once more, with these facts as constants, which makes it faster. */
TREELET_OUTLINE uint32_t treelet_walk_compact(const treelet_model *m, const uint8_t *node, const void *row) {
    treelet_model compact;
    compact.input_type = TREELET_F32;
    compact.test_width = compact.child_width = 1;
    compact.has_sets = compact.has_sums = 0;
    compact.marker_count = 0;
    compact.operand_width = m->operand_width;
    compact.shared_width = m->shared_width;
    compact.node_size = m->node_size;
    compact.span = m->span;
    compact.thresholds = m->thresholds;
    return treelet_leaf(&compact, node, row);
}

TREELET_INLINE treelet_status treelet_accepts_row(const treelet_model *model, enum treelet_type type, size_t count) {
    if (!model->is_loaded) return TREELET_ERROR_NOT_A_MODEL;
    if (TREELET_WINDOWS && model->has_window) return TREELET_ERROR_WINDOW;
    if (type != model->input_type) return TREELET_ERROR_INPUT_TYPE;
    return count == model->inputs ? TREELET_OK : TREELET_ERROR_INPUT_COUNT;
}

void treelet_answer_(const treelet_model *model, const void *row, treelet_prediction *answer) {
    int32_t scores[TREELET_MAX_CLASSES];
    if (model->classes > 0) {
        answer->class_number = treelet_classify(model, row, scores);
    } else {
        treelet_sum_scores(model, row, scores, 0);
        answer->value = treelet_value(model, scores[0]);
    }
}

/* Sums the scores of all the trees, and gives the class with the highest. */
int treelet_all_scores_(const treelet_model *model, const void *row, int32_t *scores) {
    uint32_t margin;
    treelet_sum_scores(model, row, scores, 0);
    return treelet_leader(model, scores, &margin);
}

treelet_status treelet_predict(const treelet_model *model, enum treelet_type type, const void *row, size_t count, treelet_prediction *answer) {
    treelet_status status = treelet_accepts_row(model, type, count);
    if (status == TREELET_OK) treelet_answer_(model, row, answer);
    return status;
}

treelet_status treelet_predict_fixed(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int8_t fraction_bits, int32_t *value) {
    treelet_status status = treelet_accepts_row(model, type, count);
    int32_t score;
    if (status != TREELET_OK) return status;
    if (model->classes > 0) return TREELET_ERROR_NO_VALUE;
    treelet_sum_scores(model, row, &score, 0);
    *value = treelet_fixed_value(model, score, fraction_bits);
    return TREELET_OK;
}

treelet_status treelet_predict_with_confidence(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int *class_number, uint8_t *confidence) {
    treelet_status status = treelet_accepts_row(model, type, count);
    int32_t scores[TREELET_MAX_CLASSES];
    if (status != TREELET_OK) return status;
    if (!model->has_probabilities) return TREELET_ERROR_NO_PROBABILITIES;
    *class_number = treelet_all_scores_(model, row, scores);
    *confidence = treelet_confidence(model, scores, *class_number, *class_number);
    return TREELET_OK;
}

treelet_status treelet_probabilities(const treelet_model *model, enum treelet_type type, const void *row, size_t count, float *out, size_t classes) {
    treelet_status status = treelet_accepts_row(model, type, count);
    int32_t scores[TREELET_MAX_CLASSES];
    if (status != TREELET_OK) return status;
    if (!model->has_probabilities) return TREELET_ERROR_NO_PROBABILITIES;
    if (classes != model->classes) return TREELET_ERROR_OUTPUT_COUNT;
    treelet_sum_scores(model, row, scores, 0);
    treelet_shares(model, scores, out);
    return TREELET_OK;
}
