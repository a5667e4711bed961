// Takes the place of the twin's loops, by the linker's --wrap, and carries out a GPU's plan with a
// GPU's kernels. That checks their logic, and is no evidence of what a GPU does with them.
#include "array/generate.h"
#include "array/plan.h"
#include "array/twin.h"
#include "emulator.h"
#include "support.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>

enum { POISON = 0xa5, GUARD_BYTES = 4096 };

typedef struct range {
    uintptr_t start, end;
} range;

// The call that is running.
static struct {
    const gp_array_pass *pass;
    plugin_host_function functions[2];
    range ranges[GP_MOST_OPERANDS + 1];
    guint range_count;
} now;

static void add_range(const gp_array_call *call, guint number) {
    const gp_operand *operand = &call->operands[number];
    const gint64 size = (gint64)operand->element->shown.size;
    range r = {(uintptr_t)operand->data, (uintptr_t)operand->data + (size_t)size};
    const gp_axes *const both[] = {&call->kept, &call->reduced};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        for (const gp_axis *axis = both[i]->axis; axis < both[i]->axis + both[i]->rank; axis++)
            *(axis->strides[number] < 0 ? &r.start : &r.end) +=
                (uintptr_t)(axis->strides[number] * (axis->extent - 1) * size);
    }
    now.ranges[now.range_count++] = r;
}

static void *check_access(unsigned long long address, size_t size, size_t alignment) {
    for (guint i = 0; address % alignment == 0 && i < now.range_count; i++) {
        if (address >= now.ranges[i].start && address + size <= now.ranges[i].end)
            return (void *)(uintptr_t)address;
    }
    g_error("an access of %zu bytes at %#llx is misaligned, or in no array", size, address);
}

static const plugin_host_function *callee(int which, unsigned slot) {
    g_assert(slot &&
             slot == ((const gp_array_work *)(const void *)now.pass->parameters)->slots[which]);
    return &now.functions[which];
}

static void build(const char *source, const char *library) {
    g_autofree char *emulator = g_strdup(test_source_path("tests/jit/arrays", "emulator"));
    g_autofree char *kernels = g_strdup(test_source_path("runtime_kernels", "."));
    g_autofree char *include = g_strdup(test_source_path("include", "."));
    const char *command[] = {"c++",        "-std=c++17", "-shared", "-fPIC", "-w",    "-I",
                             emulator,     "-I",         kernels,   "-I",    include, "-I",
                             CUDA_INCLUDE, "-o",         library,   source,  NULL};
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                             NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static void *build_and_open(const gp_array_variant *variant, const char *name) {
    g_autofree char *directory = g_dir_make_tmp("gpuplug-emulator-XXXXXX", NULL);
    g_autofree char *source = g_strdup_printf("%s/%s.cpp", directory, name);
    g_autofree char *library = g_strdup_printf("%s/%s.so", directory, name);
    g_autofree char *kernel = gp_array_kernel_source(variant, name);
    g_autofree char *text = g_strdup_printf("%sEMULATED_ENTRY(%s)\n", kernel, name);
    assert_true(g_file_set_contents(source, text, -1, NULL));
    build(source, library);
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(handle);
    g_remove(source);
    g_remove(library);
    g_remove(directory);
    return handle;
}

static void *library_for(const gp_array_variant *variant) {
    static GHashTable *libraries;
    if (!libraries)
        libraries = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *name = gp_array_kernel_name(variant);
    void *library = g_hash_table_lookup(libraries, name);
    if (!library) {
        library = build_and_open(variant, name);
        g_hash_table_insert(libraries, g_steal_pointer(&name), library);
    }
    return library;
}

static char *poisoned(size_t bytes) {
    const size_t whole = (bytes / GUARD_BYTES + 2) * GUARD_BYTES;
    return memset(aligned_alloc(GUARD_BYTES, whole), POISON, whole);
}

static void run_pass(const gp_array_pass *pass) {
    void *library = library_for(&pass->variant);
    const size_t shared_bytes = gp_array_variant_shared_bytes(&pass->variant);
    g_autofree char *shared = poisoned(shared_bytes);
    emulated_gpu gpu = {.shared = shared, .check_access = check_access, .callee = callee};
    *(const emulated_gpu **)dlsym(library, "emulated") = &gpu;
    void (*entry)(const void *) = NULL;
    *(void **)&entry = dlsym(library, "emulated_entry");
    now.pass = pass;
    emulate_grid(&gpu, pass->grid, gp_array_variant_threads(&pass->variant), entry,
                 pass->parameters);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        assert_int_equal((guchar)shared[shared_bytes + i], POISON);
}

// Linked with the shared library, the tests would pass on the twin's own loops.
__attribute__((destructor)) static void fail_unless_used(void) {
    if (!now.pass)
        g_error("no kernel was emulated");
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's name
void __wrap_gp_array_run_on_twin(gp_array_call *call, const gp_twin_callee *function,
                                 const gp_twin_callee *transform);
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

void __wrap_gp_array_run_on_twin(gp_array_call *call, const gp_twin_callee *function,
                                 const gp_twin_callee *transform) {
    now.functions[0] = (plugin_host_function){function->call, function->parameters};
    now.functions[1] = (plugin_host_function){transform->call, transform->parameters};
    now.range_count = 0;
    for (guint i = 0; i < call->count; i++) {
        if (call->operands[i].array && !call->operands[i].scalar)
            add_range(call, i);
    }
    g_auto(gp_array_plan) plan;
    gp_array_plan_init(&plan, call);
    g_autofree char *partials = poisoned(plan.partial_bytes);
    now.ranges[now.range_count++] =
        (range){(uintptr_t)partials, (uintptr_t)partials + plan.partial_bytes};
    if (plan.partial_bytes)
        gp_array_plan_place_partials(&plan, (uintptr_t)partials);
    for (guint i = 0; i < plan.count; i++)
        run_pass(&plan.passes[i]);
}
