/* Editing an XMP packet, in which a property is an element or an attribute. The packet is copied
 * without what goes, and grows only in a lossless transform. One that is malformed is left out
 * whole. */
#include "jpeg/edit.h"

#include "jpeg/properties.h"
#include "jpeg/regions.h"
#include "jpeg/trailer.h"
#include "util/numbers.h"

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
    size_t next_image; /* The first image in the trailer that no item has been matched with. */

    /* An element that does not stay as it is gets edited when it ends. */
    struct {
        size_t depth; /* 0 outside such an element. */
        odct_fate fate;
        odct_bytes tag;
        size_t letter; /* See axis_letter(). */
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

static bool set_number(odct_xml_value *value, size_t number)
{
    snprintf(value->text, sizeof value->text, "%zu", number);
    return true;
}

/* Items are listed in the order of the file, and one that is an image is told by its length. */
static void update_length(editor *e, odct_xml_value *value)
{
    const odct_trailer *trailer = e->edit->trailer;
    const size_t length = strtoull(value->text, NULL, 10);
    for (size_t i = e->next_image; trailer && i < trailer->image_count; i++) {
        if (trailer->images[i].old.size == length) {
            set_number(value, trailer->images[i].size);
            e->next_image = i + 1;
            return;
        }
    }
}

/* Makes the value true of the output. Returns false if the property goes instead. `axis` is the
 * letter in its name that tells the axis, if it has one. */
static bool update(editor *e, odct_fate fate, char axis, odct_xml_value *value)
{
    const odct_change *change = &e->edit->change;
    switch (fate) {
    case ODCT_FATE_EMPTY:
        value->text[0] = '\0';
        return true;
    case ODCT_FATE_ORIENTATION:
        return set_number(value, change->orientation);
    case ODCT_FATE_WIDTH:
        return set_number(value, change->width);
    case ODCT_FATE_HEIGHT:
        return set_number(value, change->height);
    case ODCT_FATE_REGIONS_SIDE:
        if (strtoull(value->text, NULL, 10) ==
            (axis == 'w' ? change->old_width : change->old_height))
            set_number(value, axis == 'w' ? change->width : change->height);
        return true;
    case ODCT_FATE_OTHER_AXIS:
        return true;
    case ODCT_FATE_AREA:
        return odct_move_area(change, axis, value);
    case ODCT_FATE_RECTANGLE:
        return odct_move_rectangle(change, value);
    case ODCT_FATE_ITEM_LENGTH:
        update_length(e, value);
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

/* How far from the end of a name the letter lies that tells its axis: XResolution, or w. */
static size_t axis_letter(const char *name)
{
    const char *separator = strrchr(name, ODCT_XML_SEPARATOR[0]);
    return separator && strstr(separator, "Resolution") ? sizeof "Resolution" : 1;
}

/* The name at the start of a tag or attribute. */
static odct_bytes spelled_name(const uint8_t *start)
{
    while (strchr("</ \t\r\n", *start))
        start++;
    const uint8_t *end = start;
    while (!strchr("=/> \t\r\n", *end))
        end++;
    return odct_bytes_between(start, end);
}

static void rename_axis(editor *e, const uint8_t *letter)
{
    static const char pairs[] = "xyXYwh";
    const size_t other = (size_t)(strchr(pairs, *letter) - pairs) ^ 1;
    replace(e, (odct_bytes){letter, 1}, (char[]){pairs[other], '\0'});
}

/* `whole` is the property in the packet, and `content` the part of it that spells `value`. */
static void edit_property(editor *e, odct_fate fate, size_t letter, odct_bytes whole,
                          odct_bytes content, odct_xml_value value)
{
    const odct_bytes name = spelled_name(whole.data);
    const uint8_t *axis = name.data + name.size - ODCT_MIN(letter, name.size);
    const bool may_grow = e->edit->is_lossless && content.size && fate != ODCT_FATE_GUID;
    if (!update(e, fate, (char)*axis, &value) || (strlen(value.text) > content.size && !may_grow)) {
        replace(e, whole, "");
        return;
    }
    const bool is_renamed = e->edit->change.is_transposed && content.size &&
                            (fate == ODCT_FATE_OTHER_AXIS || fate == ODCT_FATE_AREA);
    if (is_renamed)
        rename_axis(e, axis);
    if (fate != ODCT_FATE_OTHER_AXIS)
        replace(e, content, value.text);
    const uint8_t *closing = content.data + content.size;
    if (is_renamed && *closing == '<')
        rename_axis(e, spelled_name(closing).data + (axis - name.data));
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
            edit_property(e, fate, axis_letter(attributes[0]), each.whole, each.value, value);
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
    e->pending.letter = axis_letter(name);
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
    edit_property(e, e->pending.fate, e->pending.letter,
                  odct_bytes_between(first.data, tag.data + tag.size),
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
    const bool stays = e->edit->is_lossless && odct_keeps_unread(e->edit, ODCT_KEEP_XMP);
    if (!stays && !e->pending.depth && (e->depth || !is_bare(e)))
        replace(e, source, "");
}

size_t odct_edit_xmp(odct_bytes packet, const odct_edit *edit, const char *guid, uint8_t *to)
{
    static const odct_xml_visitor visitor = {on_start, on_end, on_text, on_remark};
    packet = odct_xml_trim(packet);
    if (!packet.size)
        return 0;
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
