/* The checksum of HDF5's Fletcher-32 filter. HDF5 does not export its own, which is slower than a disk. */
#ifndef HS_IO_FLETCHER_H
#define HS_IO_FLETCHER_H

#include <stddef.h>
#include <stdint.h>

enum { HS_FLETCHER_BYTES = 4 };

/* Of an even number of bytes, as it is stored after them. */
void hs_fletcher32(const unsigned char *bytes, size_t size, unsigned char sum[HS_FLETCHER_BYTES]);

#endif
