#include "importers/spool/readings.h"

#include "importers/spool/ids.h"
#include "trace/sensors.h"

enum {
    MOST_LANES = TRACE_MAX_LANES / 2
};

static const struct sensor_lane {
    const char *name, *unit;
} sensor_lanes[SPOOL_SENSOR_COUNT] = {
    [SPOOL_CLOCK] = {SENSOR_CLOCK, SENSOR_CLOCK_UNIT},
    [SPOOL_POWER] = {SENSOR_POWER, SENSOR_POWER_UNIT},
    [SPOOL_TEMPERATURE] = {SENSOR_TEMPERATURE, SENSOR_TEMPERATURE_UNIT},
    [SPOOL_MEMORY_USED] = {SENSOR_MEMORY, SENSOR_MEMORY_UNIT},
    [SPOOL_THROTTLE] = {SENSOR_THROTTLE, SENSOR_THROTTLE_UNIT},
    [SPOOL_ENERGY] = {SENSOR_ENERGY, SENSOR_ENERGY_UNIT},
    [SPOOL_OTHER_JOBS] = {SENSOR_OTHERS, SENSOR_OTHERS_UNIT},
};

/* The key is the one by which processes share a GPU. They describe it when they first use it. */
static uint32_t device_of(struct spool *spool, const struct spool_item *item) {
    uint32_t id = writer_device(spool->writer, -(int64_t)item->text_id[0]);
    struct device *device = writer_edit_device(spool->writer, id);
    if (!device->host) {
        device->ordinal = (uint32_t)item->record.sensor.ordinal;
        device->host = writer_text(spool->writer, spool_text(spool, spool->source->host));
        device->uuid = writer_text(spool->writer, item->record.text[0]);
    }
    return id;
}

/* 0 once there are too many. */
static uint32_t lane_of(struct spool *spool, const struct spool_item *item, const char *name) {
    int64_t key[] = {LANE_COUNTER, item->text_id[0], (intptr_t)name};
    if (spool->lane_count >= MOST_LANES && !interner_find(&spool->lanes.keys, key, sizeof key))
        return 0;
    uint32_t *lane = id_cache_slot(&spool->lanes, key, sizeof key);
    if (!*lane) {
        spool->lane_count++;
        *lane = writer_device_lane(spool->writer, LANE_COUNTER,
                                   spool_process(spool, item->record.sensor.pid),
                                   device_of(spool, item), UNKNOWN, UNKNOWN, name);
    }
    return *lane;
}

void spool_take_reading(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    int64_t sensor = record->sensor.sensor;
    int64_t end_ns = spool_end_of(record->time_ns, record->sensor.duration_ns);
    /* The meter's value is that of the event's start, which therefore must not be moved. */
    int64_t wanted_until_ns = sensor == SPOOL_ENERGY ? record->time_ns : end_ns;
    if (sensor < 0 || sensor >= SPOOL_SENSOR_COUNT || !record->text[0] || end_ns == UNKNOWN ||
        !spool_windows_touch(&spool->windows, record->time_ns, wanted_until_ns))
        return;
    const struct sensor_lane *lane = &sensor_lanes[sensor];
    uint32_t unit = intern_text(&spool->unpacker.texts, lane->unit);
    spool_add_clipped(
        spool, (struct new_event){lane_of(spool, item, lane->name),
                                  spool_type(spool, EVENT_COUNTER, STYLE_NONE, lane->name, unit),
                                  record->time_ns, end_ns, 0, record->sensor.thousandths});
}
