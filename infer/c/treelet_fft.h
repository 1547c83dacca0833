/* The power spectrum of one frame, by a fixed-point FFT.
 *
 * The real values are taken in pairs as complex points, which halves the work. Every other stage halves
 * the points, which keeps their summed squares within those of the values. For a shape, that is 2^28,
 * so 16 bits hold every point and nothing saturates. */
#ifndef TREELET_FFT_H
#define TREELET_FFT_H

#include "treelet_base.h"

/* The most samples in a frame. */
#define TREELET_MAX_FRAME 512u

/* The sine of each 128th of a right angle, in units of 2^-14. */
static const int16_t treelet_sines[129] TREELET_FLASH = {
    0, 201, 402, 603, 804, 1005, 1205, 1406, 1606, 1806, 2006, 2205, 2404, 2603, 2801, 2999,
    3196, 3393, 3590, 3786, 3981, 4176, 4370, 4563, 4756, 4948, 5139, 5330, 5520, 5708, 5897, 6084,
    6270, 6455, 6639, 6823, 7005, 7186, 7366, 7545, 7723, 7900, 8076, 8250, 8423, 8595, 8765, 8935,
    9102, 9269, 9434, 9598, 9760, 9921, 10080, 10238, 10394, 10549, 10702, 10853, 11003, 11151, 11297, 11442,
    11585, 11727, 11866, 12004, 12140, 12274, 12406, 12537, 12665, 12792, 12916, 13039, 13160, 13279, 13395, 13510,
    13623, 13733, 13842, 13949, 14053, 14155, 14256, 14354, 14449, 14543, 14635, 14724, 14811, 14896, 14978, 15059,
    15137, 15213, 15286, 15357, 15426, 15493, 15557, 15619, 15679, 15736, 15791, 15843, 15893, 15941, 15986, 16029,
    16069, 16107, 16143, 16176, 16207, 16235, 16261, 16284, 16305, 16324, 16340, 16353, 16364, 16373, 16379, 16383,
    16384,
};

/* The cosine and the sine of an angle below half a turn, in 512ths of a turn. */
TREELET_INLINE void treelet_turned_by(size_t angle, int32_t *cosine, int32_t *sine) {
    int32_t close = TREELET_SHORT_AT(treelet_sines + (angle & 127u)), distant = TREELET_SHORT_AT(treelet_sines + 128 - (angle & 127u));
    *cosine = angle < 128 ? distant : -close;
    *sine = angle < 128 ? close : distant;
}

/* A quotient below 2^18, rounded down. */
TREELET_OUTLINE uint32_t treelet_quotient(uint32_t rest, uint32_t divisor) {
    uint32_t quotient = 0;
    uint_fast8_t bit = 18;
    while (bit-- > 0) {
        quotient <<= 1;
        if (rest >> bit >= divisor) rest -= divisor << bit, quotient++;
    }
    return quotient;
}

/* Multiplies `length` values by a Hann window, which is the same forward and backward. */
TREELET_OUTLINE void treelet_taper(int16_t *first, size_t length) {
    uint32_t step = treelet_quotient(UINT32_C(1) << 18, (uint32_t)length), phase = step / 2u;
    int16_t *end = first + length;
    for (; end - first > 1; first++, phase += step) {
        int32_t cosine, sine;
        treelet_turned_by((size_t)(phase >> 9), &cosine, &sine);
        end--;
        *first = (int16_t)(*first * (16384 - cosine) >> 15);
        *end = (int16_t)(*end * (16384 - cosine) >> 15);
    }
}

/* Moves each of `count` points to the place whose bits are those of its own in reverse order. */
TREELET_INLINE void treelet_reverse_bits(int16_t *points, size_t count) {
    size_t place, reversed = 0, bit;
    for (place = 0; place < 2 * count; place += 2) {
        if (reversed < place) {
            int16_t real = points[place], imaginary = points[place + 1];
            points[place] = points[reversed], points[place + 1] = points[reversed + 1];
            points[reversed] = real, points[reversed + 1] = imaginary;
        }
        for (bit = count; reversed & bit; bit >>= 1) reversed ^= bit;
        reversed |= bit;
    }
}

/* Transforms `count` points, each a real and an imaginary part. The count is a power of two. */
TREELET_OUTLINE void treelet_transform(int16_t *points, size_t count) {
    size_t half, first, turn = 256;
    int halving = 1;
    treelet_reverse_bits(points, count);
    for (half = 1; half < count; half *= 2, turn >>= 1, halving ^= 1) {
        for (first = 0; first < half; first++) {
            int16_t *lower = points + 2 * first;
            int32_t cosine, sine;
            treelet_turned_by(first * turn, &cosine, &sine);
            cosine >>= halving, sine >>= halving;
            for (;; lower += 4 * half) {
                int16_t *upper = lower + 2 * half;
                int real = (int)((upper[0] * cosine + upper[1] * sine) >> 14), imaginary = (int)((upper[1] * cosine - upper[0] * sine) >> 14);
                int own = lower[0] >> halving;
                lower[0] = (int16_t)(own + real);
                upper[0] = (int16_t)(own - real);
                own = lower[1] >> halving;
                lower[1] = (int16_t)(own + imaginary);
                upper[1] = (int16_t)(own - imaginary);
                if (upper >= points + 2 * (count - half)) break;
            }
        }
    }
}

/* The summed power of the bins from `bin` to `last`, from transformed points. */
TREELET_OUTLINE uint32_t treelet_power(const int16_t *points, size_t count, size_t bin, size_t last) {
    size_t turn = (size_t)treelet_quotient(256, (uint32_t)count);
    uint32_t sum = 0;
    for (; bin <= last && bin < count; bin++) {
        /* A bin's point and its mirror image hold the spectra of the even and of the odd values. */
        const int16_t *mirror = points + 2 * (bin ? count - bin : 0u);
        int32_t a = points[2 * bin], b = points[2 * bin + 1], c = mirror[0], d = mirror[1], cosine, sine, real, imaginary;
        treelet_turned_by(bin * turn, &cosine, &sine);
        real = ((a + c) * 16384 + (b + d) * cosine + (c - a) * sine) >> 15;
        imaginary = ((b - d) * 16384 + (c - a) * cosine - (b + d) * sine) >> 15;
        sum += (uint32_t)(real * real + imaginary * imaginary);
    }
    return sum;
}

#endif
