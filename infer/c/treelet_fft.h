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

typedef struct treelet_point {
    int16_t real, imaginary;
} treelet_point;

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

/* The cosine of an angle from -256 to 256, in 512ths of a turn. */
TREELET_INLINE int32_t treelet_cosine(int angle) {
    int from_right_angle = 128 - (angle < 0 ? -angle : angle);
    return from_right_angle < 0 ? -(int32_t)TREELET_SHORT_AT(treelet_sines - from_right_angle) : TREELET_SHORT_AT(treelet_sines + from_right_angle);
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

/* A value under a Hann window. Its `phase` runs from 0 to 2^18 over the frame. */
TREELET_INLINE int16_t treelet_tapered(int32_t value, uint32_t phase) {
    return (int16_t)((value * (16384 + treelet_cosine((int)((phase + 256u) >> 9) - 256)) + 16384) >> 15);
}

/* The place after this one, when `count` places are counted with their bits in reverse order. */
TREELET_INLINE size_t treelet_next_place(size_t place, size_t count) {
    for (count >>= 1; place & count; count >>= 1) place ^= count;
    return place | count;
}

/* Transforms points that are in that order. Their count is a power of two. */
TREELET_OUTLINE void treelet_butterflies(treelet_point *points, size_t count) {
    size_t half, first, place;
    int turn = 256, shift = 15;
    for (half = 1; half < count; half *= 2, turn >>= 1, shift ^= 1) {
        for (first = 0; first < half; first++) {
            int32_t cosine = treelet_cosine((int)first * turn), sine = treelet_cosine((int)first * turn - 128);
            for (place = first; place < count; place += 2 * half) {
                treelet_point *lower = points + place, *upper = lower + half;
                int32_t real = upper->real * cosine + upper->imaginary * sine, imaginary = upper->imaginary * cosine - upper->real * sine;
                int32_t own = lower->real * INT32_C(16384) + 8192;
                lower->real = (int16_t)((own + real) >> shift);
                upper->real = (int16_t)((own - real) >> shift);
                own = lower->imaginary * INT32_C(16384) + 8192;
                lower->imaginary = (int16_t)((own + imaginary) >> shift);
                upper->imaginary = (int16_t)((own - imaginary) >> shift);
            }
        }
    }
}

/* The summed power of the bins from `bin` to `last`, from transformed points. */
TREELET_OUTLINE uint32_t treelet_power(const treelet_point *points, size_t count, size_t bin, size_t last) {
    size_t turn = (size_t)treelet_quotient(256, (uint32_t)count);
    uint32_t sum = 0;
    for (; bin <= last && bin < count; bin++) {
        /* A bin's point and its mirror image hold the spectra of the even and of the odd values. */
        const treelet_point *mirror = points + (bin ? count - bin : 0u);
        int32_t a = points[bin].real, b = points[bin].imaginary, c = mirror->real, d = mirror->imaginary;
        int32_t cosine = treelet_cosine((int)(bin * turn)), sine = treelet_cosine((int)(bin * turn) - 128);
        int32_t real = ((a + c) * 16384 + (b + d) * cosine + (c - a) * sine) >> 15;
        int32_t imaginary = ((b - d) * 16384 + (c - a) * cosine - (b + d) * sine) >> 15;
        sum += (uint32_t)(real * real + imaginary * imaginary);
    }
    return sum;
}

#endif
