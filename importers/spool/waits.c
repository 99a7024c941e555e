#include "importers/spool/waits.h"

#include "importers/common/cupti.h"

struct named_stream *spool_stream_with_handle(const struct spool_source *source, int64_t handle) {
    const int64_t *place = map_find(&source->stream_places, handle);
    return place ? &source->streams.items[*place - 1] : NULL;
}

int64_t spool_event_id(struct spool_source *source, int64_t handle, bool records) {
    int64_t *id = map_put(&source->event_ids, handle);
    if (!*id)
        *id = (int64_t)source->event_ids.count;
    if (records)
        *id = llabs(*id);
    return max_i64(*id, 0);
}

static void renew_event(struct spool_source *source, int64_t handle) {
    int64_t *id = map_find(&source->event_ids, handle);
    if (id)
        *id = -llabs(*id);
}

static struct wait_target stream_target(const struct spool_source *source,
                                        const struct spool_stream *stream) {
    const struct named_stream *known = spool_stream_with_handle(source, stream->handle);
    if (stream->handle && !known)
        return wait_target_unknown();
    stream = known ? &known->stream : stream;
    return (struct wait_target){.context = stream->context, .stream = stream->id, .event = UNKNOWN};
}

uint32_t spool_take_named(struct spool *spool, const struct spool_record *record) {
    struct wait_target target = wait_target_unknown();
    if (record->naming.what == SPOOL_NAMES_STREAM)
        target = stream_target(spool->source, &record->naming.stream);
    else if (record->naming.what == SPOOL_NAMES_CONTEXT)
        target.context = record->naming.stream.context;
    else if (record->naming.what == SPOOL_NAMES_EVENT)
        target.event = spool_event_id(spool->source, record->naming.event, false);
    else if (record->naming.what == SPOOL_NAMES_NEW_EVENT)
        renew_event(spool->source, record->naming.event);
    return cupti_target_attributes(spool->writer, &target);
}
