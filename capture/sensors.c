#include "capture/sensors.h"

#include "base/array.h"
#include "base/file.h"
#include "base/number.h"
#include "capture/nvml.h"
#include "capture/tenants.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    PERIOD_NS = 250000000,
    SLOW_EVERY = 4,       /* readings. The energy takes milliseconds, thirty times the others */
    TIMELY_NS = 50000000, /* a last reading may come so long after the end that it stands for */
    END_PATIENCE_SECONDS = 2,
    MOST_GPUS = 256,
};

struct gpu {
    struct spool_gpu user;   /* the first process that used it */
    struct nvml_gpu *handle; /* NULL until this recorder reads it */
    bool is_refused;
    int claim_fd; /* or -1 */
    struct tenants tenants;
    struct reading {
        int64_t time_ns, value; /* none while the time is 0 */
    } last[SPOOL_SENSOR_COUNT];
};

struct sensors {
    pthread_t thread;
    pthread_mutex_t lock; /* over the next four */
    pthread_cond_t has_news;
    struct spool_window window;
    bool should_stop;
    ARRAY(struct spool_record *) unwritten;

    /* The thread's own. */
    char *spool, *job, *gpus_path;
    int64_t gpus_read;
    ARRAY(struct gpu) gpus;
    struct nvml *nvml;
    bool is_refused;
    int64_t readings; /* in this window; 0 between windows */
};

static void put(struct sensors *sensors, const struct spool_record *record) {
    struct spool_record *copy = spool_record_copy(record);
    pthread_mutex_lock(&sensors->lock);
    if (copy)
        array_push(&sensors->unwritten, copy);
    pthread_mutex_unlock(&sensors->lock);
}

static struct spool_record note_of(const char *text) {
    return (struct spool_record){SPOOL_NOTE, spool_now(), {text}, .number = SPOOL_INFO};
}

static void note_failure(struct sensors *sensors, struct error *error) {
    char *text = xasprintf("no GPU sensors were recorded: %s", error->message);
    struct spool_record note = note_of(text);
    put(sensors, &note);
    free(text);
    error_clear(error);
}

static void take_user(struct sensors *sensors, const struct spool_gpu *user) {
    struct gpu *gpu = NULL;
    array_for_each (known, &sensors->gpus)
        if (strcmp(known->user.uuid, user->uuid) == 0)
            gpu = known;
    if (!gpu && sensors->gpus.count < MOST_GPUS) {
        array_push(&sensors->gpus, (struct gpu){*user, .claim_fd = -1,
                                                .tenants = {sensors->spool, sensors->job != NULL}});
        gpu = array_last(&sensors->gpus);
    }
    if (gpu)
        map_put(&gpu->tenants.own, user->pid);
}

static void find_gpus(struct sensors *sensors) {
    int fd = open(sensors->gpus_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    struct spool_gpu user;
    while (file_read_at(fd, &user, sizeof user, sensors->gpus_read) == (ssize_t)sizeof user) {
        sensors->gpus_read += (int64_t)sizeof user;
        user.uuid[sizeof user.uuid - 1] = '\0';
        take_user(sensors, &user);
    }
    close(fd);
}

/* A name among the machine's abstract sockets is a lock that needs no file, and that the kernel
 * frees when its holder ends. Nothing listens on it. False if another rank has it. */
static bool claim(const struct sensors *sensors, struct gpu *gpu) {
    int fd = sensors->job ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return true;
    struct sockaddr_un address = {AF_UNIX};
    (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "cuview-sensors-%llx-%s",
                   (unsigned long long)spool_checksum(sensors->job, strlen(sensors->job)),
                   gpu->user.uuid);
    if (bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 && errno == EADDRINUSE) {
        close(fd);
        return false;
    }
    gpu->claim_fd = fd;
    return true;
}

static void take_up(struct sensors *sensors, struct gpu *gpu) {
    if (gpu->handle || gpu->is_refused || sensors->is_refused || !claim(sensors, gpu))
        return;
    struct error error = {0};
    if (!sensors->nvml)
        sensors->nvml = nvml_open(&error);
    sensors->is_refused = !sensors->nvml;
    gpu->handle = sensors->nvml ? nvml_find(sensors->nvml, gpu->user.uuid, &error) : NULL;
    gpu->is_refused = !gpu->handle;
    if (gpu->is_refused)
        note_failure(sensors, &error);
}

static int64_t read_sensor(const struct sensors *sensors, struct gpu *gpu,
                           enum spool_sensor sensor) {
    if (sensor != SPOOL_OTHER_JOBS)
        return nvml_read(sensors->nvml, gpu->handle, sensor);
    int64_t pids[NVML_MOST_PROCESSES];
    int count = nvml_processes(sensors->nvml, gpu->handle, pids);
    int64_t others = count < 0 ? UNKNOWN : tenants_count_others(&gpu->tenants, pids, (size_t)count);
    return others == UNKNOWN ? UNKNOWN : others * 1000;
}

/* Each reading holds until the next, and so is written then. */
static void replace_reading(struct sensors *sensors, struct gpu *gpu, enum spool_sensor sensor,
                            struct reading next) {
    const struct reading *last = &gpu->last[sensor];
    if (last->time_ns && last->value != UNKNOWN && next.time_ns >= last->time_ns)
        put(sensors, &(struct spool_record){SPOOL_SENSOR,
                                            last->time_ns,
                                            {gpu->user.uuid},
                                            .sensor = {next.time_ns - last->time_ns, gpu->user.pid,
                                                       gpu->user.ordinal, sensor, last->value}});
    gpu->last[sensor] = next;
}

static void take_readings(struct sensors *sensors) {
    bool is_slow_turn = sensors->readings++ % SLOW_EVERY == 0;
    if (is_slow_turn || sensors->gpus.count == 0)
        find_gpus(sensors);
    array_for_each (gpu, &sensors->gpus) {
        take_up(sensors, gpu);
        for (int sensor = 0; gpu->handle && sensor < SPOOL_SENSOR_COUNT; sensor++) {
            if (sensor >= SPOOL_ENERGY && !is_slow_turn && gpu->last[sensor].time_ns)
                continue;
            int64_t time_ns = spool_now();
            replace_reading(sensors, gpu, sensor,
                            (struct reading){time_ns, read_sensor(sensors, gpu, sensor)});
        }
    }
}

/* The energy's last reading is an event of no length. */
static void end_readings(struct sensors *sensors, int64_t end_ns) {
    bool is_timely = llabs(spool_now() - end_ns) < TIMELY_NS;
    array_for_each (gpu, &sensors->gpus) {
        if (gpu->last[SPOOL_ENERGY].time_ns && is_timely)
            replace_reading(sensors, gpu, SPOOL_ENERGY,
                            (struct reading){end_ns, read_sensor(sensors, gpu, SPOOL_ENERGY)});
        for (int sensor = 0; sensor < SPOOL_SENSOR_COUNT; sensor++)
            replace_reading(sensors, gpu, sensor, (struct reading){end_ns, UNKNOWN});
        memset(gpu->last, 0, sizeof gpu->last);
    }
    sensors->readings = 0;
}

/* Returns when the next turn is due. `*due_ns` is when the next readings are. */
static int64_t take_turn(struct sensors *sensors, struct spool_window window, int64_t *due_ns) {
    int64_t now_ns = spool_now();
    if (now_ns < window.from_ns || now_ns >= window.to_ns) {
        if (sensors->readings > 0)
            end_readings(sensors, min_i64(now_ns, window.to_ns));
        return now_ns < window.from_ns ? window.from_ns : INT64_MAX;
    }
    if (sensors->readings == 0 || now_ns >= *due_ns || *due_ns - now_ns > PERIOD_NS) {
        take_readings(sensors);
        *due_ns = spool_now() + PERIOD_NS;
    }
    return min_i64(*due_ns, window.to_ns);
}

static bool is_same(struct spool_window a, struct spool_window b) {
    return a.from_ns == b.from_ns && a.to_ns == b.to_ns;
}

static void *run(void *context) {
    struct sensors *sensors = context;
    int64_t due_ns = 0;
    pthread_mutex_lock(&sensors->lock);
    while (!sensors->should_stop) {
        struct spool_window window = sensors->window;
        pthread_mutex_unlock(&sensors->lock);
        int64_t next_ns = take_turn(sensors, window, &due_ns);
        pthread_mutex_lock(&sensors->lock);
        if (!sensors->should_stop && is_same(window, sensors->window))
            pthread_cond_timedwait(&sensors->has_news, &sensors->lock,
                                   &(struct timespec){next_ns / 1000000000, next_ns % 1000000000});
    }
    int64_t end_ns = sensors->window.to_ns;
    pthread_mutex_unlock(&sensors->lock);
    end_readings(sensors, end_ns);
    nvml_close(sensors->nvml);
    return NULL;
}

static void free_sensors(struct sensors *sensors) {
    array_for_each (gpu, &sensors->gpus) {
        if (gpu->claim_fd >= 0)
            close(gpu->claim_fd);
        tenants_free(&gpu->tenants);
    }
    array_free(&sensors->gpus);
    array_free(&sensors->unwritten);
    free(sensors->spool);
    free(sensors->job);
    free(sensors->gpus_path);
    free(sensors);
}

struct sensors *sensors_start(const char *spool, const char *job) {
    struct sensors *sensors = xmalloc(sizeof *sensors);
    *sensors = (struct sensors){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_news = PTHREAD_COND_INITIALIZER,
                                .spool = xstrdup(spool),
                                .job = job ? xstrdup(job) : NULL,
                                .gpus_path = xasprintf("%s/" SPOOL_GPUS_FILE, spool)};
    int fd = open(sensors->gpus_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd >= 0 && close(fd) == 0 && pthread_create(&sensors->thread, NULL, run, sensors) == 0)
        return sensors;
    free_sensors(sensors);
    return NULL;
}

void sensors_want(struct sensors *sensors, struct spool_window window) {
    if (!sensors)
        return;
    pthread_mutex_lock(&sensors->lock);
    if (!is_same(window, sensors->window))
        pthread_cond_signal(&sensors->has_news);
    sensors->window = window;
    pthread_mutex_unlock(&sensors->lock);
}

void sensors_step(struct sensors *sensors, struct spool_output *output) {
    if (!sensors || pthread_mutex_trylock(&sensors->lock) != 0)
        return;
    array_for_each (record, &sensors->unwritten) {
        spool_output_put(output, *record);
        free(*record);
    }
    sensors->unwritten.count = 0;
    pthread_mutex_unlock(&sensors->lock);
}

void sensors_finish(struct sensors *sensors, int64_t end_ns, struct spool_output *output) {
    if (!sensors)
        return;
    pthread_mutex_lock(&sensors->lock);
    sensors->window.to_ns = min_i64(sensors->window.to_ns, end_ns);
    sensors->should_stop = true;
    pthread_cond_signal(&sensors->has_news);
    pthread_mutex_unlock(&sensors->lock);
    struct timespec limit = {0};
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += END_PATIENCE_SECONDS;
    bool has_ended = pthread_timedjoin_np(sensors->thread, NULL, &limit) == 0;
    sensors_step(sensors, output);
    if (has_ended) {
        free_sensors(sensors);
        return;
    }
    pthread_detach(sensors->thread); /* and what it uses is left to it */
    struct spool_record note = note_of("the GPU's sensors stop early: NVML did not answer");
    spool_output_put(output, &note);
}
