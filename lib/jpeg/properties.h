/* What becomes of each XMP property when a packet is carried over to an output. */
#ifndef ODCT_JPEG_PROPERTIES_H
#define ODCT_JPEG_PROPERTIES_H

#include "jpeg/edit.h"
#include "jpeg/xml.h"

#define ODCT_XMP_ORIENTATION "http://ns.adobe.com/tiff/1.0/" ODCT_XML_SEPARATOR "Orientation"
#define ODCT_XMP_EXTENSION_GUID "http://ns.adobe.com/xmp/note/" ODCT_XML_SEPARATOR "HasExtendedXMP"

typedef enum odct_fate {
    ODCT_FATE_STAYS,
    ODCT_FATE_GOES,
    /* The others stay with a new value. */
    ODCT_FATE_EMPTY,
    ODCT_FATE_ORIENTATION,
    ODCT_FATE_GUID,
    ODCT_FATE_SCALED_ACROSS, /* A count of pixels, which follows the width. */
    ODCT_FATE_SCALED_DOWN,   /* A count of pixels, which follows the height. */
    /* Only a lossless transform has the rest. */
    ODCT_FATE_WIDTH,
    ODCT_FATE_HEIGHT,
    ODCT_FATE_REGIONS_SIDE, /* A side of the image that regions were marked in. */
    ODCT_FATE_OTHER_AXIS,   /* The value stays, and the name changes to that of the other axis. */
    ODCT_FATE_AREA,         /* x, y, w or h of a region, as a share of the image. */
    ODCT_FATE_RECTANGLE,    /* All four in one value, where x and y are its corner. */
    ODCT_FATE_ITEM_LENGTH   /* The bytes of something that follows the image. */
} odct_fate;

/* Takes a name as odct_xml_walk() gives it. */
odct_fate odct_property_fate(const char *name, const odct_edit *edit);

/* Whether it names the creator or the rights. */
bool odct_is_credit(const char *name);

/* Whether every property of this namespace goes. */
bool odct_namespace_goes(odct_bytes uri, const odct_edit *edit);

#endif
