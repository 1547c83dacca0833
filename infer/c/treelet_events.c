/* Turns samples, one at a time, into a loaded model's one answer for each event. */
#include "treelet.h"

/* The ring is a stream's first field. */
#define TREELET_SAMPLES(ring) (((const treelet_stream *)(const void *)(ring))->samples)
#include "treelet_window.h"

#define TREELET_SECTION_OF_TRIGGER 4u
#define TREELET_TRIGGER_SIZE 19u

void treelet_event_stream_init(treelet_event_stream *events, enum treelet_type type, size_t channels, size_t length, void *samples, int32_t *features, size_t max_features) {
    treelet_stream_init(&events->stream, type, channels, length, samples, features, max_features);
    treelet_event_stream_reset(events);
}

void treelet_event_stream_reset(treelet_event_stream *events) {
    treelet_stream_reset(&events->stream);
    events->trigger.bar = events->trigger.envelope = 0;
    events->trigger.wait = events->trigger.hold = 0;
}

/* Gives the newest sample to the trigger that `record` describes, and says whether to answer now. */
static int treelet_is_time(treelet_event_stream *events, const treelet_model *model, const uint8_t *record) {
    const treelet_stream *stream = &events->stream;
    size_t newest = (stream->ring.next ? stream->ring.next : stream->length) - 1u, place;
    int32_t levels[TREELET_WATCHED];
    for (place = 0; place < TREELET_WATCHED; place++) {
        const uint8_t *watched = record + 11 + 2 * place;
        size_t channel = TREELET_BYTE(watched);
        levels[place] = channel < stream->channels ? treelet_channel_level(model, stream->samples, newest * stream->channels + channel, treelet_read_signed_byte(watched + 1)) : 0;
    }
    return treelet_push_trigger(&events->trigger, levels, treelet_read(record, 4), (uint16_t)treelet_read(record + 4, 2), (uint16_t)treelet_read(record + 6, 2), TREELET_BYTE(record + 8) & 15u);
}

treelet_status treelet_event_stream_push(treelet_event_stream *events, const treelet_model *model, const void *sample, int *class_number) {
    treelet_stream *stream = &events->stream;
    treelet_status status = treelet_stream_accepts(stream, model);
    treelet_prediction answer;
    treelet_score score;
    const uint8_t *record;
    size_t size = 0, copies;
    int is_full;
    if (status != TREELET_OK) return status;
    record = treelet_section_(model, TREELET_SECTION_OF_TRIGGER, &size);
    if (!record) return TREELET_ERROR_WRONG_CALL;
    if (size != TREELET_TRIGGER_SIZE || model->classes == 0) return TREELET_ERROR_MALFORMED;
    /* The first sample stands for all that came before it. */
    copies = events->trigger.bar ? 1u : stream->length;
    do {
        stream->ring.wait = 0;
        is_full = treelet_push_sample(model, &stream->ring, sample, 1);
    } while (--copies > 0);
    if (!is_full || !treelet_is_time(events, model, record)) return TREELET_WAITING;
    treelet_measure_(stream, model);
    if (model->kind & TREELET_SCORED) status = treelet_judge_(model, stream->features, &answer.class_number, &score);
    else treelet_answer_(model, stream->features, &answer);
    if (status != TREELET_OK) return status;
    if ((uint32_t)answer.class_number == treelet_read(record + 9, 2)) return TREELET_WAITING;
    *class_number = answer.class_number;
    return TREELET_OK;
}
