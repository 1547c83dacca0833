/* Calls bench_predict on every row, on an emulated Cortex-M, RISC-V or AVR, and prints in hex: the
 * ticks that loading took, those of an empty call, each row's answer and ticks, and the bytes of stack.
 *
 * A program that loads a model defines bench_load, which keeps the model on its stack and calls
 * bench_rows. board.py links in the rows. */
#include <stdint.h>

#ifdef __AVR__
#include <avr/io.h>
#include <avr/pgmspace.h>
#define BYTE(at) pgm_read_byte(at)
#else
#define BYTE(at) (*(at))
#endif

#define PAINTED 3072
#define PAINT 0xa5

uint32_t bench_predict(const void *row);
void bench_load(void) __attribute__((weak));
/* Two bytes that give the size of a row, and then the rows. */
extern const uint8_t rows[], rows_end[];

#if defined(__AVR__)
static void start_clock(void) { UCSR0B = 1 << TXEN0, TCCR1B = 1 << CS10, TCCR3B = 1 << CS32; }

/* One timer counts cycles, and a slower one tells how often the first has wrapped. */
#define RESTART() (TCNT3 = 0, TCNT1 = 0)
#define ELAPSED(ticks) (ticks = TCNT1, ticks += (((uint32_t)TCNT3 << 8) - ticks + 0x8000) & 0xffff0000)
#define STACK() ((volatile uint8_t *)SP + 1)

static void put(const char *text) {
    for (; *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
}

static void stop(void) { __asm__ volatile("cli\n sleep"); }
#else
static void semihost(int operation, const void *argument) {
#ifdef __arm__
    register int first __asm__("r0") = operation;
    register const void *second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
#else
    register int first __asm__("a0") = operation;
    register const void *second __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n slli x0, x0, 31\n ebreak\n srai x0, x0, 7\n.option pop"
                     : "+r"(first) : "r"(second) : "memory");
#endif
}

static void put(const char *text) { semihost(4, text); }
static void stop(void) { semihost(0x18, (void *)0x20026); }
static uint32_t started;

#ifdef __arm__
#define SYSTICK ((volatile uint32_t *)0xe000e010)
#define RESTART() (started = SYSTICK[2])
#define ELAPSED(ticks) (ticks = (started - SYSTICK[2]) & 0xffffff)
#define STACK() ({ volatile uint8_t *top; __asm__ volatile("mov %0, sp" : "=r"(top)); top; })

static void start_clock(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20;
#endif
    SYSTICK[1] = 0xffffff, SYSTICK[2] = 0, SYSTICK[0] = 5;
    while (SYSTICK[2] == 0) {}
}
#else
#define RETIRED() ({ uint32_t count; __asm__ volatile(".insn i 0x73, 2, %0, x0, -1022" : "=r"(count) : : "memory"); count; })
#define RESTART() (started = RETIRED())
#define ELAPSED(ticks) (ticks = RETIRED() - started)
#define STACK() ({ volatile uint8_t *top; __asm__ volatile("mv %0, sp" : "=r"(top)); top; })

static void start_clock(void) {}
#endif
#endif

static void print(uint32_t number) {
    char text[10];
    for (int digit = 7; digit >= 0; digit--, number >>= 4) text[digit] = "0123456789abcdef"[number & 15];
    text[8] = '\n', text[9] = 0;
    put(text);
}

static uint32_t row[256], answer, deepest;

__attribute__((noipa)) static uint32_t nothing(const void *unused) { return (uintptr_t)unused; }

__attribute__((noipa)) static uint32_t ticks_of(uint32_t (*call)(const void *)) {
    volatile uint8_t *top = STACK(), *lowest = top - PAINTED;
    uint32_t ticks;
    for (volatile uint8_t *at = lowest; at < top; at++) *at = PAINT;
    RESTART();
    answer = call(row);
    ELAPSED(ticks);
    while (lowest < top && *lowest == PAINT) lowest++;
    if ((uint32_t)(top - lowest) > deepest) deepest = (uint32_t)(top - lowest);
    return ticks;
}

static volatile uint8_t *before_loading;

static __attribute__((noinline)) void run_rows(uint32_t loading, uint32_t kept) {
    const unsigned size = BYTE(rows) | BYTE(rows + 1) << 8;
    print(loading), print(ticks_of(nothing));
    for (const uint8_t *at = rows + 2; at < rows_end;) {
        for (unsigned index = 0; index < size; index++) ((volatile uint8_t *)row)[index] = BYTE(at++);
        const uint32_t ticks = ticks_of(bench_predict);
        print(answer), print(ticks);
    }
    print(kept + deepest);
    stop();
}

void bench_rows(void) {
    uint32_t ticks;
    ELAPSED(ticks);
    run_rows(ticks, (uint32_t)(before_loading - STACK()));
}

int main(void) {
    start_clock();
    if (!bench_load) run_rows(0, 0);
    before_loading = STACK();
    RESTART();
    bench_load();
    put("the model was refused\n");
    stop();
}

#ifndef __AVR__
extern uint32_t data_load, data_start, data_end, bss_end, stack_top;

void start(void) {
    volatile uint32_t *to = &data_start;
    for (uint32_t *from = &data_load; to < &data_end;) *to++ = *from++;
    while (to < &bss_end) *to++ = 0;
    main();
}

#ifdef __arm__
__attribute__((section(".vectors"), used)) static const void *const vectors[] = {&stack_top, start};
#else
__asm__(".section .vectors, \"ax\"\n la sp, stack_top\n j start\n.text");
#endif
#endif
