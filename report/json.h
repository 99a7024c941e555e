/* Writes JSON as it goes. Each `key` is NULL for an item of an array, or at the top. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Zeroed but for `out`. */
struct json {
    FILE *out;
    int depth;
    int flat_depth; /* from here down all is on one line; 0 for nowhere */
    bool needs_comma;
};

/* `bracket` is '{' or '['. A flat one stays on one line. */
void json_open(struct json *json, const char *key, char bracket);
void json_open_flat(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* NULL, UNKNOWN, NAN and infinity become null. Broken UTF-8 becomes U+FFFD. */
void json_text(struct json *json, const char *key, const char *text);
void json_integer(struct json *json, const char *key, int64_t value);
void json_real(struct json *json, const char *key, double value);
void json_boolean(struct json *json, const char *key, bool value);
/* A number or a word that is JSON already. */
void json_literal(struct json *json, const char *key, const char *literal);

#endif
