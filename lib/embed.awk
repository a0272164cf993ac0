# Prints an OpenCL program as one text: awk -v top=FOLDER -v root=kernels/NAME.cl -f embed.awk
# A file stands in the place of its first #include, and is left out at any later one.

function embed(name,    line, number, result) {
    if (seen[name]++)
        return
    print "#line 1 \"" name "\""
    while ((result = (getline line <(top "/" name))) > 0) {
        number++
        if (line ~ /^#include "/) {
            embed(substr(line, 11, length(line) - 11))
            line = "#line " number + 1 " \"" name "\""
        }
        print line
    }
    if (result < 0) {
        print "cannot read " name >"/dev/stderr"
        exit 1
    }
}

BEGIN { embed(root) }
