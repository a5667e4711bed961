// Every rank changes its code at the same step, or none does: each prepares the change, one
// all-reduce compares the hashes of what they prepared, and only then do they commit.
//     mpirun -n 4 ranks gpu|cpu
#include <gpuplug/plugin.h>
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HASH_DIGITS = 64, STEPS = 10 };

#define RULE(expression) "__device__ float rule(float x) { return " expression "; }"

// What arrives before each step. The last rank may get something else, as from a stale mount.
static const struct change {
    const char *source, *on_last_rank;
} changes[STEPS] = {
    [0] = {RULE("x + 1"), RULE("x + 1")},     [2] = {RULE("x * 2"), RULE("x * 2")},
    [4] = {RULE("x - 5"), RULE("x - ")},  // one rank fails to compile it
    [6] = {RULE("x * 3"), RULE("x * 4")}, // all compile, but not the same thing
    [8] = {RULE("x + 100"), RULE("x + 100")},
};

// The value after each step, if the changes at steps 4 and 6 go live nowhere.
static const float expected[STEPS] = {1, 2, 4, 8, 16, 32, 64, 128, 228, 328};

static int rank, ranks;
static plugin_error *error;

static void report(void) {
    (void)fprintf(stderr, "rank %d: %s\n", rank, plugin_error_message(error));
    plugin_error_free(error);
    error = NULL;
}

// For failures after which this rank cannot keep step with the others.
static void require(plugin_status status) {
    if (status != PLUGIN_OK) {
        report();
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

// Whether all ranks have this hash; NULL agrees with nothing. The greatest of a byte and the
// greatest of its complement are both this rank's own only if no rank has another.
static bool all_agree(const char *hash) {
    unsigned char own[2][HASH_DIGITS], greatest[2][HASH_DIGITS];
    for (size_t i = 0; i < HASH_DIGITS; i++) {
        own[0][i] = hash ? (unsigned char)hash[i] : 0xff;
        own[1][i] = hash ? (unsigned char)~hash[i] : 0xff;
    }
    MPI_Allreduce(own, greatest, sizeof own, MPI_UNSIGNED_CHAR, MPI_MAX, MPI_COMM_WORLD);
    return hash && memcmp(own, greatest, sizeof own) == 0;
}

// All ranks call this at the same step, and all get the same answer.
static bool change_everywhere(plugin_runtime *runtime, const char *source) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    if (plugin_transaction_load(transaction, "rule", source, NULL, &error) != PLUGIN_OK ||
        plugin_transaction_prepare(transaction, &error) != PLUGIN_OK)
        report();

    const bool agreed = all_agree(plugin_transaction_hash(transaction));
    if (agreed)
        require(plugin_transaction_commit(transaction, &error));
    else
        plugin_transaction_drop(transaction);
    return agreed;
}

// Shares a machine's GPUs among the ranks on it.
static int choose_gpu(void) {
    MPI_Comm machine;
    int local_rank = 0, gpus = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_free(&machine);

    plugin_system *system = plugin_system_inspect();
    while (system->gpus[gpus].name)
        gpus++;
    plugin_system_free(system);
    return gpus ? local_rank % gpus : 0;
}

// Returns whether every step gave the expected value.
static bool simulate(plugin_runtime *runtime) {
    float value = 0;
    void *state = NULL;
    require(plugin_allocate(runtime, sizeof value, &state, &error));
    require(plugin_copy(runtime, state, &value, sizeof value, NULL, &error));

    bool right = true;
    for (int step = 0; step < STEPS; step++) {
        const struct change *change = &changes[step];
        if (change->source) {
            const bool live = change_everywhere(runtime, rank == ranks - 1 ? change->on_last_rank
                                                                           : change->source);
            if (rank == 0)
                printf("step %d: the change went live %s\n", step, live ? "everywhere" : "nowhere");
        }
        require(plugin_map(runtime, plugin_find(runtime, "rule"), state, state, 1, NULL, &error));
        require(plugin_copy(runtime, &value, state, sizeof value, NULL, &error));
        require(plugin_wait(runtime, NULL, &error));
        if (value != expected[step]) {
            (void)fprintf(stderr, "rank %d, step %d: %g should be %g\n", rank, step, value,
                          expected[step]);
            right = false;
        }
    }
    printf("rank %d on %s: %g\n", rank, plugin_runtime_device_name(runtime), value);
    plugin_free(runtime, state);
    return right;
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided); // the library has threads
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const bool on_gpu = argc == 2 && strcmp(argv[1], "gpu") == 0;
    const bool on_cpu = argc == 2 && strcmp(argv[1], "cpu") == 0;
    if (ranks < 2 || !(on_gpu || on_cpu)) {
        if (rank == 0)
            (void)fputs("usage: mpirun -n RANKS ranks gpu|cpu, with two ranks or more\n", stderr);
        MPI_Finalize();
        return 2;
    }

    plugin_runtime *runtime = NULL;
    require(plugin_runtime_create(
        PLUGIN_OPTIONS(plugin_runtime_options,
                       .device = on_gpu ? PLUGIN_DEVICE_GPU : PLUGIN_DEVICE_CPU,
                       .ordinal = on_gpu ? choose_gpu() : 0),
        &runtime, &error));
    const bool right = simulate(runtime);
    plugin_runtime_destroy(runtime);
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
