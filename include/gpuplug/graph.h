// CUDA graphs that follow new code. The rules in plugin.h apply.
//
// Under gpuplug-cudart, cudaGraphLaunch() covers this for the program's own kernels. Otherwise a
// graph that the program instantiates and replays itself is safe too, but stays with the generation
// that it captured: that code, that table and those __constant__ variables.
#ifndef GPUPLUG_GRAPH_H
#define GPUPLUG_GRAPH_H

#include <gpuplug/error.h>

struct CUgraph_st;
typedef struct plugin_graph plugin_graph;

// Instantiates a copy of `captured` (a CUgraph or cudaGraph_t), which the program may then destroy.
// It must be a graph that the driver can clone: one without allocation or conditional nodes.
// The caller destroys the result before the runtime.
PLUGIN_API plugin_status plugin_graph_create(plugin_runtime *runtime, struct CUgraph_st *captured,
                                             plugin_graph **graph, plugin_error **error);

// Launches the graph, first pointing the nodes that came from the library at the current
// generation.
PLUGIN_API plugin_status plugin_graph_launch(plugin_graph *graph, plugin_stream stream,
                                             plugin_error **error);

// Launches that are under way still complete. Accepts NULL. No other thread may be using `graph`.
PLUGIN_API void plugin_graph_destroy(plugin_graph *graph);

#endif
