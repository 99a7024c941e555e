/* The JSON and CSV readers. An import goes by content, so the corpus decides which is fuzzed. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_import_bytes(data, size);
    return 0;
}
