/* Makes the NVTX calls that NCCL 2.25 and later make, as rank 1 of 4, and some with plain payloads.
 * It exits with 91 where the NVTX headers are too old for that. */
#include <nvtx3/nvToolsExt.h>

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>

#define HASH UINT64_C(0xfeed0000c0ffee01)

enum schema {
    INIT_RANK = 0x1000000,
    ALL_REDUCE = INIT_RANK + 5,
    BROADCAST = INIT_RANK + 6,
    SEND = INIT_RANK + 9,
    RECEIVE = INIT_RANK + 10,
    STEPS = 6,
};

static nvtxDomainHandle_t domain;

static nvtxEventAttributes_t event_named(const char *name) {
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = name};
}

static void make_communicator(void) {
    struct {
        uint64_t hash;
        int ranks, rank, device;
    } fields = {HASH, 4, 1, 0};
    nvtxEventAttributes_t event = event_named("ncclCommInitRank");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePopPayload(domain, &(nvtxPayloadData_t){INIT_RANK, sizeof fields, &fields}, 1);
}

static void operate(const char *name, enum schema schema, size_t bytes, int rank_or_operator) {
    struct {
        uint64_t hash;
        size_t bytes;
        int rank_or_operator;
    } fields = {HASH, bytes, rank_or_operator};
    nvtxPayloadData_t payload = {schema, sizeof fields, &fields};
    nvtxEventAttributes_t event = event_named(name);
    event.payloadType = (int32_t)NVTX_PAYLOAD_TYPE_EXT;
    event.reserved0 = 1;
    event.payload.ullValue = (uintptr_t)&payload;
    nvtxDomainRangePushEx(domain, &event);
    nvtxDomainRangePop(domain);
}

static void use_plain_payloads(void) {
    nvtxEventAttributes_t event = event_named("integer");
    event.category = 3;
    event.payloadType = NVTX_PAYLOAD_TYPE_INT32;
    event.payload.iValue = -7;
    nvtxRangePushEx(&event);
    nvtxMarkA("bare");
    nvtxRangePop();
    event = event_named("real");
    event.payloadType = NVTX_PAYLOAD_TYPE_FLOAT;
    event.payload.fValue = 0.5F;
    nvtxMarkEx(&event);
    event = event_named("large");
    event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    event.payload.ullValue = UINT64_C(1) << 40;
    nvtxRangeEnd(nvtxRangeStartEx(&event));
}

/* Steps 2, 3 and 5 are in ranges called "wanted". */
int main(void) {
    domain = nvtxDomainCreateA("NCCL");
    make_communicator();
    for (size_t step = 0; step < STEPS; step++) {
        nvtxRangePushA(step == 2 || step == 3 || step == 5 ? "wanted" : "other");
        operate("ncclAllReduce", ALL_REDUCE, 100 + step, 0);
        operate("ncclBroadcast", BROADCAST, 200 + step, 3);
        operate("ncclSend", SEND, 300 + step, 2);
        operate("ncclRecv", RECEIVE, 400 + step, 0);
        nvtxRangePop();
    }
    use_plain_payloads();
    return 0;
}
#else
int main(void) {
    return 91;
}
#endif
