/* Implements NVTX by filling in its function tables. This needs neither CUPTI nor a GPU. */
#include "base/utf8.h"
#include "capture/inject/session.h"
#include "trace/message.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

enum {
    HANDLE_BUCKETS = 4096,
    DOMAIN_SLOTS = 256, /* further domains share the last slot's nesting level */
};

/* Marks the id of a start/end range that is a capture window. */
#define WINDOW_BIT (UINT64_C(1) << 62)

/* A domain or a registered string. One text has one handle, which is never freed. */
struct handle {
    struct handle *next;
    atomic_int domain_slot; /* 0 until it is used as a domain */
    char text[];
};

static _Thread_local struct {
    int levels[DOMAIN_SLOTS];
    int window_slot, window_level; /* of the capture range that is open, plus one */
} nesting;

/* It takes no lock, which a fork could leave held. */
static struct handle *handle_of(const char *text) {
    static struct handle *_Atomic buckets[HANDLE_BUCKETS];
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    struct handle *_Atomic *bucket = &buckets[spool_checksum(text, size) % HANDLE_BUCKETS];
    struct handle *added = NULL;
    struct handle *first = atomic_load(bucket);
    do {
        for (struct handle *known = first; known; known = known->next) {
            if (strcmp(known->text, text) == 0) {
                free(added);
                return known;
            }
        }
        if (!added && !(added = calloc(1, sizeof *added + size)))
            return NULL;
        memcpy(added->text, text, size);
        added->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, added));
    return added;
}

/* UTF-8 whatever the program's locale. The caller frees it. */
static char *narrow(const wchar_t *wide) {
    char *text = wide ? malloc(UTF8_MAX_BYTES * wcslen(wide) + 1) : NULL;
    if (!text)
        return NULL;
    char *out = text;
    for (; *wide; wide++)
        out += utf8_encode((uint32_t)*wide, out);
    *out = '\0';
    return text;
}

/* The event's message. The caller frees `*owned`. */
static const char *message_of(const nvtxEventAttributes_t *event, char **owned) {
    *owned = NULL;
    if (!event || event->size < offsetof(nvtxEventAttributes_t, message) + sizeof event->message)
        return NULL;
    switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return event->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE:
        *owned = narrow(event->message.unicode);
        return *owned;
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return event->message.registered ? ((struct handle *)event->message.registered)->text
                                         : NULL;
    default:
        return NULL;
    }
}

static nvtxEventAttributes_t event_of(const char *text, const wchar_t *wide) {
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = sizeof event};
    event.messageType = wide ? NVTX_MESSAGE_TYPE_UNICODE : NVTX_MESSAGE_TYPE_ASCII;
    if (wide)
        event.message.unicode = wide;
    else
        event.message.ascii = text;
    return event;
}

static int slot_of(nvtxDomainHandle_t domain) {
    return domain ? atomic_load(&((struct handle *)domain)->domain_slot) : 0;
}

static struct spool_record record_of(enum spool_kind kind, nvtxDomainHandle_t domain, int64_t key) {
    return (struct spool_record){
        kind,
        spool_now(),
        {NULL, domain ? ((struct handle *)domain)->text : NULL},
        .range = {session_tid(), key, SPOOL_NVTX, SPOOL_UNKNOWN},
    };
}

/* nvtxPayloadData_t, and the payload type that points to a list of them. Older headers lack both.
 */
struct structure {
    uint64_t schema;
    size_t size;
    const void *bytes;
};
#define PAYLOAD_TYPE_STRUCTURES 0xDFBD0009

/* Only NCCL's can be read without their schemas. It gives a range one. */
static void read_structure(struct spool_record *record, nvtxDomainHandle_t domain,
                           const struct structure *first, size_t count) {
    if (!domain || strcmp(((struct handle *)domain)->text, NCCL_DOMAIN) != 0 || !first ||
        count == 0 || !first->bytes || first->size > sizeof record->payload.words)
        return;
    record->payload.kind = SPOOL_STRUCTURE;
    record->payload.schema = (int64_t)first->schema;
    record->payload.size = (int64_t)first->size;
    memcpy(record->payload.words, first->bytes, first->size);
}

static void set_integer(struct spool_record *record, enum spool_payload_kind kind, int64_t value) {
    record->payload.kind = kind;
    record->payload.words[0] = value;
}

static void set_real(struct spool_record *record, double value) {
    record->payload.kind = SPOOL_REAL;
    memcpy(record->payload.words, &value, sizeof value);
}

static void read_payload(struct spool_record *record, nvtxDomainHandle_t domain,
                         const nvtxEventAttributes_t *event) {
    switch ((uint32_t)event->payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
        set_integer(record, SPOOL_UNSIGNED, event->payload.llValue);
        break;
    case NVTX_PAYLOAD_TYPE_INT64:
        set_integer(record, SPOOL_INTEGER, event->payload.llValue);
        break;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
        set_integer(record, SPOOL_INTEGER, event->payload.uiValue);
        break;
    case NVTX_PAYLOAD_TYPE_INT32:
        set_integer(record, SPOOL_INTEGER, event->payload.iValue);
        break;
    case NVTX_PAYLOAD_TYPE_DOUBLE:
        set_real(record, event->payload.dValue);
        break;
    case NVTX_PAYLOAD_TYPE_FLOAT:
        set_real(record, event->payload.fValue);
        break;
    case PAYLOAD_TYPE_STRUCTURES: /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        read_structure(record, domain, (const void *)(uintptr_t)event->payload.ullValue,
                       (size_t)event->reserved0);
        break;
    default:
        break;
    }
}

static struct spool_record payload_for(const struct spool_record *range) {
    return (struct spool_record){SPOOL_PAYLOAD, range->time_ns, .payload = {range->range.tid}};
}

static void put_with_payload(const struct spool_record *range, nvtxDomainHandle_t domain,
                             const nvtxEventAttributes_t *event) {
    if (event && event->size >= offsetof(nvtxEventAttributes_t, messageType) &&
        (event->category || event->payloadType)) {
        struct spool_record record = payload_for(range);
        record.payload.category = event->category;
        read_payload(&record, domain, event);
        session_put(&record);
    }
    session_put(range);
}

static bool is_capture_range(const char *name) {
    return name && session_capture_range() && strcmp(name, session_capture_range()) == 0;
}

static void domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    char *owned = NULL;
    struct spool_record record = record_of(SPOOL_MARK, domain, 0);
    record.text[0] = message_of(event, &owned);
    put_with_payload(&record, domain, event);
    free(owned);
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    int slot = slot_of(domain);
    int level = nesting.levels[slot];
    nesting.levels[slot] += level < INT32_MAX;
    char *owned = NULL;
    struct spool_record record = record_of(SPOOL_PUSH, domain, level);
    record.text[0] = message_of(event, &owned);
    if (!nesting.window_level && is_capture_range(record.text[0])) {
        nesting.window_slot = slot;
        nesting.window_level = level + 1;
        record.time_ns = session_window_edge(true);
    }
    put_with_payload(&record, domain, event);
    free(owned);
    return level;
}

/* NCCL describes a new communicator only at the end of the range that makes it. */
static int payload_pop(nvtxDomainHandle_t domain, const struct structure *first, size_t count) {
    int slot = slot_of(domain);
    if (nesting.levels[slot] == 0)
        return -1;
    int level = --nesting.levels[slot];
    struct spool_record record = record_of(SPOOL_POP, domain, level);
    if (nesting.window_level == level + 1 && nesting.window_slot == slot) {
        nesting.window_level = 0;
        record.time_ns = session_window_edge(false);
    }
    if (count > 0) {
        struct spool_record payload = payload_for(&record);
        read_structure(&payload, domain, first, count);
        session_put(&payload);
    }
    session_put(&record);
    return level;
}

static int domain_pop(nvtxDomainHandle_t domain) {
    return payload_pop(domain, NULL, 0);
}

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    static atomic_llong last_id;
    char *owned = NULL;
    struct spool_record record = record_of(SPOOL_START, domain, ++last_id);
    record.text[0] = message_of(event, &owned);
    bool is_window = is_capture_range(record.text[0]);
    if (is_window)
        record.time_ns = session_window_edge(true);
    put_with_payload(&record, domain, event);
    free(owned);
    return (uint64_t)record.range.key | (is_window ? WINDOW_BIT : 0);
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    struct spool_record record = record_of(SPOOL_STOP, domain, (int64_t)(id & ~WINDOW_BIT));
    if ((id & WINDOW_BIT) && session_capture_range())
        record.time_ns = session_window_edge(false);
    session_put(&record);
}

static void mark_ex(const nvtxEventAttributes_t *event) {
    domain_mark(NULL, event);
}

static void mark_a(const char *text) {
    nvtxEventAttributes_t event = event_of(text, NULL);
    domain_mark(NULL, &event);
}

static void mark_w(const wchar_t *text) {
    nvtxEventAttributes_t event = event_of(NULL, text);
    domain_mark(NULL, &event);
}

static int push_ex(const nvtxEventAttributes_t *event) {
    return domain_push(NULL, event);
}

static int push_a(const char *text) {
    nvtxEventAttributes_t event = event_of(text, NULL);
    return domain_push(NULL, &event);
}

static int push_w(const wchar_t *text) {
    nvtxEventAttributes_t event = event_of(NULL, text);
    return domain_push(NULL, &event);
}

static int pop(void) {
    return domain_pop(NULL);
}

static nvtxRangeId_t start_ex(const nvtxEventAttributes_t *event) {
    return domain_start(NULL, event);
}

static nvtxRangeId_t start_a(const char *text) {
    nvtxEventAttributes_t event = event_of(text, NULL);
    return domain_start(NULL, &event);
}

static nvtxRangeId_t start_w(const wchar_t *text) {
    nvtxEventAttributes_t event = event_of(NULL, text);
    return domain_start(NULL, &event);
}

static void end(nvtxRangeId_t id) {
    domain_end(NULL, id);
}

static void name_thread_a(uint32_t tid, const char *name) {
    session_put(&(struct spool_record){
        SPOOL_THREAD_NAME, spool_now(), {name}, .thread = {getpid(), tid, NAMING_NVTX}});
}

static void name_thread_w(uint32_t tid, const wchar_t *wide) {
    char *name = narrow(wide);
    name_thread_a(tid, name);
    free(name);
}

static void name_stream_a(const void *stream, const char *name) {
    session_put(&(struct spool_record){
        SPOOL_STREAM_NAME, spool_now(), {name}, .number = (int64_t)(intptr_t)stream});
}

static void name_stream_w(const void *stream, const wchar_t *wide) {
    char *name = narrow(wide);
    name_stream_a(stream, name);
    free(name);
}

static nvtxStringHandle_t register_a(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return (nvtxStringHandle_t)handle_of(text);
}

static nvtxStringHandle_t register_w(nvtxDomainHandle_t domain, const wchar_t *wide) {
    char *text = narrow(wide);
    nvtxStringHandle_t string = register_a(domain, text);
    free(text);
    return string;
}

static nvtxDomainHandle_t create_domain_a(const char *name) {
    static atomic_int last_slot;
    struct handle *domain = handle_of(name);
    int none = 0;
    if (domain && atomic_load(&domain->domain_slot) == none) {
        int slot = ++last_slot;
        atomic_compare_exchange_strong(&domain->domain_slot, &none,
                                       slot < DOMAIN_SLOTS ? slot : DOMAIN_SLOTS - 1);
    }
    return (nvtxDomainHandle_t)domain;
}

static nvtxDomainHandle_t create_domain_w(const wchar_t *wide) {
    char *name = narrow(wide);
    nvtxDomainHandle_t domain = create_domain_a(name);
    free(name);
    return domain;
}

#define HOOK(module, name, function)                                                               \
    { NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)(function) }

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} hooks[] = {
    HOOK(CORE, MarkEx, mark_ex),
    HOOK(CORE, MarkA, mark_a),
    HOOK(CORE, MarkW, mark_w),
    HOOK(CORE, RangeStartEx, start_ex),
    HOOK(CORE, RangeStartA, start_a),
    HOOK(CORE, RangeStartW, start_w),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE, RangePushEx, push_ex),
    HOOK(CORE, RangePushA, push_a),
    HOOK(CORE, RangePushW, push_w),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE, NameOsThreadA, name_thread_a),
    HOOK(CORE, NameOsThreadW, name_thread_w),
    HOOK(CORE2, DomainMarkEx, domain_mark),
    HOOK(CORE2, DomainRangeStartEx, domain_start),
    HOOK(CORE2, DomainRangeEnd, domain_end),
    HOOK(CORE2, DomainRangePushEx, domain_push),
    HOOK(CORE2, DomainRangePop, domain_pop),
    HOOK(CORE2, DomainRegisterStringA, register_a),
    HOOK(CORE2, DomainRegisterStringW, register_w),
    HOOK(CORE2, DomainCreateA, create_domain_a),
    HOOK(CORE2, DomainCreateW, create_domain_w),
    HOOK(CUDA, NameCuStreamA, name_stream_a),
    HOOK(CUDA, NameCuStreamW, name_stream_w),
    HOOK(CUDART, NameCudaStreamA, name_stream_a),
    HOOK(CUDART, NameCudaStreamW, name_stream_w),
};

/* NVTX calls this once for each executable or library that uses it. */
EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || !session_load())
        return 0;
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) && table &&
            hooks[i].id < size && table[hooks[i].id])
            *table[hooks[i].id] = hooks[i].function;
    }
    return 1;
}

/* Other events of the payload extension are recorded without their payloads, and so without names.
 * They must still take their place among the others: any pop may end such a push. */
static void payload_mark(nvtxDomainHandle_t domain) {
    domain_mark(domain, NULL);
}

static int payload_push(nvtxDomainHandle_t domain) {
    return domain_push(domain, NULL);
}

static nvtxRangeId_t payload_start(nvtxDomainHandle_t domain) {
    return domain_start(domain, NULL);
}

/* NVTX 3.2.0 and 3.2.1 break unless a tool answers this. */
static uint8_t domain_is_enabled(void) {
    return 1;
}

/* nvtxExtModuleInfo_t, which older headers lack. */
struct extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
};

EXPORTED int InitializeInjectionNvtxExtension(struct extension *extension);

int InitializeInjectionNvtxExtension(struct extension *extension) {
    enum {
        PAYLOAD_MODULE = 2,
        FIRST_EVENT_SLOT = 2
    };
    const intptr_t functions[] = {(intptr_t)payload_mark, (intptr_t)payload_push,
                                  (intptr_t)payload_pop,  (intptr_t)payload_start,
                                  (intptr_t)domain_end,   (intptr_t)domain_is_enabled};
    if (!session_load() || extension->module != PAYLOAD_MODULE || extension->segment_count == 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (FIRST_EVENT_SLOT + i < extension->segments->slot_count)
            extension->segments->slots[FIRST_EVENT_SLOT + i] = functions[i];
    return 1;
}
