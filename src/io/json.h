/* Members of a json-c object. */
#ifndef HS_IO_JSON_H
#define HS_IO_JSON_H

#include <json_object.h>

static inline void hs_json_count(json_object *object, const char *key, int64_t value) {
    json_object_object_add(object, key, json_object_new_int64(value));
}

static inline void hs_json_number(json_object *object, const char *key, double value) {
    json_object_object_add(object, key, json_object_new_double(value));
}

/* A null text is JSON's null. */
static inline void hs_json_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, text ? json_object_new_string(text) : nullptr);
}

#endif
