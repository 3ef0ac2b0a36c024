/* Reads and writes vector sets in a C or C++ test bench. Written by `lockstep export`; do not edit.
 *
 *     vector_port in = vector_open(argv[1], "a"), out = vector_create(argv[2], "b");
 *     for (size_t length; vector_next_event(&in, &length);) {
 *         VECTOR_READ(&in, a, length);
 *         top(a, length, b);
 *         VECTOR_WRITE(&out, b, length);
 *         vector_end_event(&out);
 *     }
 *     vector_close(&out);
 *
 * A word is an unsigned integer, or above 64 bits an array of uint32_t with the lowest first, as in
 * the exported layouts. Any error ends the program with a message and exit status 1. */
#ifndef LOCKSTEP_VECTOR_SETS_H
#define LOCKSTEP_VECTOR_SETS_H

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads or writes `count` words at the pointer `words`, whose type gives their size. */
#define VECTOR_READ(port, words, count) vector_read(port, words, sizeof *(words), count)
#define VECTOR_WRITE(port, words, count) vector_write(port, words, sizeof *(words), count)

/* The two files of a port: PORT.hex has its words, and PORT.len how many each event has. */
typedef struct {
    char stem[4096];
    FILE *words, *lengths;
    size_t words_done;  /* In the whole file. */
    size_t event_start; /* The words before the event that is being written. */
} vector_port;

static inline void vector_fail(const vector_port *port, const char *suffix, const char *cause) {
    fprintf(stderr, "%s.%s: %s\n", port->stem, suffix, cause);
    exit(1);
}

static inline FILE *vector_file(const vector_port *port, const char *suffix, const char *mode) {
    char path[sizeof port->stem + 8];
    snprintf(path, sizeof path, "%s.%s", port->stem, suffix);
    return fopen(path, mode);
}

static inline vector_port vector_files(const char *folder, const char *name, const char *mode) {
    vector_port port;
    memset(&port, 0, sizeof port);
    if (snprintf(port.stem, sizeof port.stem, "%s/%s", folder, name) >= (int)sizeof port.stem)
        vector_fail(&port, "hex", "the path is too long");
    port.words = vector_file(&port, "hex", mode);
    port.lengths = vector_file(&port, "len", mode);
    if (!port.words) vector_fail(&port, "hex", "cannot open the file");
    return port;
}

/* Opens an input port, or a constant, of the set in `folder`. */
static inline vector_port vector_open(const char *folder, const char *name) {
    return vector_files(folder, name, "r");
}

/* Starts an output port of the set in `folder`, which must exist. */
static inline vector_port vector_create(const char *folder, const char *name) {
    vector_port port = vector_files(folder, name, "w");
    if (!port.lengths) vector_fail(&port, "len", "cannot open the file");
    return port;
}

/* Gives 1 and the number of words in the next event, or 0 after the last event. */
static inline int vector_next_event(vector_port *port, size_t *length) {
    unsigned long count = 0;
    int found;
    if (!port->lengths) vector_fail(port, "len", "cannot open the file");
    found = fscanf(port->lengths, "%lx", &count);
    if (found == 0) vector_fail(port, "len", "a length is not in hex");
    *length = count;
    return found == 1;
}

/* Which byte of a word in memory is its `rank`-th lowest. */
static inline size_t vector_byte(size_t size, size_t rank) {
    const uint16_t one = 1;
    const size_t part = size > 8 ? 4 : size;
    return *(const unsigned char *)&one ? rank : rank / part * part + (part - 1 - rank % part);
}

static inline void vector_fail_at_word(const vector_port *port, const char *cause) {
    fprintf(stderr, "%s.hex: word %lu %s\n", port->stem, (unsigned long)port->words_done, cause);
    exit(1);
}

static inline void vector_read(vector_port *port, void *words, size_t size, size_t count) {
    unsigned char *word = (unsigned char *)words;
    for (; count > 0; count--, word += size, port->words_done++) {
        char digits[16385];
        size_t length, rank;
        if (fscanf(port->words, "%16384s", digits) != 1) vector_fail_at_word(port, "is missing");
        length = strlen(digits);
        memset(word, 0, size);
        for (rank = 0; rank < length; rank++) {
            const int digit = tolower((unsigned char)digits[length - 1 - rank]);
            const int value = isdigit(digit) ? digit - '0' : digit - 'a' + 10;
            if (!isxdigit(digit)) vector_fail_at_word(port, "is not in hex");
            if (value == 0) continue;
            if (rank / 2 >= size) vector_fail_at_word(port, "is too wide for its variable");
            word[vector_byte(size, rank / 2)] |= (unsigned char)(value << rank % 2 * 4);
        }
    }
}

static inline void vector_write(vector_port *port, const void *words, size_t size, size_t count) {
    const unsigned char *word = (const unsigned char *)words;
    for (; count > 0; count--, word += size, port->words_done++) {
        size_t rank = size;
        while (rank-- > 0) fprintf(port->words, "%02x", word[vector_byte(size, rank)]);
        fputc('\n', port->words);
    }
}

/* Ends an output's event, which holds the words written since the last one ended. */
static inline void vector_end_event(vector_port *port) {
    fprintf(port->lengths, "%08lx\n", (unsigned long)(port->words_done - port->event_start));
    port->event_start = port->words_done;
    if (fflush(port->words) != 0) vector_fail(port, "hex", "cannot write the file");
    if (fflush(port->lengths) != 0) vector_fail(port, "len", "cannot write the file");
}

static inline void vector_close(vector_port *port) {
    fclose(port->words);
    if (port->lengths) fclose(port->lengths);
}

#endif
