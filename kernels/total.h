/* The running result of a reduction, which is the same whatever the order of its values.
 *
 * A sum is exact: a fixed-point number that spans all of float64, in digits that have room for the
 * carries of 2^36 values. A maximum is a key in the first digit. All zero is the start of either. */
#ifndef HS_KERNELS_TOTAL_H
#define HS_KERNELS_TOTAL_H

enum {
    HS_DIGIT_BITS = 27,
    HS_TOTAL_DIGITS = 81,
    HS_TOTAL_INFINITIES = HS_TOTAL_DIGITS, /* and then the count of negative ones; NaN counts as both */
    HS_TOTAL_WORDS = HS_TOTAL_DIGITS + 2,
    HS_TOTAL_STRIPES = 16 /* on a GPU, so that blocks seldom meet at one */
};

typedef struct {
    unsigned long long words[HS_TOTAL_WORDS];
} hs_total;

#ifndef HS_TOTAL_ADD
#define HS_TOTAL_ADD(place, value) (*(place) += (value))
#endif

HS_INLINE void hs_total_add(hs_total *total, double value) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int exponent = (int)(bits >> 52 & 0x7FF), negative = (int)(bits >> 63);
    const unsigned long long fraction = bits << 12 >> 12, mask = (1ULL << HS_DIGIT_BITS) - 1;
    if (exponent == 0x7FF) {
        for (int sign = 0; sign < 2; sign++)
            HS_TOTAL_ADD(&total->words[HS_TOTAL_INFINITIES + sign],
                         (unsigned long long)(fraction || sign == negative));
        return;
    }
    /* The value is `whole` times 2^(place - 1074). */
    const unsigned long long whole = fraction | (unsigned long long)(exponent != 0) << 52;
    const int place = exponent - (exponent != 0), shift = place % HS_DIGIT_BITS;
    const unsigned long long digits[] = {whole << shift & mask, whole >> (HS_DIGIT_BITS - shift) & mask,
                                         whole >> (2 * HS_DIGIT_BITS - shift)};
    for (int i = 0; i < 3; i++)
        HS_TOTAL_ADD(&total->words[place / HS_DIGIT_BITS + i], negative ? -digits[i] : digits[i]);
}

/* Keys are in the order of their values, with NaN last and one key for both zeros. */
HS_INLINE unsigned long long hs_total_key(double value) {
    unsigned long long bits = 0;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? ~0ULL : bits >> 63 ? ~bits : bits | 1ULL << 63;
}

#endif
