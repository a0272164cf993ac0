/* Which XMP properties are private, and which stop being true. A property is told by its namespace.
 * Only coordinates and serial numbers are told by their names alone, since every maker of cameras
 * and drones has a namespace of its own for them. */
#include "jpeg/properties.h"

#include "util/numbers.h"

#include <string.h>
#include <strings.h>

/* Why a property may have to go. */
enum {
    NO_TRAILER = 1,
    NO_LOCATION = 2,
    NO_SERIAL = 4,
    SCALED = 8,
    CROPPED = 16,
    TURNED = 32,
    TRANSPOSED = 64,
    NEW_SIZE = 128,
    ENLARGED = 256,
    CONVERTED = 512,
    REGIONS_LOST = 1024,
    REARRANGED = CROPPED | TURNED,
    MOVED = SCALED | REARRANGED
};

#define ADOBE "http://ns.adobe.com/"
#define GOOGLE "http://ns.google.com/photos/"
#define DJI "http://www.dji.com/"
#define PANORAMA GOOGLE "1.0/panorama/"

/* Each of these goes for any of its reasons. Both texts need only match the start, so an empty name
 * stands for the whole namespace. */
static const struct {
    const char *uri, *name;
    unsigned reasons;
} rules[] = {
    /* These tell of gain maps, depth maps and videos after the end of the image. */
    {ADOBE "hdr-gain-map/", "", NO_TRAILER},
    {"http://ns.apple.com/HDRGainMap/", "", NO_TRAILER},
    {"http://ns.apple.com/pixeldatainfo/", "", NO_TRAILER},
    {GOOGLE "1.0/container/", "", NO_TRAILER},
    {GOOGLE "dd/", "", NO_TRAILER},
    {GOOGLE "1.0/camera/", "MotionPhoto", NO_TRAILER},
    {GOOGLE "1.0/camera/", "MicroVideo", NO_TRAILER},

    /* Other images, which can have EXIF blocks of their own, and a maker note. */
    {GOOGLE "1.0/image/", "", REARRANGED | NO_LOCATION | NO_SERIAL},
    {"http://ns.leiainc.com/photos/1.0/image/", "", REARRANGED | NO_LOCATION | NO_SERIAL},
    {GOOGLE "1.0/camera/", "HdrPlusMakernote", NO_LOCATION | NO_SERIAL},
    {GOOGLE "1.0/camera/", "hdrp_makernote", NO_LOCATION | NO_SERIAL},
    {"http://www.w3.org/2003/01/geo/", "", NO_LOCATION},

    /* Previews and marked regions. */
    {ADOBE "xap/1.0/", "Thumbnails", REARRANGED},
    {ADOBE "xap/1.0/", "PageInfo", REARRANGED},
    {"http://www.metadataworkinggroup.com/schemas/regions/", "Regions", REGIONS_LOST},
    {"http://ns.acdsee.com/regions/", "Regions", REGIONS_LOST},
    {"http://ns.microsoft.com/photo/", "RegionInfo", REGIONS_LOST},

    /* What is measured in pixels. */
    {ADOBE "tiff/", "ImageWidth", NEW_SIZE},
    {ADOBE "tiff/", "ImageLength", NEW_SIZE},
    {ADOBE "tiff/", "ImageHeight", NEW_SIZE},
    {ADOBE "tiff/", "XResolution", SCALED | TRANSPOSED},
    {ADOBE "tiff/", "YResolution", SCALED | TRANSPOSED},
    {ADOBE "tiff/", "ResolutionUnit", SCALED | TRANSPOSED},
    {ADOBE "exif/", "PixelXDimension", NEW_SIZE},
    {ADOBE "exif/", "PixelYDimension", NEW_SIZE},
    {ADOBE "exif/", "FocalPlane", SCALED | CROPPED | TRANSPOSED},
    {ADOBE "exif/", "SubjectArea", MOVED},
    {ADOBE "exif/", "SubjectLocation", MOVED},
    {"http://iptc.org/std/Iptc4xmpExt/", "ImageRegion", MOVED},
    {GOOGLE "1.0/depthmap/", "", MOVED},
    {GOOGLE "1.0/focus/", "", MOVED},
    {DJI, "Calibrated", MOVED},
    {DJI, "DewarpData", MOVED},
    {PANORAMA, "", REARRANGED | ENLARGED},

    /* What tells of the colour space. */
    {ADOBE "photoshop/", "ICCProfile", CONVERTED},
    {ADOBE "photoshop/", "ColorMode", CONVERTED},
    {ADOBE "exif/", "ColorSpace", CONVERTED},
    {ADOBE "exif/", "Gamma", CONVERTED},
    {ADOBE "tiff/", "BitsPerSample", CONVERTED},
    {ADOBE "tiff/", "PhotometricInterpretation", CONVERTED},
    {ADOBE "tiff/", "PrimaryChromaticities", CONVERTED},
    {ADOBE "tiff/", "SamplesPerPixel", CONVERTED},
    {ADOBE "tiff/", "TransferFunction", CONVERTED},
    {ADOBE "tiff/", "WhitePoint", CONVERTED},
    {"http://cipa.jp/exif/", "Gamma", CONVERTED},
    {"http://cipa.jp/exif/", "InteroperabilityIndex", CONVERTED},
};

/* A lossless transform corrects these, for any of their reasons. A name must match whole. */
static const struct {
    const char *uri, *name;
    unsigned reasons;
    odct_fate fate;
} corrections[] = {
    {ADOBE "tiff/", "ImageWidth", NEW_SIZE, ODCT_FATE_WIDTH},
    {ADOBE "tiff/", "ImageLength", NEW_SIZE, ODCT_FATE_HEIGHT},
    {ADOBE "tiff/", "ImageHeight", NEW_SIZE, ODCT_FATE_HEIGHT},
    {ADOBE "exif/", "PixelXDimension", NEW_SIZE, ODCT_FATE_WIDTH},
    {ADOBE "exif/", "PixelYDimension", NEW_SIZE, ODCT_FATE_HEIGHT},
    {ADOBE "tiff/", "XResolution", TRANSPOSED, ODCT_FATE_OTHER_AXIS},
    {ADOBE "tiff/", "YResolution", TRANSPOSED, ODCT_FATE_OTHER_AXIS},
    {ADOBE "tiff/", "ResolutionUnit", MOVED, ODCT_FATE_STAYS},
    {ADOBE "exif/", "FocalPlaneXResolution", TRANSPOSED, ODCT_FATE_OTHER_AXIS},
    {ADOBE "exif/", "FocalPlaneYResolution", TRANSPOSED, ODCT_FATE_OTHER_AXIS},
    {ADOBE "exif/", "FocalPlaneXResolution", MOVED, ODCT_FATE_STAYS},
    {ADOBE "exif/", "FocalPlaneYResolution", MOVED, ODCT_FATE_STAYS},
    {ADOBE "exif/", "FocalPlaneResolutionUnit", MOVED, ODCT_FATE_STAYS},
    {ADOBE "xap/1.0/sType/Dimensions#", "w", NEW_SIZE, ODCT_FATE_REGIONS_SIDE},
    {ADOBE "xap/1.0/sType/Dimensions#", "h", NEW_SIZE, ODCT_FATE_REGIONS_SIDE},
    {"http://ns.acdsee.com/sType/Dimensions#", "w", NEW_SIZE, ODCT_FATE_REGIONS_SIDE},
    {"http://ns.acdsee.com/sType/Dimensions#", "h", NEW_SIZE, ODCT_FATE_REGIONS_SIDE},
    {ADOBE "xmp/sType/Area#", "x", MOVED, ODCT_FATE_AREA},
    {ADOBE "xmp/sType/Area#", "y", MOVED, ODCT_FATE_AREA},
    {ADOBE "xmp/sType/Area#", "w", MOVED, ODCT_FATE_AREA},
    {ADOBE "xmp/sType/Area#", "h", MOVED, ODCT_FATE_AREA},
    {"http://ns.acdsee.com/sType/Area#", "x", MOVED, ODCT_FATE_AREA},
    {"http://ns.acdsee.com/sType/Area#", "y", MOVED, ODCT_FATE_AREA},
    {"http://ns.acdsee.com/sType/Area#", "w", MOVED, ODCT_FATE_AREA},
    {"http://ns.acdsee.com/sType/Area#", "h", MOVED, ODCT_FATE_AREA},
    {"http://ns.microsoft.com/photo/", "Rectangle", MOVED, ODCT_FATE_RECTANGLE},
    {GOOGLE "1.0/container/item/", "Length", ~0U, ODCT_FATE_ITEM_LENGTH},
    {GOOGLE "dd/1.0/item", "Length", ~0U, ODCT_FATE_ITEM_LENGTH},
};

#define RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define DUBLIN_CORE "http://purl.org/dc/elements/1.1/"

/* A name as odct_xml_walk() gives it, or only the start of all the names of a namespace. */
#define NAME(uri, local) uri ODCT_XML_SEPARATOR local

/* The creator and the rights. */
static const char *const credits[] = {NAME(DUBLIN_CORE, "creator"),
                                      NAME(DUBLIN_CORE, "rights"),
                                      NAME(ADOBE "xap/1.0/rights/", ""),
                                      NAME(ADOBE "tiff/1.0/", "Artist"),
                                      NAME(ADOBE "tiff/1.0/", "Copyright"),
                                      ODCT_XMP_EXTENSION_GUID,
                                      NULL};

/* What holds properties and their values together. */
static const char *const frames[] = {NAME("adobe:ns:meta/", "xmpmeta"),
                                     NAME("adobe:ns:meta/", "xapmeta"), NAME(RDF, ""),
                                     NAME("http://www.w3.org/XML/1998/namespace", "lang"), NULL};

/* In the namespaces of these publishers, a name with one of `place_words` names a place. */
static const char *const publishers[] = {ADOBE,
                                         DJI,
                                         GOOGLE,
                                         "http://iptc.org/",
                                         "http://cipa.jp/",
                                         "http://prismstandard.org/",
                                         "http://rs.tdwg.org/",
                                         "http://ns.microsoft.com/",
                                         "http://ns.apple.com/",
                                         "http://ns.nikon.com/",
                                         "http://ns.acdsee.com/",
                                         "http://ns.iview-multimedia.com/",
                                         "http://ns.idimager.com/",
                                         "http://www.digikam.org/",
                                         "http://developer.sonyericsson.com/cell/",
                                         "http://xmp.gettyimages.com/",
                                         NULL};
static const char *const place_words[] = {"location", "sublocation", "locality", "city",
                                          "state",    "province",    "country",  "WorldRegion",
                                          "cellid",   NULL};

/* These count even within a word, and the shorter ones only as words. */
static const char *const coordinates[] = {"gps",      "latitude", "longitude",   "longtitude",
                                          "altitude", "geotag",   "geolocation", NULL};
static const char *const coordinate_words[] = {"lat",     "lon",  "lng", "latlon", "latlng",
                                               "latlong", "ecef", "utm", NULL};
static const char *const serials[] = {"serialnum", "serialno", NULL};
static const char *const serial_words[] = {"serial", NULL};

static unsigned reasons_of(const odct_edit *edit)
{
    const odct_change *change = &edit->change;
    const bool is_enlarged =
        change->width > change->old_width || change->height > change->old_height;
    const bool loses_regions =
        edit->is_lossless ? change->is_cut : change->is_cropped || change->is_turned;
    return (edit->is_lossless && edit->keep & ODCT_KEEP_TRAILER ? 0 : NO_TRAILER) |
           (loses_regions ? REGIONS_LOST : 0) | (edit->keep & ODCT_KEEP_GPS ? 0 : NO_LOCATION) |
           (edit->keep & ODCT_KEEP_SERIAL ? 0 : NO_SERIAL) | (change->is_scaled ? SCALED : 0) |
           (change->is_cropped ? CROPPED : 0) | (change->is_turned ? TURNED : 0) |
           (change->is_transposed ? TRANSPOSED : 0) | (odct_has_new_size(change) ? NEW_SIZE : 0) |
           (is_enlarged ? ENLARGED : 0) | (change->is_converted ? CONVERTED : 0);
}

static bool is_under(odct_bytes uri, const char *start)
{
    return uri.size >= strlen(start) && !memcmp(uri.data, start, strlen(start));
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* Words part as in LRF|Target|Lat and target|_|lat. */
static bool parts_words(const char *name, const char *at)
{
    if (at == name || !(is_lower(at[-1]) || is_upper(at[-1])))
        return true;
    return is_upper(*at) ? is_lower(at[-1]) || is_lower(at[1]) : !is_lower(*at);
}

/* Whether the name holds one of the texts, in any letter case. */
static bool holds(const char *name, const char *const *texts, bool as_word)
{
    for (; *texts; texts++) {
        const size_t length = strlen(*texts);
        for (const char *at = name; *at; at++)
            if (!strncasecmp(at, *texts, length) &&
                (!as_word || (parts_words(name, at) && parts_words(name, at + length))))
                return true;
    }
    return false;
}

static bool tells_location(odct_bytes uri, const char *name)
{
    if (holds(name, coordinates, false) || holds(name, coordinate_words, true) ||
        !strcasecmp(name, "long"))
        return true;
    if (is_under(uri, DJI) && holds(name, (const char *const[]){"alt", NULL}, true))
        return true;
    for (const char *const *publisher = publishers; *publisher; publisher++)
        if (is_under(uri, *publisher))
            return holds(name, place_words, true) && strcmp(name, "SubjectLocation") != 0 &&
                   strncmp(name, "CiAdr", 5) != 0; /* The creator's address is a credit. */
    return false;
}

static bool goes_by_rule(odct_bytes uri, const char *name, unsigned reasons)
{
    for (size_t i = 0; i < ODCT_COUNT(rules); i++)
        if (rules[i].reasons & reasons && is_under(uri, rules[i].uri) &&
            !strncmp(name, rules[i].name, strlen(rules[i].name)))
            return true;
    return false;
}

static odct_fate fate_in_scaled_panorama(const char *name)
{
    if (strstr(name, "WidthPixels") || strstr(name, "LeftPixels") || strstr(name, "RectWidth") ||
        strstr(name, "RectLeft"))
        return ODCT_FATE_SCALED_ACROSS;
    if (strstr(name, "HeightPixels") || strstr(name, "TopPixels") || strstr(name, "RectHeight") ||
        strstr(name, "RectTop"))
        return ODCT_FATE_SCALED_DOWN;
    return ODCT_FATE_STAYS;
}

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++) {
        const size_t length = strlen(*names);
        const bool is_namespace = (*names)[length - 1] == ODCT_XML_SEPARATOR[0];
        if (!strncmp(name, *names, length + !is_namespace))
            return true;
    }
    return false;
}

static bool has_name_in(odct_bytes uri, const char *const *names)
{
    for (; *names; names++)
        if (strcspn(*names, ODCT_XML_SEPARATOR) == uri.size && !memcmp(*names, uri.data, uri.size))
            return true;
    return false;
}

bool odct_is_credit(const char *name)
{
    return is_among(name, credits) && strcmp(name, ODCT_XMP_EXTENSION_GUID) != 0;
}

odct_fate odct_property_fate(const char *name, const odct_edit *edit)
{
    if (odct_keeps_only_credits(edit, ODCT_KEEP_XMP)) {
        if (!strcmp(name, NAME(RDF, "about")))
            return ODCT_FATE_EMPTY; /* It may hold the document's identifier. */
        if (!is_among(name, credits) && !is_among(name, frames))
            return ODCT_FATE_GOES;
    }
    if (!strcmp(name, ODCT_XMP_ORIENTATION))
        return ODCT_FATE_ORIENTATION;
    if (!strcmp(name, ODCT_XMP_EXTENSION_GUID))
        return ODCT_FATE_GUID;
    const char *separator = strchr(name, ODCT_XML_SEPARATOR[0]);
    const odct_bytes uri = {(const uint8_t *)name, separator ? (size_t)(separator - name) : 0};
    const char *local = separator ? separator + 1 : name;
    const unsigned reasons = reasons_of(edit);
    for (size_t i = 0; edit->is_lossless && i < ODCT_COUNT(corrections); i++)
        if (corrections[i].reasons & reasons && is_under(uri, corrections[i].uri) &&
            !strcmp(local, corrections[i].name))
            return corrections[i].fate;
    if (goes_by_rule(uri, local, reasons) ||
        (reasons & NO_LOCATION && tells_location(uri, local)) ||
        (reasons & NO_SERIAL && (holds(local, serials, false) || holds(local, serial_words, true))))
        return ODCT_FATE_GOES;
    return reasons & NEW_SIZE && is_under(uri, PANORAMA) ? fate_in_scaled_panorama(local)
                                                         : ODCT_FATE_STAYS;
}

bool odct_namespace_goes(odct_bytes uri, const odct_edit *edit)
{
    if (odct_keeps_only_credits(edit, ODCT_KEEP_XMP))
        return !has_name_in(uri, credits) && !has_name_in(uri, frames);
    return goes_by_rule(uri, "", reasons_of(edit));
}
