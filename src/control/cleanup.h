// g_autoptr() for the types of Jansson and of the public API.
#ifndef GP_CONTROL_CLEANUP_H
#define GP_CONTROL_CLEANUP_H

#include <glib.h>
#include <gpuplug/history.h>
#include <gpuplug/inspect.h>
#include <gpuplug/system.h>
#include <gpuplug/transaction.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_cache_info, plugin_cache_info_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_report, plugin_report_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_runtime, plugin_runtime_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_slot_list, plugin_slot_list_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_system, plugin_system_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_transaction, plugin_transaction_drop)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_version_list, plugin_version_list_free)

#endif
