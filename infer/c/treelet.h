/* Loads a treelet model file and predicts with it. C99 or C++, with no heap.
 *
 *     treelet_model model;
 *     treelet_prediction answer;
 *     if (treelet_load(&model, bytes, size) == TREELET_OK &&
 *         treelet_predict(&model, TREELET_F32, row, 4, &answer) == TREELET_OK) { ... }
 *
 * Compile treelet_load.c and treelet_predict.c. A model of windows also needs treelet_stream.c, and one with
 * scores needs treelet_score.c. One of events needs both, and treelet_events.c. */
#ifndef TREELET_H
#define TREELET_H

#include "treelet_score.h"
#include "treelet_trigger.h"

/* A model with more classes is refused as unsupported. It must be 2 or more. Predicting takes four
 * bytes of stack for each. */
#ifndef TREELET_MAX_CLASSES
#define TREELET_MAX_CLASSES 32
#endif

/* With 0, the most common layouts get no walks of their own: less flash, and more instructions. */
#ifndef TREELET_FAST_WALKS
#ifdef __AVR__
#define TREELET_FAST_WALKS 0
#else
#define TREELET_FAST_WALKS 1
#endif
#endif

/* A stream refuses a longer window with shape features, unless this is 512. It must be a power of two.
 * Measuring bands takes two bytes of stack for each. */
#ifndef TREELET_FRAME_ROOM
#define TREELET_FRAME_ROOM 512
#endif

/* A model whose score has more terms is refused as unsupported. It must be even. Scoring takes eight bytes
 * of stack for each. */
#ifndef TREELET_DISTANCE_ROOM
#define TREELET_DISTANCE_ROOM 128
#endif

/* The most predictions that can vote in a stream. */
#define TREELET_MAX_VOTE 16

#ifdef __cplusplus
extern "C" {
#endif

typedef enum treelet_status {
    TREELET_OK,
    /* No error: the stream took the sample, and needs more before its next answer. */
    TREELET_WAITING,
    /* The bytes do not start like a model file. */
    TREELET_ERROR_NOT_A_MODEL,
    /* The file has a format version that this release does not read. */
    TREELET_ERROR_VERSION,
    /* The bytes end before the model does. */
    TREELET_ERROR_TRUNCATED,
    /* More bytes follow the model. treelet_load_prefix allows that. */
    TREELET_ERROR_TRAILING_BYTES,
    /* The checksum does not match. */
    TREELET_ERROR_CHECKSUM,
    /* The file has a section that only a later release reads. */
    TREELET_ERROR_SECTION,
    /* A field or an index is out of range. */
    TREELET_ERROR_MALFORMED,
    /* The model needs a kind that was left out of this build, or has over TREELET_MAX_CLASSES classes. */
    TREELET_ERROR_UNSUPPORTED,
    /* The model takes another type of input. */
    TREELET_ERROR_INPUT_TYPE,
    /* The model takes another number of inputs. */
    TREELET_ERROR_INPUT_COUNT,
    /* The model holds no probabilities. */
    TREELET_ERROR_NO_PROBABILITIES,
    /* The array for probabilities does not have one place for each class. */
    TREELET_ERROR_OUTPUT_COUNT,
    /* A classifier was asked for a value. */
    TREELET_ERROR_NO_VALUE,
    /* A model of windows was given a row, or a stream was given a model that it cannot hold. */
    TREELET_ERROR_WINDOW,
    /* The next six come only from treelet_update.h. The model was trained on other inputs or classes. */
    TREELET_ERROR_FINGERPRINT,
    /* The range for the slots is not two or more whole erase units inside the flash. */
    TREELET_ERROR_RANGE,
    /* A callback of the flash failed. */
    TREELET_ERROR_FLASH,
    /* No update is under way: call treelet_slots_begin. */
    TREELET_ERROR_NOT_BEGUN,
    /* The model is larger than a slot. */
    TREELET_ERROR_TOO_LARGE,
    /* The caller's own check refused the model. */
    TREELET_ERROR_REFUSED,
    /* A model with scores needs the calls that end in _with_score, and a model of events needs a
     * treelet_event_stream. No other model takes those calls. */
    TREELET_ERROR_WRONG_CALL
} treelet_status;

/* A classifier sets `class_number`, which counts from 0 in sorted order. Regression sets `value`. */
typedef union treelet_prediction {
    int class_number;
    float value;
} treelet_prediction;

/* Checks the checksum and every index of a model that fills `size` bytes, at any alignment. The
 * model points into the bytes, so they must stay as they are. On an AVR they must be in PROGMEM.
 *
 * Firmware may then read these fields: `classes` (0 for regression), `has_probabilities`,
 * `has_window`, `trees`, `max_steps`, `fingerprint` and `size`. After an error, the calls below
 * refuse the model. */
treelet_status treelet_load(treelet_model *model, const void *bytes, size_t size);

/* The same, for a model at the start of a larger area of flash. */
treelet_status treelet_load_prefix(treelet_model *model, const void *bytes, size_t size);

/* The class or value for a row, which is an array of `count` values of `type`. Pass a category as
 * its code. A missing value is NaN, or a number that the model was trained to take as missing. */
treelet_status treelet_predict(const treelet_model *model, enum treelet_type type, const void *row, size_t count, treelet_prediction *answer);

/* A regression model's value times 2^fraction_bits, rounded toward zero. It uses no floats. */
treelet_status treelet_predict_fixed(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int8_t fraction_bits, int32_t *value);

/* The class, and its probability from 0 to 255. It uses no floats. */
treelet_status treelet_predict_with_confidence(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int *class_number, uint8_t *confidence);

/* Fills `out`, which has `classes` places, with each class's probability. */
treelet_status treelet_probabilities(const treelet_model *model, enum treelet_type type, const void *row, size_t count, float *out, size_t classes);

/* For a model that was built with --task anomaly or --unknown: the class, and the row's score. Above the
 * threshold, the class is `anomaly` or `unknown`. Its number is `classes`, which counts only the others. */
treelet_status treelet_predict_with_score(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int *class_number, treelet_score *score);

/* Such a model's threshold, and the period of false alarms that it is for, as treelet_calibration_start
 * takes it. */
treelet_status treelet_threshold(const treelet_model *model, uint32_t *threshold, uint16_t *period);

/* Turns samples into a prediction every hop. Its fields are private. */
typedef struct treelet_stream {
    treelet_ring ring;
    void *samples;
    int32_t *features;
    size_t channels, length, max_features;
    int type, voters, votes[TREELET_MAX_VOTE];
} treelet_stream;

/* Sets up a stream in the caller's arrays. `samples` has `length * channels` places of `type`.
 * `features` has `max_features` places; 128 is enough unless the trainer was given a set of features. */
void treelet_stream_init(treelet_stream *stream, enum treelet_type type, size_t channels, size_t length, void *samples, int32_t *features, size_t max_features);

/* Forgets all samples and votes. Call it after a gap in the samples. */
void treelet_stream_reset(treelet_stream *stream);

/* Whether this stream can run the model. Each push checks that too. */
treelet_status treelet_stream_accepts(const treelet_stream *stream, const treelet_model *model);

/* Each of these adds a sample, which has a value for each channel. It gives TREELET_OK and sets
 * the results if the sample ends a window, and otherwise gives TREELET_WAITING. Where the latest
 * windows vote on the class, a confidence or probability is that of the newest window. */
treelet_status treelet_stream_push(treelet_stream *stream, const treelet_model *model, const void *sample, treelet_prediction *answer);
treelet_status treelet_stream_push_fixed(treelet_stream *stream, const treelet_model *model, const void *sample, int8_t fraction_bits, int32_t *value);
treelet_status treelet_stream_push_with_confidence(treelet_stream *stream, const treelet_model *model, const void *sample, int *class_number, uint8_t *confidence);
treelet_status treelet_stream_push_with_probabilities(treelet_stream *stream, const treelet_model *model, const void *sample, int *class_number, float *out, size_t classes);

/* Turns samples into one answer for each event. Its fields are private. */
typedef struct treelet_event_stream {
    treelet_stream stream;
    treelet_trigger trigger;
} treelet_event_stream;

/* These are as for a treelet_stream. A push gives TREELET_OK and the class when it is time to answer for an
 * event, and otherwise TREELET_WAITING. It never gives the background's class. */
void treelet_event_stream_init(treelet_event_stream *events, enum treelet_type type, size_t channels, size_t length, void *samples, int32_t *features, size_t max_features);
void treelet_event_stream_reset(treelet_event_stream *events);
treelet_status treelet_event_stream_push(treelet_event_stream *events, const treelet_model *model, const void *sample, int *class_number);

/* Private: what the runtime's files need of each other. */
void treelet_answer_(const treelet_model *model, const void *row, treelet_prediction *answer);
int treelet_all_scores_(const treelet_model *model, const void *row, int32_t *scores);
/* Adds a sample, and measures the features if it ends a window. The model must be of this kind. */
treelet_status treelet_advance_(treelet_stream *stream, const treelet_model *model, const void *sample, unsigned kind);
void treelet_measure_(treelet_stream *stream, const treelet_model *model);
int treelet_vote_(treelet_stream *stream, const treelet_model *model, int newest);
/* The last section with this number, or NULL. */
const uint8_t *treelet_section_(const treelet_model *model, uint32_t wanted, size_t *size);
treelet_status treelet_judge_(const treelet_model *model, const void *row, int *class_number, treelet_score *score);

/* `handled` has the kinds of model that the call can deal with. */
TREELET_INLINE treelet_status treelet_accepts_row_(const treelet_model *model, enum treelet_type type, size_t count, unsigned handled) {
    if (!model->is_loaded) return TREELET_ERROR_NOT_A_MODEL;
    if (TREELET_WINDOWS && model->has_window) return TREELET_ERROR_WINDOW;
    if (model->kind & ~handled) return TREELET_ERROR_WRONG_CALL;
    if (type != model->input_type) return TREELET_ERROR_INPUT_TYPE;
    return count == model->inputs ? TREELET_OK : TREELET_ERROR_INPUT_COUNT;
}

/* Like treelet_stream_push, with the results of treelet_predict_with_score. After a vote, the score is the
 * newest window's. It is defined here, so that neither of the two files that it needs depends on the other. */
static inline treelet_status treelet_stream_push_with_score(treelet_stream *stream, const treelet_model *model, const void *sample, int *class_number, treelet_score *score) {
    treelet_status status = treelet_advance_(stream, model, sample, TREELET_SCORED);
    if (status == TREELET_OK) status = treelet_judge_(model, stream->features, class_number, score);
    if (status == TREELET_OK) *class_number = treelet_vote_(stream, model, *class_number);
    return status;
}

#ifdef __cplusplus
}
#endif

#endif
