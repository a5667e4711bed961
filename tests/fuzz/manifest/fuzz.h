#ifndef TEST_FUZZ_MANIFEST_H
#define TEST_FUZZ_MANIFEST_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
