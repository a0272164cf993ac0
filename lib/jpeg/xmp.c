/* Editing an XMP packet. A property is an element or an attribute, and is told by its name without
 * the prefix, which a packet is free to choose. A packet that is not XML is left out whole. */
#include "jpeg/edit.h"

#include "util/numbers.h"

#include <string.h>
#include <strings.h>

typedef struct editor {
    const uint8_t *at, *end;
    const odct_edit *edit;
    uint8_t *to;
    uint32_t depth;
    uint32_t dropped_depth; /* That of the element being left out, or 0. */
    bool in_orientation;    /* The next text is the orientation. */
} editor;

static bool is_named(odct_bytes name, const char *word)
{
    return name.size == strlen(word) && !strncasecmp((const char *)name.data, word, name.size);
}

static bool mentions(odct_bytes name, const char *word)
{
    const size_t length = strlen(word);
    for (size_t i = 0; i + length <= name.size; i++)
        if (is_named((odct_bytes){name.data + i, length}, word))
            return true;
    return false;
}

static bool any(bool (*test)(odct_bytes, const char *), odct_bytes name, const char *const *words)
{
    while (*words && !test(name, *words))
        words++;
    return *words;
}

static bool is_dropped(const odct_edit *edit, odct_bytes name)
{
    static const char *const of_places[] = {"gps",        "latitude", "longitude",
                                            "longtitude", "altitude", "location",
                                            "country",    "geotag",   NULL};
    static const char *const places[] = {"City", "State", "ProvinceState", "WorldRegion", "lat",
                                         "lon",  "long",  "lng",           NULL};
    static const char *const sizes[] = {"ImageWidth",      "ImageLength",     "ImageHeight",
                                        "PixelXDimension", "PixelYDimension", NULL};
    static const char *const previews[] = {"Thumbnails", "PageInfo",   "Data",
                                           "Regions",    "RegionInfo", NULL};
    /* These tell of extended XMP and of images after the end of the file, which do not come along.
     */
    static const char *const absent[] = {"HasExtendedXMP", "Directory",        "MotionPhoto",
                                         "MicroVideo",     "MicroVideoOffset", NULL};
    return any(is_named, name, absent) ||
           (!(edit->keep & ODCT_KEEP_GPS) &&
            (any(mentions, name, of_places) || any(is_named, name, places))) ||
           (edit->is_resized && any(is_named, name, sizes)) ||
           (edit->is_rearranged && any(is_named, name, previews));
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static void skip_blanks(editor *e)
{
    while (e->at < e->end && is_blank(*e->at))
        e->at++;
}

static bool skip(editor *e, const char *text)
{
    const size_t length = strlen(text);
    const bool is_there = length <= (size_t)(e->end - e->at) && !memcmp(e->at, text, length);
    e->at += is_there ? length : 0;
    return is_there;
}

static bool skip_past(editor *e, const char *text)
{
    const uint8_t *found = memmem(e->at, (size_t)(e->end - e->at), text, strlen(text));
    e->at = found ? found + strlen(text) : e->end;
    return found;
}

/* Returns what follows the prefix. The declaration of a prefix has no such name. */
static odct_bytes read_name(editor *e)
{
    const bool declares = skip(e, "xmlns");
    const uint8_t *start = e->at;
    for (; e->at < e->end && !is_blank(*e->at) && !strchr("=/<>\"'", *e->at); e->at++)
        start = *e->at == ':' ? e->at + 1 : start;
    return (odct_bytes){start, declares ? 0 : (size_t)(e->at - start)};
}

/* Copies what has been read since `start`, unless it is within a dropped element. */
static void copy(editor *e, const uint8_t *start, bool is_orientation)
{
    for (; !e->dropped_depth && start < e->at; start++) {
        const bool is_digit = is_orientation && *start >= '0' && *start <= '9';
        *e->to++ = is_digit ? (uint8_t)('0' + e->edit->orientation) : *start;
    }
}

/* This and the next two return false if the packet is malformed. */
static bool edit_attribute(editor *e, const uint8_t *start)
{
    const odct_bytes name = read_name(e);
    skip_blanks(e);
    if (!skip(e, "="))
        return false;
    skip_blanks(e);
    const bool stays = !is_dropped(e->edit, name);
    if (stays)
        copy(e, start, false);
    const uint8_t *value = e->at;
    if (!(skip(e, "\"") ? skip_past(e, "\"") : skip(e, "'") && skip_past(e, "'")))
        return false;
    if (stays)
        copy(e, value, is_named(name, "Orientation"));
    return true;
}

static void close_element(editor *e)
{
    if (e->dropped_depth == e->depth--)
        e->dropped_depth = 0;
    e->in_orientation = false;
}

static bool edit_start_tag(editor *e, const uint8_t *start)
{
    const odct_bytes name = read_name(e);
    e->depth++;
    if (!e->dropped_depth && is_dropped(e->edit, name))
        e->dropped_depth = e->depth;
    e->in_orientation = is_named(name, "Orientation");
    copy(e, start, false);
    for (;;) {
        start = e->at;
        skip_blanks(e);
        const bool is_empty = skip(e, "/>");
        if (is_empty || skip(e, ">")) {
            copy(e, start, false);
            if (is_empty)
                close_element(e);
            return true;
        }
        if (!edit_attribute(e, start))
            return false;
    }
}

static bool edit_next(editor *e)
{
    static const char *const brackets[][2] = {{"<?", "?>"}, {"<!--", "-->"}, {"<![CDATA[", "]]>"}};
    const uint8_t *start = e->at;
    for (size_t i = 0; i < ODCT_COUNT(brackets); i++) {
        if (skip(e, brackets[i][0])) {
            const bool is_closed = skip_past(e, brackets[i][1]);
            if (i != 1) /* A comment could hold anything. */
                copy(e, start, false);
            return is_closed;
        }
    }
    if (skip(e, "</")) {
        if (!e->depth || !skip_past(e, ">"))
            return false;
        copy(e, start, false);
        close_element(e);
        return true;
    }
    if (skip(e, "<"))
        return edit_start_tag(e, start);
    while (e->at < e->end && *e->at != '<')
        e->at++;
    copy(e, start, e->in_orientation);
    return true;
}

size_t odct_edit_xmp(odct_bytes packet, const odct_edit *edit, uint8_t *to)
{
    while (packet.size && !packet.data[packet.size - 1])
        packet.size--;
    if (!packet.size || memchr(packet.data, 0, packet.size))
        return 0;
    editor e = {.at = packet.data, .end = packet.data + packet.size, .edit = edit, .to = to};
    while (e.at < e.end)
        if (!edit_next(&e))
            return 0;
    return e.depth ? 0 : (size_t)(e.to - to);
}
