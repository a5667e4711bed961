// The fake driver's books: what is live, which call is to fail, and what was misused.
#include "fake_books.h"

#include <sys/mman.h>

fake_settings fake;
_Thread_local fake_thread fake_this_thread;
GMutex fake_lock;
CUmodule fake_latest_module;
fake_context fake_primary, fake_own;

static GPtrArray *objects;
static GPtrArray *runs; // the live ones among them
static char misuse[256];
static struct planned_failure {
    unsigned countdown;
    CUresult result;
    bool sticky;
    const char *first;
} failure;

static void free_object(void *data) {
    fake_object *object = data;
    g_free(object->name);
    if (object->mapped)
        munmap(object->bytes, object->size);
    else
        g_free(object->bytes);
    g_free(object);
}

void fake_reset(void) {
    g_clear_pointer(&objects, g_ptr_array_unref);
    objects = g_ptr_array_new_with_free_func(free_object);
    fake = (fake_settings){.version = 13000, .gpus = 1, .architecture = 90, .stack_limit = 1024};
    g_clear_pointer(&runs, g_ptr_array_unref);
    runs = g_ptr_array_new();
    fake_primary = fake_own = (fake_context){0};
    fake_this_thread = (fake_thread){0};
    failure = (struct planned_failure){0};
    fake_latest_module = NULL;
    misuse[0] = '\0';
}

void fake_fail(unsigned nth, CUresult result, bool sticky) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    failure = (struct planned_failure){.countdown = nth, .result = result, .sticky = sticky};
}

const char *fake_stop_failing(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    const char *first = failure.first;
    failure = (struct planned_failure){0};
    return first;
}

CUresult fake_call(const char *name, fake_needs needs) {
    fake_let_kernels_park();
    // After a failure, the library may have been unable to do better.
    if (!failure.first && needs >= FAKE_NEEDS_CONTEXT && !fake_this_thread.depth)
        fake_complain("%s without a current context", name);
    if (needs >= FAKE_NEEDS_CONTEXT && fake_this_thread.depth &&
        !((fake_context *)fake_current_context())->id)
        fake_complain("%s in a context that has been destroyed", name);
    if (!failure.first && needs == FAKE_NEEDS_RELAXED &&
        fake_this_thread.mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        fake_complain("%s outside the relaxed capture mode", name);
    if (failure.countdown && --failure.countdown == 0) {
        failure.first = name;
        return failure.result;
    }
    return failure.first && failure.sticky ? failure.result : CUDA_SUCCESS;
}

void fake_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!misuse[0])
        g_vsnprintf(misuse, sizeof misuse, format, arguments);
    va_end(arguments);
}

const char *fake_misuse(void) {
    return misuse;
}

unsigned long long fake_new_id(void) {
    static unsigned long long latest;
    return ++latest;
}

fake_object *fake_make(fake_kind kind, size_t size) {
    fake_object *object = g_new(fake_object, 1);
    *object = (fake_object){.kind = kind, .live = true, .bytes = g_malloc0(size), .size = size};
    object->id = fake_new_id();
    g_ptr_array_add(objects, object);
    if (kind == FAKE_RUN)
        g_ptr_array_add(runs, object);
    return object;
}

fake_object *fake_make_mapped(size_t size) {
    fake_object *object = fake_make(FAKE_MEMORY, 0);
    object->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(object->bytes != MAP_FAILED);
    object->size = size;
    object->mapped = true;
    return object;
}

void fake_let_kernels_park(void) {
    for (guint i = runs->len; i > 0; i--) {
        fake_object *run = runs->pdata[i - 1];
        run->live = run->live && (fake.stubborn || !__atomic_load_n(run->park, __ATOMIC_ACQUIRE));
        if (!run->live)
            g_ptr_array_remove_index(runs, i - 1);
    }
}

static bool is_live(const fake_object *object) {
    return object->live && (!object->module || object->module->live);
}

fake_object *fake_use(const void *handle, fake_kind kind) {
    guint index = 0;
    fake_object *object = g_ptr_array_find(objects, handle, &index) ? objects->pdata[index] : NULL;
    if (object && object->kind == kind && is_live(object))
        return object;
    fake_complain("%p is not a live object of kind %d", handle, (int)kind);
    return NULL;
}

void fake_release(const void *handle, fake_kind kind) {
    fake_object *object = fake_use(handle, kind);
    if (object)
        object->live = false;
}

fake_object *fake_find_symbol(const fake_object *module, const char *name) {
    for (guint i = 0; i < objects->len; i++) {
        fake_object *object = objects->pdata[i];
        if (object->module == module && g_str_equal(object->name, name))
            return object;
    }
    return NULL;
}

fake_object *fake_find_live(fake_kind kind) {
    for (guint i = 0; i < objects->len; i++) {
        fake_object *object = objects->pdata[i];
        if (object->kind == kind && object->live)
            return object;
    }
    return NULL;
}

fake_object *fake_find_memory(const void *address) {
    for (guint i = 0; i < objects->len; i++) {
        fake_object *object = objects->pdata[i];
        if (object->kind == FAKE_MEMORY && object->live && object->bytes == address)
            return object;
    }
    return NULL;
}

fake_object *fake_touch(const void *address, size_t size) {
    for (guint i = 0; i < objects->len; i++) {
        fake_object *object = objects->pdata[i];
        const size_t offset = (guintptr)address - (guintptr)object->bytes;
        if (offset >= object->size)
            continue;
        if (!is_live(object) || size > object->size - offset)
            fake_complain("%zu bytes at %zu of %s, which has %zu and is %s", size, offset,
                          object->name ? object->name : "an allocation", object->size,
                          is_live(object) ? "live" : "gone");
        return object;
    }
    return NULL;
}

unsigned fake_live(fake_kind kind) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    unsigned count = 0;
    for (guint i = 0; i < objects->len; i++) {
        const fake_object *object = objects->pdata[i];
        count += object->kind == kind && is_live(object) && !object->programs;
    }
    return count;
}

unsigned fake_count_holding(unsigned word) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    unsigned count = 0;
    for (guint i = 0; i < objects->len; i++) {
        const fake_object *object = objects->pdata[i];
        count += object->kind == FAKE_MEMORY && is_live(object) && object->size >= sizeof word &&
                 memcmp(object->bytes, &word, sizeof word) == 0;
    }
    return count;
}

unsigned fake_endless_launches(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    unsigned count = 0;
    for (guint i = 0; i < objects->len; i++)
        count += ((const fake_object *)objects->pdata[i])->kind == FAKE_RUN;
    return count;
}

CUmodule fake_launched_module(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    return fake_latest_module;
}

CUcontext fake_current_context(void) {
    return fake_this_thread.depth ? fake_this_thread.contexts[fake_this_thread.depth - 1] : NULL;
}

unsigned fake_context_depth(void) {
    return fake_this_thread.depth;
}

bool fake_default_capture_mode(void) {
    return fake_this_thread.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

static CUcontext enter(fake_context *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    if (!context->id)
        context->id = fake_new_id();
    return fake_this_thread.contexts[fake_this_thread.depth++] = (CUcontext)context;
}

CUcontext fake_enter_own_context(void) {
    return enter(&fake_own);
}

CUcontext fake_enter_primary_context(void) {
    return enter(&fake_primary);
}

static void destroy_context(fake_context *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    context->id = 0;
    for (guint i = 0; i < objects->len; i++) {
        fake_object *object = objects->pdata[i];
        object->live &= object->kind == FAKE_CONTEXT;
        if (object->mapped)
            g_assert_cmpint(mprotect(object->bytes, object->size, PROT_NONE), ==, 0);
    }
}

void fake_reset_primary_context(void) {
    destroy_context(&fake_primary);
}

void fake_destroy_own_context(void) {
    destroy_context(&fake_own);
    if (fake_current_context() == (CUcontext)&fake_own)
        fake_this_thread.depth--;
}

static void *make_for_program(fake_kind kind) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    fake_object *object = fake_make(kind, 0);
    object->programs = true;
    return object;
}

CUstream fake_program_stream(void) {
    return make_for_program(FAKE_STREAM);
}

CUgraph fake_program_graph(void) {
    return make_for_program(FAKE_GRAPH);
}
