// Drives a catalog by hand, in the runtime's place.
#ifndef TEST_CATALOG_HARNESS_H
#define TEST_CATALOG_HARNESS_H

#include "catalog/catalog.h"
#include "support.h"

typedef struct harness {
    test_fixture *fixture;
    plugin_limits limits;
    gp_catalog *catalog;
    gp_batch *batch; // the one that is out
} harness;

int harness_set_up(void **state);
int harness_tear_down(void **state);
#define CATALOG_TEST(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, harness_set_up, harness_tear_down)

// Names are in the scratch directory, and texts that are returned belong to the harness.
const char *path_of(harness *h, const char *name);
void save(harness *h, const char *name, const char *text);      // by rename
void overwrite(harness *h, const char *name, const char *text); // in place
void shell(harness *h, const char *command);

// Such as "unload a, load? b, bind s=b", where "?" marks what is optional.
const char *describe(harness *h, const GPtrArray *changes);

// Starts to watch, and describes the first batch.
const char *watch(harness *h, const char *name, const plugin_watch_options *options,
                  unsigned rescan_ms);

// Waits on the descriptor for a batch that holds any news, and describes it: its changes, then
// "problem" for each, then "vanished NAME".
const char *await(harness *h);

// The same for one rescan, without waiting.
const char *rescan(harness *h);

void settle(harness *h, gp_outcome outcome);

// Of the batch that is out.
gp_change *change_named(harness *h, const char *name);
void refuse(harness *h, const char *name, plugin_status status, const char *message);
void reads(harness *h, const char *name, const char *header);
const char *missing(harness *h);

#define EXPECT(h, news) assert_string_equal(await(h), news)
#define COMMIT(h, news) (EXPECT(h, news), settle(h, GP_OUTCOME_COMMITTED))
#define EXPECT_NOTHING(h) (assert_string_equal(rescan(h), ""), settle(h, GP_OUTCOME_COMMITTED))

// Commits the batch that is out, and checks that nothing follows from it.
#define COMMIT_AND_REST(h) (settle(h, GP_OUTCOME_COMMITTED), EXPECT_NOTHING(h))

#endif
