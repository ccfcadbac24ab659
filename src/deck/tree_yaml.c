/* Between trees and YAML text, by libyaml's events. */
#include "base/map.h"
#include "base/text.h"
#include "deck/tree.h"

#include <string.h>
#include <yaml.h>

enum { MOST_DEPTH = 64, MOST_NODES = 200000, MOST_TEXT = 48 << 20 };

/* The size of a tree with its aliases written out. */
typedef struct {
    int64_t nodes, text;
} extent;

typedef struct {
    const hs_tree *tree;
    extent size;
    int height;
} anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const hs_source *source;
    int skip;
    hs_map anchors;
    extent size;
    hs_arena *arena;
    hs_error *error;
} reader;

static hs_place place_of(const reader *r, yaml_mark_t mark) {
    return (hs_place){
        .source = r->source, .line = (int)mark.line, .column = (int)mark.column + (mark.line ? 0 : r->skip)};
}

static hs_status fail_to_parse(reader *r) {
    const yaml_parser_t *parser = &r->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return hs_fail(r->error, HS_MACHINE_FAILED, "out of memory while reading %s", r->source->name);
    if (parser->error == YAML_READER_ERROR) {
        yaml_mark_t mark = {};
        for (size_t i = 0; i < parser->problem_offset && i < r->source->size; i++)
            mark.line += r->source->bytes[i] == '\n';
        return hs_fail_at(r->error, place_of(r, mark), "this line is not text in UTF-8 (%s)",
                          parser->problem);
    }
    const char *context = parser->context ? parser->context : "";
    const char *next = parser->buffer.pointer ? (const char *)parser->buffer.pointer : "", *hint = "";
    if (strstr(r->source->bytes, ":\u00A0") || strstr(r->source->bytes, "\n\u00A0"))
        hint = "; the deck has a no-break space where YAML needs a plain one";
    else if (*next == '`')
        hint = "; remove the ``` lines, which belong to Markdown";
    else if (strstr(parser->problem, "mapping values"))
        hint = "; check the indentation, and put quotes round text that has ': ' in it";
    else if (*next == '\t')
        hint = "; YAML is indented with spaces, never with a tab";
    else if (strstr(context, "flow"))
        hint = "; within {} or [], put quotes round an expression that has commas or brackets";
    return hs_fail_at(r->error, place_of(r, parser->problem_mark), "bad YAML: %s%s%s%s", parser->problem,
                      *context ? " " : "", context, hint);
}

static hs_status next_event(reader *r) {
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) ? HS_OK : fail_to_parse(r);
}

static bool means_null(const char *text) {
    static const char *const words[] = {"", "~", "null", nullptr};
    return hs_word_index(words, text) >= 0;
}

static hs_status read_scalar(reader *r, bool in_flow, hs_tree *tree) {
    const char *value = (const char *)r->event.data.scalar.value;
    const size_t length = r->event.data.scalar.length;
    const bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (r->event.data.scalar.style == YAML_FOLDED_SCALAR_STYLE)
        return hs_fail_at(r->error, tree->place, "a folded block (>) would join its lines; use | instead");
    if (strlen(value) != length)
        return hs_fail_at(r->error, tree->place, "text cannot hold a zero character");
    int open = 0;
    for (const char *c = value; *c; c++)
        open += (*c == '(') - (*c == ')');
    if (plain && in_flow && open > 0)
        return hs_fail_at(r->error, tree->place,
                          "a bracket is left open in '%.80s': within {} or [], YAML cuts text at a comma, so "
                          "put quotes round the whole expression",
                          value);
    tree->kind = plain && means_null(value) ? HS_TREE_NULL : HS_TREE_TEXT;
    tree->place.text = hs_arena_string(r->arena, value, length);
    r->size.text += (int64_t)length;
    return HS_OK;
}

static hs_status read_node(reader *r, int depth, bool in_flow, const hs_tree **result, int *height);

/* YAML reads {a: 0,5} as a value of 0, and a key 5 that has none. */
static bool is_cut_number(const hs_tree *before, const hs_tree_item *item) {
    return before->kind == HS_TREE_TEXT && item->value->kind == HS_TREE_NULL &&
           hs_is_digit(item->key->place.text[0]);
}

static hs_status read_items(reader *r, int depth, bool flow, hs_tree *tree, int *height) {
    hs_map keys = {.arena = r->arena};
    for (;;) {
        HS_TRY(next_event(r));
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return HS_OK;
        hs_tree_item item = {};
        int below = 0;
        if (tree->kind == HS_TREE_MAP) {
            HS_TRY(read_node(r, depth + 1, flow, &item.key, &below));
            const char *key = item.key->place.text;
            if (!key)
                return hs_fail_at(r->error, item.key->place, "a key must be a word");
            void **seen = hs_map_slot(&keys, key, strlen(key));
            if (*seen)
                return hs_fail_at(r->error, item.key->place,
                                  "the key '%.80s' is repeated; it is also on line %d", key,
                                  ((const hs_tree *)*seen)->place.line + 1);
            *seen = (void *)item.key;
            HS_TRY(next_event(r));
        }
        HS_TRY(read_node(r, depth + 1, flow, &item.value, &below));
        if (flow && item.key && tree->count && is_cut_number(tree->items[tree->count - 1].value, &item))
            return hs_fail_at(r->error, item.key->place,
                              "within {}, YAML cuts a number at a comma; decimals follow a point");
        *height = below >= *height ? below + 1 : *height;
        HS_PUSH(r->arena, tree->items, tree->count, item);
    }
}

static hs_status check_limits(reader *r, hs_place place, int depth) {
    if (depth > MOST_DEPTH)
        return hs_fail_at(r->error, place, "the deck nests deeper than the limit of %d levels", MOST_DEPTH);
    if (r->size.nodes > MOST_NODES || r->size.text > MOST_TEXT)
        return hs_fail_at(r->error, place,
                          "with its aliases written out, the deck is past the limit of %d values or %d MiB",
                          MOST_NODES, MOST_TEXT >> 20);
    return HS_OK;
}

static hs_status read_alias(reader *r, int depth, const hs_tree **result, int *height) {
    const char *name = (const char *)r->event.data.alias.anchor;
    const hs_place place = place_of(r, r->event.start_mark);
    const anchor *found = hs_map_find(&r->anchors, name);
    if (!found)
        return hs_fail_at(r->error, place, "no anchor '&%.80s' comes before this alias", name);
    r->size.nodes += found->size.nodes;
    r->size.text += found->size.text;
    *result = found->tree;
    *height = found->height;
    return check_limits(r, place, depth + found->height);
}

/* Reads the node that the current event starts. */
static hs_status read_node(reader *r, int depth, bool in_flow, const hs_tree **result, int *height) {
    const yaml_event_t *event = &r->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(r, depth, result, height);
    hs_tree *tree = HS_NEW(r->arena, hs_tree, 1);
    tree->place = place_of(r, event->start_mark);
    *result = tree;
    *height = 0;
    const extent before = r->size;
    r->size.nodes++;
    HS_TRY(check_limits(r, tree->place, depth));

    const bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
    const char *label = (const char *)(scalar ? event->data.scalar.anchor
                                       : list ? event->data.sequence_start.anchor
                                              : event->data.mapping_start.anchor);
    if (scalar ? event->data.scalar.tag
        : list ? event->data.sequence_start.tag
               : event->data.mapping_start.tag)
        return hs_fail_at(r->error, tree->place,
                          "YAML reads '!' as a tag, and decks have none; to negate, write 'not'");
    void **slot = label ? hs_map_slot(&r->anchors, label, strlen(label)) : nullptr;
    if (scalar) {
        HS_TRY(read_scalar(r, in_flow, tree));
    } else {
        tree->kind = list ? HS_TREE_LIST : HS_TREE_MAP;
        const bool flow = list ? event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE
                               : event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        HS_TRY(read_items(r, depth, flow, tree, height));
    }
    if (slot) {
        anchor *made = *slot = HS_NEW(r->arena, anchor, 1);
        *made = (anchor){tree, {r->size.nodes - before.nodes, r->size.text - before.text}, *height};
    }
    return HS_OK;
}

static hs_status read_stream(reader *r, const hs_tree **tree) {
    hs_tree *nothing = HS_NEW(r->arena, hs_tree, 1);
    nothing->place = place_of(r, (yaml_mark_t){});
    *tree = nothing;
    HS_TRY(next_event(r));
    for (;;) {
        HS_TRY(next_event(r));
        if (r->event.type == YAML_STREAM_END_EVENT)
            return HS_OK;
        HS_TRY(next_event(r));
        const hs_tree *document = nullptr;
        int height = 0;
        HS_TRY(read_node(r, 0, false, &document, &height));
        if (document->kind != HS_TREE_NULL && (*tree)->kind != HS_TREE_NULL)
            return hs_fail_at(r->error, document->place,
                              "a second YAML document starts here, but a deck is one");
        if ((*tree)->kind == HS_TREE_NULL)
            *tree = document;
        HS_TRY(next_event(r));
    }
}

hs_status hs_tree_parse(const hs_source *source, int skip, hs_arena *arena, const hs_tree **tree,
                        hs_error *error) {
    reader r = {.source = source, .skip = skip, .anchors = {.arena = arena}, .arena = arena, .error = error};
    if (!yaml_parser_initialize(&r.parser))
        longjmp(*arena->escape, 1);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)source->bytes + skip,
                                 source->size - (size_t)skip);
    const hs_status status = read_stream(&r, tree);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return status;
}

static int append_output(void *text, unsigned char *bytes, size_t size) {
    hs_text_append(text, (const char *)bytes, size);
    return 1;
}

/* Gives the node's number in the document, or 0 where memory ran out. */
static int add_node(yaml_document_t *document, const hs_tree *tree) {
    if (tree->kind == HS_TREE_NULL || tree->kind == HS_TREE_TEXT) {
        const char *text = tree->place.text ? tree->place.text : "";
        const yaml_scalar_style_t style = tree->kind == HS_TREE_NULL ? YAML_PLAIN_SCALAR_STYLE
                                          : strchr(text, '\n')       ? YAML_LITERAL_SCALAR_STYLE
                                          : means_null(text)         ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                                                     : YAML_ANY_SCALAR_STYLE;
        return yaml_document_add_scalar(document, nullptr, (yaml_char_t *)text, -1, style);
    }
    const bool list = tree->kind == HS_TREE_LIST;
    const int node = list ? yaml_document_add_sequence(document, nullptr, YAML_BLOCK_SEQUENCE_STYLE)
                          : yaml_document_add_mapping(document, nullptr, YAML_BLOCK_MAPPING_STYLE);
    for (int i = 0; node && i < tree->count; i++) {
        const int key = list ? node : add_node(document, tree->items[i].key);
        const int value = key ? add_node(document, tree->items[i].value) : 0;
        if (!value || !(list ? yaml_document_append_sequence_item(document, node, value)
                             : yaml_document_append_mapping_pair(document, node, key, value)))
            return 0;
    }
    return node;
}

const char *hs_tree_print(const hs_tree *tree, hs_arena *arena) {
    hs_text text = {.arena = arena};
    yaml_emitter_t emitter;
    yaml_document_t document;
    if (!yaml_emitter_initialize(&emitter) ||
        !yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1))
        longjmp(*arena->escape, 1);
    yaml_emitter_set_output(&emitter, append_output, &text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    const bool printed = add_node(&document, tree) && yaml_emitter_dump(&emitter, &document);
    yaml_emitter_delete(&emitter);
    if (!printed)
        longjmp(*arena->escape, 1);
    return text.chars;
}
