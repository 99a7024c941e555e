#include "report/json.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

/* Controls are escaped even where JSON allows them, as it often ends up on a terminal. */
static bool needs_escape(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || text_is_reordered_by(code);
}

static void write_string(FILE *out, const char *text) {
    fputc('"', out);
    const char *plain = text;
    int32_t code = 0;
    for (size_t size; (size = text_decode(text, &code)); text += size) {
        if (!needs_escape(code) && code != '"' && code != '\\')
            continue;
        fwrite(plain, 1, (size_t)(text - plain), out);
        plain = text + size;
        if (needs_escape(code))
            fprintf(out, "\\u%04x", code < 0 ? 0xfffdU : (unsigned)code);
        else
            fprintf(out, "\\%c", (char)code);
    }
    fputs(plain, out);
    fputc('"', out);
}

static void begin_value(struct json *json, const char *key) {
    if (json->needs_comma)
        fputs(json->flat_depth ? ", " : ",", json->out);
    if (json->depth && !json->flat_depth)
        fprintf(json->out, "\n%*s", json->depth, "");
    if (key) {
        write_string(json->out, key);
        fputs(": ", json->out);
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc(bracket, json->out);
    json->depth++;
    json->needs_comma = false;
}

void json_open_flat(struct json *json, const char *key, char bracket) {
    json_open(json, key, bracket);
    json->flat_depth = json->flat_depth ? json->flat_depth : json->depth;
}

void json_close(struct json *json, char bracket) {
    if (json->needs_comma && !json->flat_depth)
        fprintf(json->out, "\n%*s", json->depth - 1, "");
    if (json->flat_depth == json->depth)
        json->flat_depth = 0;
    fputc(bracket, json->out);
    json->needs_comma = --json->depth > 0;
    if (json->depth == 0)
        fputc('\n', json->out);
}

void json_literal(struct json *json, const char *key, const char *literal) {
    begin_value(json, key);
    fputs(literal, json->out);
}

void json_text(struct json *json, const char *key, const char *text) {
    json_literal(json, key, text ? "" : "null");
    if (text)
        write_string(json->out, text);
}

void json_integer(struct json *json, const char *key, int64_t value) {
    json_literal(json, key, value == UNKNOWN ? "null" : "");
    if (value != UNKNOWN)
        fprintf(json->out, "%lld", (long long)value);
}

void json_real(struct json *json, const char *key, double value) {
    json_literal(json, key, isfinite(value) ? "" : "null");
    if (isfinite(value))
        fprintf(json->out, "%.15g", value);
}

void json_boolean(struct json *json, const char *key, bool value) {
    json_literal(json, key, value ? "true" : "false");
}
