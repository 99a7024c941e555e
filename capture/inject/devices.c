/* Describes the GPUs that the program uses. None of these driver calls makes a context. */
#include "capture/inject/devices.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_DEVICES = 64
};

static _Atomic uint64_t in_use;

static struct {
    CUresult (*get)(CUdevice *device, int ordinal);
    CUresult (*name)(char *name, int size, CUdevice device);
    CUresult (*uuid)(CUuuid *uuid, CUdevice device);
    CUresult (*memory)(size_t *bytes, CUdevice device);
    CUresult (*attribute)(int *value, CUdevice_attribute attribute, CUdevice device);
} driver;

void devices_prepare(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        *(void **)&driver.get = dlsym(library, "cuDeviceGet");
        *(void **)&driver.name = dlsym(library, "cuDeviceGetName");
        *(void **)&driver.memory = dlsym(library, "cuDeviceTotalMem_v2");
        *(void **)&driver.attribute = dlsym(library, "cuDeviceGetAttribute");
        /* The second version tells the instances of a MIG device apart. */
        *(void **)&driver.uuid = dlsym(library, "cuDeviceGetUuid_v2");
        if (!driver.uuid)
            *(void **)&driver.uuid = dlsym(library, "cuDeviceGetUuid");
    }
    dlerror();
}

void devices_note_use(uint32_t ordinal) {
    if (ordinal < MAX_DEVICES)
        atomic_fetch_or(&in_use, UINT64_C(1) << ordinal);
}

static int64_t attribute_of(CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    return driver.attribute(&value, attribute, device) == CUDA_SUCCESS ? value : SPOOL_UNKNOWN;
}

static void read_limits(CUdevice device, struct spool_record *record) {
#define READ(field, name) record->device.field = attribute_of(device, CU_DEVICE_ATTRIBUTE_##name)
    READ(major, COMPUTE_CAPABILITY_MAJOR);
    READ(minor, COMPUTE_CAPABILITY_MINOR);
    READ(multiprocessors, MULTIPROCESSOR_COUNT);
    READ(warp_size, WARP_SIZE);
    READ(threads_per_block, MAX_THREADS_PER_BLOCK);
    READ(threads_per_sm, MAX_THREADS_PER_MULTIPROCESSOR);
    READ(blocks_per_sm, MAX_BLOCKS_PER_MULTIPROCESSOR);
    READ(registers_per_block, MAX_REGISTERS_PER_BLOCK);
    READ(registers_per_sm, MAX_REGISTERS_PER_MULTIPROCESSOR);
    READ(shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK);
    READ(shared_opt_in, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    READ(shared_per_sm, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    READ(shared_reserved, RESERVED_SHARED_MEMORY_PER_BLOCK);
    READ(clock_khz, CLOCK_RATE);
    READ(memory_clock_khz, MEMORY_CLOCK_RATE);
    READ(memory_bus_bits, GLOBAL_MEMORY_BUS_WIDTH);
#undef READ
    size_t bytes = 0;
    record->device.memory_bytes =
        driver.memory(&bytes, device) == CUDA_SUCCESS ? (int64_t)bytes : SPOOL_UNKNOWN;
}

/* Into 37 bytes, in the usual groups. */
static void spell_uuid(const CUuuid *uuid, char *out) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = digits[(unsigned char)uuid->bytes[i] >> 4];
        *out++ = digits[(unsigned char)uuid->bytes[i] & 15];
    }
    *out = '\0';
}

static void describe(int ordinal) {
    CUdevice device = 0;
    if (!driver.get || !driver.name || !driver.uuid || !driver.memory || !driver.attribute ||
        driver.get(&device, ordinal) != CUDA_SUCCESS)
        return;
    struct spool_record record = {SPOOL_DEVICE, spool_now(), .device = {ordinal}};
    char name[256] = "";
    if (driver.name(name, sizeof name - 1, device) == CUDA_SUCCESS)
        record.text[0] = name;
    CUuuid uuid;
    struct spool_gpu gpu = {getpid(), ordinal};
    if (driver.uuid(&uuid, device) == CUDA_SUCCESS) {
        spell_uuid(&uuid, gpu.uuid);
        record.text[1] = gpu.uuid;
        session_announce_gpu(&gpu);
    }
    read_limits(device, &record);
    session_write(&record);
}

void devices_describe_new(void) {
    static uint64_t described;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        uint64_t bit = UINT64_C(1) << ordinal;
        if (atomic_load(&in_use) & ~described & bit) {
            described |= bit;
            describe(ordinal);
        }
    }
}
