#include "io/fletcher.h"

#include <endian.h>
#include <string.h>

/* The words are dealt to lanes, whose sums fit in 32 bits for so many rounds. */
enum { MODULUS = 65535, LANES = 32, ROUNDS = 256 };

/* HDF5 adds big-endian words. Swapping the bytes of every word swaps those of both sums. */
static uint32_t word_at(const unsigned char *bytes, size_t n) {
    uint16_t word = 0;
    memcpy(&word, bytes + 2 * n, sizeof word);
    return le16toh(word);
}

void hs_fletcher32(const unsigned char *bytes, size_t size, unsigned char sum[HS_FLETCHER_BYTES]) {
    const size_t block = (size_t)LANES * ROUNDS;
    uint64_t low = 0, high = 0;
    size_t words = size / 2;
    for (; words >= block; words -= block) {
        uint32_t first[LANES] = {}, second[LANES] = {};
        for (int round = 0; round < ROUNDS; round++, bytes += 2 * (size_t)LANES)
#pragma omp simd
            for (size_t lane = 0; lane < LANES; lane++) {
                first[lane] += word_at(bytes, lane);
                second[lane] += first[lane];
            }
        high = high % MODULUS + low % MODULUS * block;
        for (uint64_t lane = 0; lane < LANES; lane++) {
            low += first[lane];
            high += LANES * (uint64_t)second[lane] - lane * first[lane];
        }
    }
    const bool any = low;
    low %= MODULUS;
    low += any && !low ? MODULUS : 0;
    for (size_t n = 0; n < words; n++) {
        low += word_at(bytes, n);
        high += low;
    }
    /* A sum is 0 only where every word is. */
    const uint64_t halves[] = {low, high};
    for (size_t i = 0; i < 2; i++) {
        const uint64_t half = low ? (halves[i] + MODULUS - 1) % MODULUS + 1 : 0;
        sum[2 * i] = (unsigned char)(half >> 8);
        sum[2 * i + 1] = (unsigned char)half;
    }
}
