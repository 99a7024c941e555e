/* Says whether it sees an MPI, in the two ways that programs probe for one. Given a library, it
 * then loads that locally, as Python loads mpi4py, and runs its `main`. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int MPI_Init(int *argc, char ***argv);

int main(int argc, char **argv) {
    void *program = dlopen(NULL, RTLD_LAZY);
    printf("linked %d, found %d\n", MPI_Init != NULL, dlsym(program, "MPI_Init") != NULL);
    if (argc < 2)
        return 0;
    void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    int (*run)(int, char **) = NULL;
    *(void **)&run = library ? dlsym(library, "main") : NULL;
    return run ? run(argc - 1, argv + 1) : 1;
}
