/* The lanes that hold a GPU's sensors. docs/sensors.md describes them to users.
 *
 * Each is a LANE_COUNTER with a device, on any one process that uses that device. The lane and its
 * EVENT_COUNTER type have the name below, and the type's `domain` is the unit. As in every counter,
 * `value` is in thousandths of the unit: 1,980 MHz is 1980000.
 *
 * An event starts when its reading was taken and ends at the next reading, so a lane needs two
 * readings to have an event. Equal readings in a row may be one event, except of the energy. Where
 * a reading failed, or none was taken, there is no event: never a 0. The figures are of the whole
 * GPU, whoever caused them. Ranks that share a GPU may each have the lanes; they are counted once.
 */
#ifndef TRACE_SENSORS_H
#define TRACE_SENSORS_H

/* The clock of the multiprocessors. */
#define SENSOR_CLOCK "SM clock"
#define SENSOR_CLOCK_UNIT "MHz"

/* What the board draws: the instant reading where there is one, else the driver's average. */
#define SENSOR_POWER "Power"
#define SENSOR_POWER_UNIT "W"

#define SENSOR_TEMPERATURE "Temperature"
#define SENSOR_TEMPERATURE_UNIT "C"

/* Of all processes, where DEVICE_MEMORY_LANE has the allocations of one. */
#define SENSOR_MEMORY "Memory in use"
#define SENSOR_MEMORY_UNIT "B"

/* A set of `enum throttle_reason`, as the driver gave it, and like any value times 1,000. A reading
 * of no reason is an event of value 0. */
#define SENSOR_THROTTLE "Throttled"
#define SENSOR_THROTTLE_UNIT "reasons"

/* The GPU's own meter at the event's start: a total that never falls, from any origin. Only
 * differences mean anything, also across a gap. It may be read less often than the others. The
 * last reading is an event too, of any length, even none. */
#define SENSOR_ENERGY "Energy"
#define SENSOR_ENERGY_UNIT "J"

/* How many processes that are no part of this job have a context on the GPU. The job's other ranks
 * and an MPS server do not count. Where that cannot be told, as when the driver's process ids are
 * of another namespace, give the least that is certain, or no event. */
#define SENSOR_OTHERS "Other jobs"
#define SENSOR_OTHERS_UNIT "processes"

/* The bits are NVML's nvmlClocksEventReason. */
enum throttle_reason {
    THROTTLE_IDLE = 0x1,              /* nothing runs: no throttling */
    THROTTLE_CLOCK_SETTING = 0x2,     /* somebody chose the clock: no throttling */
    THROTTLE_POWER_CAP = 0x4,         /* the driver keeps to the power limit */
    THROTTLE_HARDWARE = 0x8,          /* halved or worse, for heat or power */
    THROTTLE_SYNC_BOOST = 0x10,       /* held to the clock of another GPU */
    THROTTLE_HEAT = 0x20,             /* the driver keeps to the highest working temperature */
    THROTTLE_HARDWARE_HEAT = 0x40,    /* comes with THROTTLE_HARDWARE */
    THROTTLE_POWER_BRAKE = 0x80,      /* the power supply asked; comes with THROTTLE_HARDWARE */
    THROTTLE_DISPLAY_SETTING = 0x100, /* no throttling */
};

#endif
