/* octodct devices: lists the OpenCL devices. */
#include <inttypes.h>
#include <string.h>

#include "json.h"
#include "names.h"
#include "options.h"
#include "subcommands.h"
#include "text.h"

static void print_json(const odct_device_info *device)
{
    char uuid[2 * sizeof device->uuid + 1];
    for (size_t i = 0; i < sizeof device->uuid; i++)
        snprintf(uuid + 2 * i, 3, "%02x", device->uuid[i]);

    cli_json_object(NULL);
    cli_json_integer("index", device->index);
    cli_json_string("name", device->name);
    cli_json_string("type", cli_device_type_names[device->type]);
    cli_json_bool("default", device->is_default);
    cli_json_string("platform", device->platform);
    cli_json_string("version", device->version);
    cli_json_string("driver", device->driver);
    cli_json_string("uuid", device->has_uuid ? uuid : NULL);
    cli_json_integer("compute_units", device->compute_units);
    cli_json_integer("max_work_group", device->max_work_group);
    cli_json_integer("memory", device->memory);
    cli_json_integer("max_buffer", device->max_buffer);
    cli_json_integer("local_memory", device->local_memory);
    cli_json_end_object();
}

static void print_field(const char *label, const char *text)
{
    printf("   %-10s", label);
    cli_put_text(stdout, text);
    putchar('\n');
}

static void print_text(const odct_device_info *device)
{
    printf("%" PRIu32 ": ", device->index);
    cli_put_text(stdout, device->name);
    printf(" (%s%s)\n", cli_device_type_names[device->type], device->is_default ? ", default" : "");
    print_field("platform", device->platform);
    print_field("version", device->version);
    print_field("driver", device->driver);
    printf("   compute   %" PRIu32 " units, work-groups of up to %" PRIu32 "\n",
           device->compute_units, device->max_work_group);
    printf("   memory    %" PRIu64 " MiB, buffers of up to %" PRIu64 " MiB, %" PRIu64
           " KiB local\n",
           device->memory >> 20, device->max_buffer >> 20, device->local_memory >> 10);
}

int devices_main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "devices",
        .summary = "Lists the OpenCL devices. --device takes an index or a part of a name.\n",
        .examples = "  octodct devices\n"
                    "  octodct decode --device 0 photo.jpg -o photo.png\n",
    };
    const cli_settings settings = cli_parse(&command, argc, argv);

    for (uint32_t index = 0;; index++) {
        odct_device_info device = ODCT_DEVICE_INFO_INIT;
        odct_error error;
        const odct_status status = odct_device_describe(index, &device, &error);
        if (status == ODCT_ERR_NO_DEVICE && index > 0) {
            const char *reasons = strchr(error.message, '\n'); /* For devices that are missed. */
            if (reasons)
                cli_complain_lines(reasons + 1);
            return CLI_EXIT_OK;
        }
        if (status != ODCT_OK) {
            cli_complain_lines(error.message);
            return CLI_EXIT_FAILURE;
        }
        if (settings.json)
            print_json(&device);
        else
            print_text(&device);
    }
}
