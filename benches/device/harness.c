/* Calls bench_predict on every row under QEMU, and prints, in hex: the stack it used, the SysTick
 * ticks of as many empty calls, its own ticks, and each answer. rows.h gives ROW_TYPE and rows. */
#include <stdint.h>

#include "rows.h"

#define SYSTICK ((volatile uint32_t *)0xe000e010)
#define ROWS (sizeof rows / sizeof rows[0])
#define PAINTED 1024

uint32_t bench_predict(const ROW_TYPE *row);
extern uint32_t data_load, data_start, data_end, bss_end;

static void semihost(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(uint32_t number) {
    char text[10];
    for (int digit = 7; digit >= 0; digit--, number >>= 4) text[digit] = "0123456789abcdef"[number & 15];
    text[8] = '\n', text[9] = 0;
    semihost(4, text);
}

__attribute__((naked)) static uint32_t nothing(const ROW_TYPE *row) { __asm__("bx lr"); }

static uint32_t answers[ROWS], stack;

__attribute__((noipa)) static uint32_t ticks(uint32_t (*call)(const ROW_TYPE *)) {
    uint32_t total = 0;
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int word = 1; word <= PAINTED; word++) top[-word] = 0xdeadbeef;
    for (unsigned row = 0; row < ROWS; row++) {
        uint32_t start = SYSTICK[2];
        answers[row] = call((const ROW_TYPE *)rows[row]);
        total += (start - SYSTICK[2]) & 0xffffff;
    }
    for (stack = PAINTED; stack > 0 && top[-(int)stack] == 0xdeadbeef;) stack--;
    return total;
}

void reset(void) {
    volatile uint32_t *to = &data_start;
    for (uint32_t *from = &data_load; to < &data_end;) *to++ = *from++;
    while (to < &bss_end) *to++ = 0;
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20;
#endif
    SYSTICK[1] = 0xffffff, SYSTICK[2] = 0, SYSTICK[0] = 5;
    while (SYSTICK[2] == 0) {}
    uint32_t empty = ticks(nothing), spent = ticks(bench_predict);
    print(4 * stack), print(empty), print(spent);
    for (unsigned row = 0; row < ROWS; row++) print(answers[row]);
    semihost(0x18, (void *)0x20026);
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {(void *)0x20004000, reset};
