/* Compiled code, kept between runs. The cache only saves time: where it fails, a run compiles again. */
#ifndef HS_DEVICE_CACHE_H
#define HS_DEVICE_CACHE_H

#include "base/files.h"
#include "base/hash.h"

hs_hash hs_cache_key_of(const char *compiler, const char *source);

/* False where there is no whole entry. */
bool hs_cache_fetch(hs_hash key, hs_bytes *binary);
void hs_cache_store(hs_hash key, hs_bytes binary);

#endif
