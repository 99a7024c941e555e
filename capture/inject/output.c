/* Packs records into chunks, and appends them to a spool file. */
#include "capture/inject/output.h"

#include "capture/inject/placement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    CHUNK_TARGET = 256 << 10,
    TEXT_SLOTS = 1 << 14,
    TEXT_BYTES = 4 << 20,
};

struct text_slot {
    uint32_t id; /* 0 while it is free */
    uint32_t hash, offset, size;
};

struct spool_output {
    char *path;
    int64_t offset;              /* where the last whole chunk ends */
    struct spool_losses pending; /* in the chunk being built */
    struct spool_losses lost;    /* before it */
    int failure;                 /* an errno, since the last flush */
    size_t size;
    uint32_t text_count, text_size;
    struct spool_history history;
    struct text_slot slots[TEXT_SLOTS];
    char texts[TEXT_BYTES];
    unsigned char chunk[SPOOL_MAX_CHUNK];
};

static void put_varint(struct spool_output *output, uint64_t value) {
    unsigned char *next = output->chunk + output->size;
    for (; value >= 0x80; value >>= 7)
        *next++ = (unsigned char)(value | 0x80);
    *next++ = (unsigned char)value;
    output->size = (size_t)(next - output->chunk);
}

static void forget_texts(struct spool_output *output) {
    memset(output->slots, 0, sizeof output->slots);
    output->text_count = output->text_size = 0;
    put_varint(output, SPOOL_FORGET);
}

/* The text's id, after defining it where it is new. */
static uint32_t put_text(struct spool_output *output, const char *text) {
    if (!text)
        return 0;
    uint32_t size = (uint32_t)strnlen(text, SPOOL_MAX_TEXT);
    uint32_t hash = (uint32_t)spool_checksum(text, size);
    size_t index = hash % TEXT_SLOTS;
    for (; output->slots[index].id; index = (index + 1) % TEXT_SLOTS) {
        const struct text_slot *slot = &output->slots[index];
        if (slot->hash == hash && slot->size == size &&
            memcmp(output->texts + slot->offset, text, size) == 0)
            return slot->id;
    }
    output->slots[index] = (struct text_slot){++output->text_count, hash, output->text_size, size};
    memcpy(output->texts + output->text_size, text, size);
    output->text_size += size;
    put_varint(output, SPOOL_TEXT);
    put_varint(output, size);
    memcpy(output->chunk + output->size, text, size);
    output->size += size;
    return output->text_count;
}

/* How a record differs from the previous one of its kind. */
struct changes {
    uint64_t mask;
    size_t count;
    uint64_t differences[SPOOL_HEAD_VALUES + SPOOL_MAX_FIELDS]; /* with the sign in bit 0 */
};

/* Compares the values with the previous ones from `first` on, and replaces those. */
static inline void find_changes(struct changes *changes, uint64_t *previous, size_t first,
                                const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = (uint64_t)values[i] - previous[first + i];
        if (!difference)
            continue;
        changes->mask |= UINT64_C(1) << (first + i);
        changes->differences[changes->count++] = (difference << 1) ^ (0 - (difference >> 63));
        previous[first + i] = (uint64_t)values[i];
    }
}

static void pack_record(struct spool_output *output, const struct spool_record *record) {
    if (output->text_count > TEXT_SLOTS / 2 || output->text_size > TEXT_BYTES - 2 * SPOOL_MAX_TEXT)
        forget_texts(output);
    int64_t head[SPOOL_HEAD_VALUES] = {record->time_ns};
    head[1] = put_text(output, record->text[0]);
    head[2] = put_text(output, record->text[1]);
    uint64_t *previous = output->history.values[record->kind];
    struct changes changes;
    changes.mask = changes.count = 0;
    find_changes(&changes, previous, 0, head, SPOOL_HEAD_VALUES);
    find_changes(&changes, previous, SPOOL_HEAD_VALUES, record->fields,
                 spool_field_count(record->kind));
    put_varint(output, record->kind);
    put_varint(output, changes.mask);
    for (size_t i = 0; i < changes.count; i++)
        put_varint(output, changes.differences[i]);
}

static bool write_all(int fd, const unsigned char *bytes, size_t size, int64_t offset) {
    while (size > 0) {
        ssize_t written = pwrite(fd, bytes, size, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes += written;
        offset += written;
        size -= (size_t)written;
    }
    return true;
}

static bool append_chunk(const struct spool_output *output) {
    /* Writing past the limit on file size would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)output->offset + output->size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    int fd = open(output->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write_all(fd, output->chunk, output->size, output->offset);
    int cause = errno;
    bool trimmed = written || ftruncate(fd, output->offset) == 0;
    if (close(fd) != 0 && written) /* NFS reports a full disk only now */
        return false;
    errno = cause;
    return written && trimmed;
}

static void write_chunk(struct spool_output *output) {
    struct spool_chunk_header header = {SPOOL_MAGIC, (uint32_t)(output->size - sizeof header), 0};
    header.checksum = spool_checksum(output->chunk + sizeof header, header.size);
    memcpy(output->chunk, &header, sizeof header);
    bool written = append_chunk(output);
    if (written) {
        output->offset += (int64_t)output->size;
        output->lost = (struct spool_losses){0};
    } else {
        output->failure = errno ? errno : EIO;
        spool_losses_add(&output->lost, output->pending);
    }
    output->pending = (struct spool_losses){0};
    output->size = sizeof header;
    memset(&output->history, 0, sizeof output->history);
    if (!written) {
        forget_texts(output);
        struct spool_record loss = spool_lost(LOSS_DISK, output->lost);
        pack_record(output, &loss);
    }
}

void spool_output_put(struct spool_output *output, const struct spool_record *record) {
    /* The last record gets a chunk of its own, which may fit on a disk that took nothing else. */
    if (record->kind == SPOOL_END && output->pending.records > 0)
        write_chunk(output);
    pack_record(output, record);
    struct spool_losses at_stake = {1, record->time_ns, record->time_ns};
    if (record->kind == SPOOL_LOST)
        at_stake =
            (struct spool_losses){record->lost.records, record->lost.from_ns, record->lost.to_ns};
    spool_losses_add(&output->pending, at_stake);
    if (output->size >= CHUNK_TARGET)
        write_chunk(output);
}

bool spool_output_flush(struct spool_output *output) {
    if (output->size > sizeof(struct spool_chunk_header))
        write_chunk(output);
    errno = output->failure;
    output->failure = 0;
    return errno == 0;
}

struct spool_output *spool_output_create(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    close(fd);
    struct spool_output *output = calloc(1, sizeof *output);
    if (!output)
        return NULL;
    output->size = sizeof(struct spool_chunk_header);
    output->path = strdup(path);
    struct utsname machine = {0};
    uname(&machine);
    struct placement placement = placement_from_environment();
    spool_output_put(output,
                     &(struct spool_record){
                         SPOOL_SOURCE,
                         spool_now(),
                         {machine.nodename, program_invocation_short_name},
                         .source = {SPOOL_VERSION, getpid(), placement.rank, placement.ranks},
                     });
    if (output->path && spool_output_flush(output))
        return output;
    int cause = errno;
    spool_output_free(output);
    errno = cause;
    return NULL;
}

void spool_output_touch(const struct spool_output *output) {
    utimensat(AT_FDCWD, output->path, NULL, 0);
}

void spool_output_free(struct spool_output *output) {
    if (output)
        free(output->path);
    free(output);
}

struct spool_record *spool_record_copy(const struct spool_record *record) {
    size_t sizes[2];
    for (int i = 0; i < 2; i++)
        sizes[i] = record->text[i] ? strlen(record->text[i]) + 1 : 0;
    struct spool_record *copy = malloc(sizeof *copy + sizes[0] + sizes[1]);
    if (!copy)
        return NULL;
    *copy = *record;
    char *room = (char *)(copy + 1);
    for (int i = 0; i < 2; room += sizes[i++])
        if (record->text[i])
            copy->text[i] = memcpy(room, record->text[i], sizes[i]);
    return copy;
}
