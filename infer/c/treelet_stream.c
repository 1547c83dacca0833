/* Turns samples, one at a time, into a loaded model's prediction every hop. */
#include "treelet.h"

/* The ring is a stream's first field. */
#define TREELET_SAMPLES(ring) (((const treelet_stream *)(const void *)(ring))->samples)
#include "treelet_basic.h"
#include "treelet_link.h"
#include "treelet_shape.h"
#include "treelet_window.h"

void treelet_stream_init(treelet_stream *stream, enum treelet_type type, size_t channels, size_t length, void *samples, int32_t *features, size_t max_features) {
    stream->type = (int)type;
    stream->channels = channels;
    stream->length = length;
    stream->samples = samples;
    stream->features = features;
    stream->max_features = max_features;
    treelet_stream_reset(stream);
}

void treelet_stream_reset(treelet_stream *stream) {
    stream->ring.wait = 0;
    stream->ring.next = stream->ring.count = 0;
    stream->voters = 0;
}

treelet_status treelet_stream_accepts(const treelet_stream *stream, const treelet_model *model) {
    if (!model->is_loaded) return TREELET_ERROR_NOT_A_MODEL;
    if (!model->has_window) return TREELET_ERROR_WINDOW;
    if (model->sample_type != stream->type) return TREELET_ERROR_INPUT_TYPE;
    if (model->channels != stream->channels) return TREELET_ERROR_INPUT_COUNT;
    if (TREELET_FRAME_ROOM < TREELET_MAX_FRAME && model->plan && model->window_length > TREELET_FRAME_ROOM) return TREELET_ERROR_WINDOW;
    return model->window_length == stream->length && model->inputs <= stream->max_features ? TREELET_OK : TREELET_ERROR_WINDOW;
}

void treelet_measure_(treelet_stream *stream, const treelet_model *model) {
    if (TREELET_SHAPE_FEATURES && model->plan) treelet_measure_shapes(model, &stream->ring, stream->features);
    else treelet_measure_basic(model, &stream->ring, stream->features);
}

treelet_status treelet_advance_(treelet_stream *stream, const treelet_model *model, const void *sample, unsigned kind) {
    treelet_status status = treelet_stream_accepts(stream, model);
    if (status != TREELET_OK) return status;
    if (model->kind != kind) return TREELET_ERROR_WRONG_CALL;
    if (!treelet_push_sample(model, &stream->ring, sample, 1)) return TREELET_WAITING;
    treelet_measure_(stream, model);
    return TREELET_OK;
}

/* `refusal` is the caller's own reason to refuse the model, or TREELET_OK. */
TREELET_INLINE treelet_status treelet_advance(treelet_stream *stream, const treelet_model *model, const void *sample, treelet_status refusal) {
    return refusal != TREELET_OK ? refusal : treelet_advance_(stream, model, sample, 0);
}

int treelet_vote_(treelet_stream *stream, const treelet_model *model, int newest) {
    return treelet_majority(model, stream->votes, &stream->voters, newest);
}

treelet_status treelet_stream_push(treelet_stream *stream, const treelet_model *model, const void *sample, treelet_prediction *answer) {
    treelet_status status = treelet_advance(stream, model, sample, TREELET_OK);
    if (status != TREELET_OK) return status;
    treelet_answer_(model, stream->features, answer);
    if (model->classes > 0) answer->class_number = treelet_vote_(stream, model, answer->class_number);
    return TREELET_OK;
}

treelet_status treelet_stream_push_fixed(treelet_stream *stream, const treelet_model *model, const void *sample, int8_t fraction_bits, int32_t *value) {
    treelet_status status = treelet_advance(stream, model, sample, model->classes > 0 ? TREELET_ERROR_NO_VALUE : TREELET_OK);
    int32_t score;
    if (status != TREELET_OK) return status;
    treelet_all_scores_(model, stream->features, &score);
    *value = treelet_fixed_value(model, score, fraction_bits);
    return TREELET_OK;
}

treelet_status treelet_stream_push_with_confidence(treelet_stream *stream, const treelet_model *model, const void *sample, int *class_number, uint8_t *confidence) {
    treelet_status status = treelet_advance(stream, model, sample, model->has_probabilities ? TREELET_OK : TREELET_ERROR_NO_PROBABILITIES);
    int32_t scores[TREELET_MAX_CLASSES];
    int leader;
    if (status != TREELET_OK) return status;
    leader = treelet_all_scores_(model, stream->features, scores);
    *class_number = treelet_vote_(stream, model, leader);
    *confidence = treelet_confidence(model, scores, leader, *class_number);
    return TREELET_OK;
}

treelet_status treelet_stream_push_with_probabilities(treelet_stream *stream, const treelet_model *model, const void *sample, int *class_number, float *out, size_t classes) {
    treelet_status status = classes == model->classes ? TREELET_OK : TREELET_ERROR_OUTPUT_COUNT;
    int32_t scores[TREELET_MAX_CLASSES];
    status = treelet_advance(stream, model, sample, model->has_probabilities ? status : TREELET_ERROR_NO_PROBABILITIES);
    if (status != TREELET_OK) return status;
    *class_number = treelet_vote_(stream, model, treelet_all_scores_(model, stream->features, scores));
    treelet_shares(model, scores, out);
    return TREELET_OK;
}
