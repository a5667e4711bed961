// The plugin files in inputs/, inputs/like_nvcc/ and neighbours/, and what each directory's
// expected.tsv says of them.
#ifndef TEST_SOURCE_CASES_H
#define TEST_SOURCE_CASES_H

#include "support.h"

typedef struct source_case {
    const char *name;
    const char *path;
    const char *function; // a float(float)
    const char *slot;     // "name/function"
    const char *standard; // NULL for the default
    const char *flag;     // that nvcc needs, or NULL
    const char *compiler; // NULL, unless a test chooses one
    gboolean has_value;
    float value;       // of function(2)
    GStrv mentions;    // what a refusal must say
    gboolean gpu_only; // the twin may refuse it
} source_case;

// All cases, ending at a NULL name. They live as long as the process.
const source_case *source_cases(void);

// How many are not among them, since a library that they need is not installed.
unsigned source_cases_left_out(void);

// Fails the test if there is no such case.
const source_case *source_case_named(const char *name);

void source_case_add(const source_case *item, plugin_transaction *transaction);

// Loads the case alone, leaving any error in test_error.
plugin_status source_case_load(const source_case *item, plugin_runtime *runtime);

// Whether `found` is the case's value. If not, it prints both, and the test can go on to the next.
gboolean source_case_agrees(const source_case *item, float found);

#endif
