#include "run/totals.h"

enum { LOWEST_EXPONENT = -1074 };

/* Leaves each digit but the last within its bits. The last has the sign. */
static void carry(hs_total *total) {
    for (int i = 0; i + 1 < HS_TOTAL_DIGITS; i++) {
        const int64_t over = hs_floor_div((int64_t)total->words[i], 1 << HS_DIGIT_BITS);
        total->words[i] &= (1 << HS_DIGIT_BITS) - 1;
        total->words[i + 1] += (unsigned long long)over;
    }
}

void hs_total_merge(hs_sink sink, hs_total *into, const hs_total *part) {
    if (sink == HS_SINK_MAXIMUM) {
        into->words[0] = part->words[0] > into->words[0] ? part->words[0] : into->words[0];
        return;
    }
    for (int i = 0; i < HS_TOTAL_WORDS; i++)
        into->words[i] += part->words[i];
    carry(into);
}

static double value_of_key(unsigned long long key) {
    const unsigned long long bits = key >> 63 ? key << 1 >> 1 : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double hs_total_value(hs_sink sink, hs_total total) {
    if (sink == HS_SINK_MAXIMUM)
        return value_of_key(total.words[0]);
    const unsigned long long *infinities = &total.words[HS_TOTAL_INFINITIES];
    if (infinities[0] || infinities[1])
        return !infinities[1] ? INFINITY : !infinities[0] ? -INFINITY : NAN;
    const bool negative = (int64_t)total.words[HS_TOTAL_DIGITS - 1] < 0;
    for (int i = 0; negative && i < HS_TOTAL_DIGITS; i++)
        total.words[i] = -total.words[i];
    carry(&total);
    /* The top digits hold more than a double does, and their last bit tells whether any below is set. */
    __extension__ unsigned __int128 top = 0;
    int digit = HS_TOTAL_DIGITS;
    while (digit > 0 && !(top >> 3 * HS_DIGIT_BITS))
        top = top << HS_DIGIT_BITS | total.words[--digit];
    for (int i = 0; i < digit; i++)
        top |= total.words[i] != 0;
    const double size = ldexp((double)top, digit * HS_DIGIT_BITS + LOWEST_EXPONENT);
    return negative ? -size : size;
}
