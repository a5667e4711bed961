// The list of what a host compiler has read, which it writes as a make rule.
#ifndef GP_WORKER_MAKE_RULE_H
#define GP_WORKER_MAKE_RULE_H

#include <glib.h>

// The words of the rule in this file, without make's escapes; NULL if it cannot be read. A rule
// cannot spell every name, so a word may be only part of one.
GPtrArray *gp_read_make_rule(const char *path);

#endif
