/* Other tools' databases. The first byte picks Nsight Systems or nvprof, and the rest are edits. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct buffer nsys, nvprof;
    if (!nsys.size) {
        fuzz_make_database("nsys.sql", &nsys);
        fuzz_make_database("nvprof.sql", &nvprof);
    }
    if (size == 0)
        return 0;
    char *path = fuzz_path("input");
    fuzz_edit_database(data[0] % 3 ? &nsys : &nvprof, data + 1, size - 1, path);
    fuzz_import(path);
    free(path);
    return 0;
}
