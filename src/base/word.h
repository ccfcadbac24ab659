/* Numbers as they are stored: in a word of 4 bytes, a float, or of 8, a double. */
#ifndef HS_BASE_WORD_H
#define HS_BASE_WORD_H

#include <stdint.h>

static inline double hs_as_stored(double number, int word) {
    return word == 4 ? (float)number : number;
}

static inline void hs_store_number(void *numbers, int64_t index, int word, double number) {
    if (word == 4)
        ((float *)numbers)[index] = (float)number;
    else
        ((double *)numbers)[index] = number;
}

static inline double hs_load_number(const void *numbers, int64_t index, int word) {
    return word == 4 ? ((const float *)numbers)[index] : ((const double *)numbers)[index];
}

#endif
