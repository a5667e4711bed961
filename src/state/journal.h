// A table of JSON entries that outlasts the process: a locked directory, with a file that grows by
// one line for each change. docs/state-format.md describes it. For one thread at a time.
#ifndef GP_STATE_JOURNAL_H
#define GP_STATE_JOURNAL_H

#include <glib.h>
#include <jansson.h>

typedef struct gp_journal gp_journal;

// Makes the directory if need be. `warning` gets a text to free if the file ended in half a line.
gp_journal *gp_journal_open(const char *directory, char **warning, GError **error);
void gp_journal_free(gp_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_journal, gp_journal_free)

// An object, which the journal owns and alone may alter.
json_t *gp_journal_entries(const gp_journal *journal);

// Puts the members of `delta` among the entries, and removes those that are null there. It returns
// once that is on the disk, and after a failure nothing has changed. It fails with
// PLUGIN_ERROR_LIMIT if the file would have more than `limit` bytes.
gboolean gp_journal_append(gp_journal *journal, json_t *delta, size_t limit, GError **error);

// Alters the entries alone. The next append or rewrite takes that to the disk.
void gp_journal_put_off(gp_journal *journal, json_t *delta);

// Takes back the append that came directly before. It needs no room on the disk.
void gp_journal_retract(gp_journal *journal);

// Whether the file has doubled since it was last written whole.
gboolean gp_journal_is_long(const gp_journal *journal);

// Writes the file anew with `entries`, of which it takes a reference.
gboolean gp_journal_rewrite(gp_journal *journal, json_t *entries, GError **error);

// The file `fault` has a fixed size, so that a full disk cannot keep it from being written. The
// first function is for any thread and for a signal handler; `slot` may be NULL. The second returns
// the latest number, or 0, and stores a text to free.
void gp_journal_mark_fault(const gp_journal *journal, guint64 number, const char *slot);
guint64 gp_journal_read_fault(const gp_journal *journal, char **slot);

#endif
