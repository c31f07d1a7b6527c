/* addr2line turns each instruction into a source line, and the lines that it was inlined into. */
#include "sources.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SHOWN = 12,
    SHOWN_CALLERS = 2,
    NAME_SIZE = 200,
};

struct source {
    char name[NAME_SIZE];
    double counts[2], weight;
};

extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c) */

static struct source sources[2 * MOST_SITES];
static size_t source_count;

static void add(const char *name, int column, double count)
{
    struct source *source = sources;

    while (source < sources + source_count && strcmp(source->name, name) != 0)
        source++;
    if (source == sources + source_count) {
        *source = (struct source){0};
        (void)snprintf(source->name, NAME_SIZE, "%s", name);
        source_count++;
    }
    source->counts[column] += count;
}

static FILE *look_up(const struct site *sites, size_t count)
{
    char *command;
    size_t size;
    FILE *writer = open_memstream(&command, &size);

    if (!writer)
        err(1, "addr2line");
    (void)fprintf(writer, "addr2line -aie /proc/%d/exe", (int)getpid());
    for (const struct site *site = sites; site < sites + count; site++)
        if (site->code)
            (void)fprintf(writer, " %#tx", (const char *)site->code - 1 - __executable_start);
    (void)fputs(" </dev/null", writer);
    (void)fclose(writer);

    FILE *answers = popen(command, "r"); /* NOLINT(cert-env33-c): only numbers are passed */

    free(command);
    if (!answers)
        err(1, "addr2line");
    return answers;
}

/* Takes a line such as "/source/build/../base/lock.h:28 (discriminator 1)". */
static void append_place(char *name, char *line)
{
    size_t length = strlen(name);

    line[strcspn(line, " \n")] = '\0';
    for (char *up; (up = strstr(line, "../"));)
        line = up + 3;
    (void)snprintf(name + length, NAME_SIZE - length, "%s%.60s", length ? " in " : "", line);
}

/* Each answer is the address, then the source line and those that it was inlined into. */
static void add_all(const struct site *sites, size_t count, uint64_t operations, int column)
{
    FILE *answers = look_up(sites, count);
    char line[4096];
    bool has_line = fgets(line, sizeof line, answers);

    for (const struct site *site = sites; has_line && site < sites + count; site++) {
        char name[NAME_SIZE] = "";

        if (!site->code)
            continue;
        for (int depth = 0;
             (has_line = fgets(line, sizeof line, answers)) && strncmp(line, "0x", 2) != 0; depth++)
            if (depth <= SHOWN_CALLERS)
                append_place(name, line);
        add(name, column, (double)site->handovers / (double)operations);
    }
    if (pclose(answers) != 0)
        errx(1, "addr2line failed");
}

static int heavier_first(const void *left, const void *right)
{
    const struct source *a = left, *b = right;

    return (a->weight < b->weight) - (a->weight > b->weight);
}

void print_sources(const struct result *few, const struct result *most, bool by_count)
{
    source_count = 0;
    add_all(few->tally.sites, MOST_SITES, few->operations, 0);
    add_all(most->tally.sites, MOST_SITES, most->operations, 1);
    for (struct source *source = sources; source < sources + source_count; source++)
        source->weight = source->counts[1] - (by_count ? 0 : source->counts[0]);
    qsort(sources, source_count, sizeof *sources, heavier_first);
    for (size_t i = 0; i < source_count && i < SHOWN && sources[i].weight >= 0.005; i++)
        printf("    %8.2f to %8.2f  %s\n", sources[i].counts[0], sources[i].counts[1],
               sources[i].name);

    source_count = 0;
    add_all(&most->tally.busiest_line, 1, most->operations, 1);
    if (source_count > 0)
        printf("    The busiest line is written at %s\n", sources[0].name);
}
