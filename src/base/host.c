#include "base/host.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The number after a label in one of the system's files. NaN where there is none, which fmin passes over. */
static double number_in(const char *path, const char *label) {
    hs_bytes text;
    const char *found = hs_file_read(path, 1 << 14, &text) ? strstr(text.bytes, label) : nullptr;
    const double number = found ? (double)strtoll(found + strlen(label), nullptr, 10) : 0;
    free(text.bytes);
    return number > 0 ? number : NAN;
}

/* The two versions of control groups. What a group has in the cache of files can be taken back. */
static const struct {
    const char *entry, *root, *limit, *used;
} kinds[] = {{"0::/", "/sys/fs/cgroup", "memory.max", "anon "},
             {":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};

static void heed_groups(size_t kind, hs_host_memory *memory) {
    hs_bytes groups;
    char *group = hs_file_read("/proc/self/cgroup", 1 << 14, &groups)
                      ? strstr(groups.bytes, kinds[kind].entry)
                      : nullptr;
    for (char *end = group ? group + strcspn(group, "\n") : nullptr; end; end = strrchr(group, '/')) {
        *end = 0;
        const hs_path folder =
            hs_path_format("%s%s", kinds[kind].root, group + strlen(kinds[kind].entry) - 1);
        const double limit = number_in(hs_path_format("%s/%s", folder.chars, kinds[kind].limit).chars, ""),
                     used = number_in(hs_path_format("%s/memory.stat", folder.chars).chars, kinds[kind].used);
        memory->total = fmin(memory->total, limit);
        memory->available = fmin(memory->available, limit - fmax(0, used));
    }
    free(groups.bytes);
}

hs_host_memory hs_host_memory_now() {
    const double total = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    hs_host_memory memory = {total, fmin(total, 1024 * number_in("/proc/meminfo", "MemAvailable:"))};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        heed_groups(kind, &memory);
    return memory;
}
