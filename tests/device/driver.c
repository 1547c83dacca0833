/* Checks a model against the rows in case.h, on the host, on a Cortex-M0 or on an ATmega328P. The
 * model is the generated m.h, or with LOADED the bytes FILE_BYTES, which the C runtime loads.
 *
 * WORDS holds, for each row: its values, the host's answer, a digest of its probabilities, and its
 * integer result. That is a fixed-point value, or 256 times the class plus the confidence.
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
#if WINDOW
static treelet_stream streams[3];
static VALUE samples[3][WINDOW][INPUTS];
static int32_t features[FEATURES];
#define ANSWER(row, answer) (treelet_stream_push(streams, &model, row, &prediction) == TREELET_OK && TAKE(answer))
#define FIXED(row, value) (treelet_stream_push_fixed(streams + 1, &model, row, FRACTION_BITS, value) == TREELET_OK)
#define CONFIDENCE(row, number, confidence) (treelet_stream_push_with_confidence(streams + 1, &model, row, number, confidence) == TREELET_OK)
#define PROBABILITIES(row, number, out) (treelet_stream_push_with_probabilities(streams + 2, &model, row, number, out, CLASSES) == TREELET_OK)
#else
#define ANSWER(row, answer) (treelet_predict(&model, TYPE, row, INPUTS, &prediction) == TREELET_OK && TAKE(answer))
#define FIXED(row, value) (treelet_predict_fixed(&model, TYPE, row, INPUTS, FRACTION_BITS, value) == TREELET_OK)
#define CONFIDENCE(row, number, confidence) (treelet_predict_with_confidence(&model, TYPE, row, INPUTS, number, confidence) == TREELET_OK)
#define PROBABILITIES(row, number, out) (treelet_probabilities(&model, TYPE, row, INPUTS, out, CLASSES) == TREELET_OK)
#endif
#define TAKE(answer) memcpy(answer, &prediction, sizeof *(answer))
#elif WINDOW
static model_stream streams[3];
#define ANSWER(row, answer) model_stream_push(streams, row, answer)
#define FIXED(row, value) model_stream_push_fixed(streams + 1, row, value)
#define CONFIDENCE(row, number, confidence) model_stream_push_with_confidence(streams + 1, row, number, confidence)
#define PROBABILITIES(row, number, out) model_stream_push_with_probabilities(streams + 2, row, number, out)
#else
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
#ifdef LOADED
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
