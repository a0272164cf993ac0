/* Editing an XMP packet, in which a property is an element or an attribute. The packet is copied
 * without what goes, and never grows. One that is malformed is left out whole. */
#include "jpeg/edit.h"

#include "jpeg/properties.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct editor {
    const odct_edit *edit;
    const char *guid;
    const uint8_t *copied; /* The packet has been dealt with up to here. */
    const uint8_t *end;
    uint8_t *to;
    size_t depth;
    bool has_lost_root, has_credit;

    /* An element that does not stay as it is gets edited when it ends. */
    struct {
        size_t depth; /* 0 outside such an element. */
        odct_fate fate;
        odct_bytes tag;
        odct_xml_value value;
    } pending;
} editor;

static void replace(editor *e, odct_bytes old, const char *text)
{
    const size_t before = (size_t)(old.data - e->copied), length = strlen(text);
    memcpy(e->to, e->copied, before);
    memcpy(e->to + before, text, length);
    e->to += before + length;
    e->copied = old.data + old.size;
}

static bool scale(odct_xml_value *value, uint32_t new_side, uint32_t old_side)
{
    char *end;
    const long long pixels = strtoll(value->text, &end, 10);
    if (end == value->text || (*end && *end != '.') || pixels < INT32_MIN || pixels > INT32_MAX)
        return false;
    const int64_t half = (pixels < 0 ? -(int64_t)old_side : old_side) / 2;
    snprintf(value->text, sizeof value->text, "%" PRId64,
             ((int64_t)pixels * new_side + half) / old_side);
    return true;
}

/* Makes the value true of the output. Returns false if the property goes instead. */
static bool update(const editor *e, odct_fate fate, odct_xml_value *value)
{
    const odct_change *change = &e->edit->change;
    switch (fate) {
    case ODCT_FATE_EMPTY:
        value->text[0] = '\0';
        return true;
    case ODCT_FATE_ORIENTATION:
        snprintf(value->text, sizeof value->text, "%" PRIu32, change->orientation);
        return true;
    case ODCT_FATE_GUID:
        snprintf(value->text, sizeof value->text, "%s", e->guid ? e->guid : "");
        return e->guid != NULL;
    case ODCT_FATE_SCALED_ACROSS:
        return scale(value, change->width, change->old_width);
    case ODCT_FATE_SCALED_DOWN:
        return scale(value, change->height, change->old_height);
    default:
        return false;
    }
}

/* `whole` is the property in the packet, and `content` the part of it that spells `value`. */
static void edit_property(editor *e, odct_fate fate, odct_bytes whole, odct_bytes content,
                          odct_xml_value value)
{
    if (update(e, fate, &value) && strlen(value.text) <= content.size)
        replace(e, content, value.text);
    else
        replace(e, whole, "");
}

static void edit_attributes(editor *e, const char **attributes, odct_bytes tag)
{
    for (odct_xml_attribute each; odct_xml_next_attribute(&tag, &each);) {
        if (each.is_declaration) {
            /* Some readers take the declaration alone for the sign of a gain map or panorama. */
            if (odct_namespace_goes(each.value, e->edit))
                replace(e, each.whole, "");
            continue;
        }
        const odct_fate fate = odct_property_fate(attributes[0], e->edit);
        if (fate != ODCT_FATE_STAYS) {
            odct_xml_value value = {0};
            odct_xml_value_add(&value,
                               (odct_bytes){(const uint8_t *)attributes[1], strlen(attributes[1])});
            edit_property(e, fate, each.whole, each.value, value);
        }
        e->has_credit |= odct_is_credit(attributes[0]);
        attributes += 2;
    }
}

/* Whether all around the root element goes. Beside a few credits, the wrapper and its padding would
 * be most of the packet. */
static bool is_bare(const editor *e)
{
    return odct_keeps_only_credits(e->edit, ODCT_KEEP_XMP);
}

static void on_start(void *context, const char *name, const char **attributes, odct_bytes tag)
{
    editor *e = context;
    e->depth++;
    if (e->pending.depth)
        return;
    if (e->depth == 1 && is_bare(e))
        replace(e, odct_bytes_between(e->copied, tag.data), "");
    const odct_fate fate = odct_property_fate(name, e->edit);
    if (fate == ODCT_FATE_STAYS) {
        e->has_credit |= odct_is_credit(name);
        edit_attributes(e, attributes, tag);
        return;
    }
    e->has_lost_root |= e->depth == 1;
    e->pending.depth = e->depth;
    e->pending.fate = *attributes ? ODCT_FATE_GOES : fate; /* A plain value has no qualifiers. */
    e->pending.tag = tag;
    e->pending.value = (odct_xml_value){0};
}

static void on_end(void *context, const char *name, odct_bytes tag)
{
    (void)name;
    editor *e = context;
    if (e->depth == 1 && !e->pending.depth && is_bare(e))
        replace(e, odct_bytes_between(tag.data + tag.size, e->end), "");
    if (e->pending.depth != e->depth--)
        return;
    const odct_bytes first = e->pending.tag;
    edit_property(e, e->pending.fate, odct_bytes_between(first.data, tag.data + tag.size),
                  odct_bytes_between(first.data + first.size, tag.data), e->pending.value);
    e->pending.depth = 0;
}

static void on_text(void *context, odct_bytes text)
{
    editor *e = context;
    if (e->pending.depth)
        odct_xml_value_add(&e->pending.value, text);
}

/* A remark could hold anything. */
static void on_remark(void *context, odct_bytes source)
{
    editor *e = context;
    if (!e->pending.depth && (e->depth || !is_bare(e)))
        replace(e, source, "");
}

size_t odct_edit_xmp(odct_bytes packet, const odct_edit *edit, const char *guid, uint8_t *to)
{
    static const odct_xml_visitor visitor = {on_start, on_end, on_text, on_remark};
    packet = odct_xml_trim(packet);
    editor e = {.edit = edit,
                .guid = guid,
                .copied = packet.data,
                .end = packet.data + packet.size,
                .to = to};
    const odct_status status = odct_xml_walk(packet, &visitor, &e);
    if (status != ODCT_OK || e.has_lost_root)
        return status == ODCT_ERR_MEMORY ? SIZE_MAX : 0;
    if (odct_keeps_only_credits(edit, ODCT_KEEP_XMP) && !e.has_credit && !guid)
        return 0;
    replace(&e, (odct_bytes){e.end, 0}, "");
    return (size_t)(e.to - to);
}
