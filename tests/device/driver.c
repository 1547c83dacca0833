/* Checks a model against the rows in case.h, on the host, on a Cortex-M0 or on an ATmega328P. The
 * model is the generated m.h, or with LOADED the bytes FILE_BYTES, which the C runtime loads.
 *
 * WORDS holds, for each row: its values, the host's answer, a digest of its probabilities, and its
 * integer result. That is a fixed-point value, or 256 times the class plus the confidence.
 * With SCORED or EVENTS, the first two are the class, and the last has the score too, unless EVENTS is set.
 * With INTEGERS_ONLY, only the last is checked, so that the program links only the integer calls. */
#include "case.h"

#ifdef LOADED
#include "treelet.h"
#define FLASH TREELET_FLASH
#define WORD(index) TREELET_WORD_AT(words + (index))
#else
#include "m.h"
#define FLASH MODEL_FLASH_
#define WORD(index) MODEL_WORD_AT_(words + (index))
#endif

static const uint32_t words[] FLASH = {WORDS};

#if CLASSES
typedef int answer_type;
#else
typedef float answer_type;
#endif

/* Each of these makes one call, and says whether there is an answer. In a model of windows, each
 * has a stream of its own. */
#ifdef LOADED
static const uint8_t file[] FLASH = {FILE_BYTES};
static treelet_model model;
typedef treelet_score score_type;
#if WINDOW
static VALUE samples[3][WINDOW][INPUTS];
static int32_t features[FEATURES];
#endif
#if EVENTS
static treelet_event_stream streams[3];
#define CLASS(stream, row, number, score) (treelet_event_stream_push(streams + stream, &model, row, number) == TREELET_OK)
#elif WINDOW
static treelet_stream streams[3];
#define CLASS(stream, row, number, score) (treelet_stream_push_with_score(streams + stream, &model, row, number, score) == TREELET_OK)
#define ANSWER(row, answer) (treelet_stream_push(streams, &model, row, &prediction) == TREELET_OK && TAKE(answer))
#define FIXED(row, value) (treelet_stream_push_fixed(streams + 1, &model, row, FRACTION_BITS, value) == TREELET_OK)
#define CONFIDENCE(row, number, confidence) (treelet_stream_push_with_confidence(streams + 1, &model, row, number, confidence) == TREELET_OK)
#define PROBABILITIES(row, number, out) (treelet_stream_push_with_probabilities(streams + 2, &model, row, number, out, CLASSES) == TREELET_OK)
#else
#define CLASS(stream, row, number, score) (treelet_predict_with_score(&model, TYPE, row, INPUTS, number, score) == TREELET_OK)
#define ANSWER(row, answer) (treelet_predict(&model, TYPE, row, INPUTS, &prediction) == TREELET_OK && TAKE(answer))
#define FIXED(row, value) (treelet_predict_fixed(&model, TYPE, row, INPUTS, FRACTION_BITS, value) == TREELET_OK)
#define CONFIDENCE(row, number, confidence) (treelet_predict_with_confidence(&model, TYPE, row, INPUTS, number, confidence) == TREELET_OK)
#define PROBABILITIES(row, number, out) (treelet_probabilities(&model, TYPE, row, INPUTS, out, CLASSES) == TREELET_OK)
#endif
#define TAKE(answer) memcpy(answer, &prediction, sizeof *(answer))
#elif WINDOW
static model_stream streams[3];
#define WITH_SCORE(row, number, score) model_stream_push_with_score(streams + 2, row, number, score)
#define ANSWER(row, answer) model_stream_push(streams, row, answer)
#define FIXED(row, value) model_stream_push_fixed(streams + 1, row, value)
#define CONFIDENCE(row, number, confidence) model_stream_push_with_confidence(streams + 1, row, number, confidence)
#define PROBABILITIES(row, number, out) model_stream_push_with_probabilities(streams + 2, row, number, out)
#else
#define WITH_SCORE(row, number, score) (*(number) = model_predict_with_score(row, score), 1)
#define ANSWER(row, answer) (*(answer) = model_predict(row), 1)
#define FIXED(row, value) (*(value) = model_predict_fixed(row), 1)
#define CONFIDENCE(row, number, confidence) (*(number) = model_predict_with_confidence(row, confidence), 1)
#define PROBABILITIES(row, number, out) (model_probabilities(row, out), 1)
#endif

/* What a stream gives while it has no answer. */
#define SILENT UINT32_MAX

static int start(void) {
#if WINDOW
    int index;
    for (index = 0; index < 3; index++) {
#if defined(LOADED) && EVENTS
        treelet_event_stream_init(streams + index, TYPE, INPUTS, WINDOW, samples[index], features, FEATURES);
#elif defined(LOADED)
        treelet_stream_init(streams + index, TYPE, INPUTS, WINDOW, samples[index], features, FEATURES);
#else
        model_stream_reset(streams + index);
#endif
    }
#endif
#ifdef LOADED
    return treelet_load(&model, file, sizeof file) == TREELET_OK;
#else
    return 1;
#endif
}

#if SCORED || EVENTS
#define SCORE_WORD(number, score) (((score.value ^ score.value >> 16) * 31 + (uint32_t)score.input) << 8 | (uint32_t)number)

/* The word at this place, from a call of its own. */
static uint32_t word_of(const VALUE *row, int place) {
    int number = 0;
#ifdef LOADED
    score_type score = {0, 0};
    if (!CLASS(place, row, &number, &score)) return SILENT;
    return place == 2 && !EVENTS ? SCORE_WORD(number, score) : (uint32_t)number;
#else
#if CHANCES
    uint8_t confidence;
    if (place == 1) return CONFIDENCE(row, &number, &confidence) ? (uint32_t)number : SILENT;
#endif
#if SCORED
    if (place == 2) {
        model_score score = {0, 0};
        return !WITH_SCORE(row, &number, &score) ? SILENT : EVENTS ? (uint32_t)number : SCORE_WORD(number, score);
    }
#endif
#if WINDOW
    return model_stream_push(streams + place, row, &number) ? (uint32_t)number : SILENT;
#else
    return ANSWER(row, &number) ? (uint32_t)number : SILENT;
#endif
#endif
}

#define integer_result(row) word_of(row, 2)
#define answer_of(row) word_of(row, 0)
#define digest_of(row, answer) word_of(row, 1)
#else
static uint32_t integer_result(const VALUE *row) {
#if !CLASSES
    int32_t value;
    return FIXED(row, &value) ? (uint32_t)value : SILENT;
#elif CHANCES
    int number;
    uint8_t confidence;
    return CONFIDENCE(row, &number, &confidence) ? (uint32_t)number << 8 | confidence : SILENT;
#else
    (void)row;
    return SILENT;
#endif
}

#ifndef INTEGERS_ONLY
static uint32_t answer_of(const VALUE *row) {
#ifdef LOADED
    treelet_prediction prediction;
#endif
    answer_type answer;
    uint32_t bits = 0;
    if (!ANSWER(row, &answer)) return SILENT;
    memcpy(&bits, &answer, sizeof answer);
    return bits;
}

/* A stream gives the class too, which must be `answer`. */
static uint32_t digest_of(const VALUE *row, uint32_t answer) {
    uint32_t digest = SILENT;
#if CHANCES
    float chances[CLASSES];
    int number = (int)answer, index;
    if (!PROBABILITIES(row, &number, chances) || number != (int)answer) return SILENT;
    for (digest = 0, index = 0; index < CLASSES; index++) {
        uint32_t bits;
        memcpy(&bits, chances + index, sizeof bits);
        digest = digest * 31 + bits;
    }
#endif
    (void)row, (void)answer;
    return digest;
}
#endif
#endif

static int agrees(void) {
    size_t at, index;
    if (!start()) return 0;
    for (at = 0; at < sizeof words / sizeof words[0]; at += INPUTS + 3) {
        VALUE row[INPUTS];
        for (index = 0; index < INPUTS; index++) {
            /* All these processors are little-endian, so a narrow value is the word's first bytes. */
            uint32_t word = WORD(at + index);
            memcpy(row + index, &word, sizeof *row);
        }
#ifndef INTEGERS_ONLY
        if (answer_of(row) != WORD(at + INPUTS) || digest_of(row, WORD(at + INPUTS)) != WORD(at + INPUTS + 1)) return 0;
#endif
        if (integer_result(row) != WORD(at + INPUTS + 2)) return 0;
    }
    return 1;
}

#if defined(__AVR__)
#include <avr/io.h>

int main(void) {
    UCSR0B = 1 << TXEN0;
    UDR0 = agrees() ? 'Y' : 'N';
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = '\n';
    for (;;) {}
}
#elif defined(__arm__)
static void reset(void) {
    /* Semihosting's exit, with the reason for success or for an error. */
    uint32_t reason = agrees() ? 0x20026 : 0x20023;
    __asm__ volatile("mov r1, %0\n movs r0, #0x18\n bkpt 0xab" : : "r"(reason) : "r0", "r1");
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t stack;
    void (*reset)(void);
} vectors = {0x20004000, reset};
#else
#include <stdio.h>

int main(void) {
    return puts(agrees() ? "agrees" : "differs") < 0;
}
#endif
