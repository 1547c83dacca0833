/* Checks m.h against the rows in case.h, on the host, on a Cortex-M0 or on an ATmega328P.
 * WORDS holds, for each row: its values, the host's answer, and a digest of its probabilities. */
#include "case.h"
#include "m.h"

#ifdef __AVR__
#define WORD(index) pgm_read_dword(words + (index))
#else
#define WORD(index) words[index]
#endif

static const uint32_t words[] MODEL_FLASH_ = {WORDS};

#if MODEL_CLASSES
typedef int answer_type;
#define BITS(answer) (uint32_t)(answer)
#else
typedef float answer_type;
#define BITS(answer) model_bits_(answer)
#endif

static int agrees(void) {
    size_t at, index;
#ifdef MODEL_WINDOW
    model_stream stream;
    model_stream_reset(&stream);
#endif
    for (at = 0; at < sizeof words / sizeof words[0]; at += MODEL_INPUTS + 2) {
        VALUE row[MODEL_INPUTS];
        uint32_t found, digest = 0;
        answer_type answer;
        for (index = 0; index < MODEL_INPUTS; index++) {
#if FLOATS
            row[index] = model_float_(WORD(at + index));
#else
            row[index] = (VALUE)model_signed_(WORD(at + index));
#endif
        }
#ifdef MODEL_WINDOW
        found = model_stream_push(&stream, row, &answer) ? BITS(answer) : UINT32_MAX;
#else
        answer = model_predict(row);
        found = BITS(answer);
#if CHANCES
        {
            float chances[MODEL_CLASSES];
            model_probabilities(row, chances);
            for (index = 0; index < MODEL_CLASSES; index++) digest = digest * 31 + model_bits_(chances[index]);
        }
#endif
#endif
        if (found != WORD(at + MODEL_INPUTS) || digest != WORD(at + MODEL_INPUTS + 1)) return 0;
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
