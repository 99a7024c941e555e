#include "trace/message.h"

#include "base/array.h"

#include <string.h>

#define FIELD(member, kind)                                                                        \
    { #member, kind, offsetof(struct message, member) }

static const struct message_field {
    const char *name;
    enum attribute_kind kind;
    size_t offset;
} fields[] = {
    FIELD(operation, ATTRIBUTE_TEXT),
    FIELD(bytes, ATTRIBUTE_INTEGER),
    FIELD(group, ATTRIBUTE_TEXT),
    FIELD(group_size, ATTRIBUTE_INTEGER),
    FIELD(group_rank, ATTRIBUTE_INTEGER),
    FIELD(root, ATTRIBUTE_INTEGER),
    FIELD(to, ATTRIBUTE_INTEGER),
    FIELD(from, ATTRIBUTE_INTEGER),
    FIELD(tag, ATTRIBUTE_INTEGER),
    FIELD(number, ATTRIBUTE_INTEGER),
    FIELD(receive_tag, ATTRIBUTE_INTEGER),
    FIELD(receive_number, ATTRIBUTE_INTEGER),
    FIELD(receive_bytes, ATTRIBUTE_INTEGER),
    FIELD(calls, ATTRIBUTE_INTEGER),
    FIELD(unfinished, ATTRIBUTE_INTEGER),
};
_Static_assert(COUNT_OF(fields) == MESSAGE_ATTRIBUTES, "one attribute for each field");

static const char **text_of(struct message *message, const struct message_field *field) {
    return (const char **)((char *)message + field->offset);
}

static int64_t *integer_of(struct message *message, const struct message_field *field) {
    return (int64_t *)((char *)message + field->offset);
}

struct message message_unknown(void) {
    struct message message = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].kind == ATTRIBUTE_INTEGER)
            *integer_of(&message, &fields[i]) = UNKNOWN;
    return message;
}

size_t message_to_attributes(const struct message *message,
                             struct attribute attributes[MESSAGE_ATTRIBUTES]) {
    struct message copy = *message;
    size_t count = 0;
    for (const struct message_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->kind == ATTRIBUTE_TEXT && *text_of(&copy, field))
            attributes[count++] =
                (struct attribute){field->name, field->kind, .text = *text_of(&copy, field)};
        else if (field->kind == ATTRIBUTE_INTEGER && *integer_of(&copy, field) != UNKNOWN)
            attributes[count++] =
                (struct attribute){field->name, field->kind, .integer = *integer_of(&copy, field)};
    }
    return count;
}

static void take_attribute(struct message *message, const struct attribute *attribute) {
    for (const struct message_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->kind != attribute->kind || strcmp(field->name, attribute->name) != 0)
            continue;
        if (field->kind == ATTRIBUTE_TEXT)
            *text_of(message, field) = attribute->text;
        else
            *integer_of(message, field) = attribute->integer;
    }
}

struct message message_from_attributes(const struct attribute *attributes, size_t count) {
    struct message message = message_unknown();
    for (size_t i = 0; i < count; i++)
        take_attribute(&message, &attributes[i]);
    return message;
}
